from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from shroom_platform.competitions.models import Competition


def healthz(request: HttpRequest) -> JsonResponse:
    """Ready means that uploads can be stored. That takes the database, but not the broker."""
    try:
        Competition.objects.exists()
    except DatabaseError:
        return JsonResponse({"ready": False}, status=503)
    return JsonResponse({"ready": True})
