"""The readiness check that supervisors and proxies poll."""

from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from shroom_platform.competitions.models import Competition


def healthz(request: HttpRequest) -> JsonResponse:
    """Say whether uploads can be stored, which takes the database but not the broker."""
    try:
        Competition.objects.exists()
    except DatabaseError:
        return JsonResponse({"ready": False}, status=503)
    return JsonResponse({"ready": True})
