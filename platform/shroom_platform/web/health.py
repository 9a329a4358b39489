"""The readiness check that supervisors and proxies poll."""

import time
from functools import lru_cache

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, JsonResponse

from shroom_platform.common.storage import storage_problem
from shroom_platform.operations.writability import try_writing


@lru_cache(1)
def _try_writing_once(second: int) -> None:
    """Remember a success for the rest of the second, as anyone may ask as often as they like."""
    try_writing()


def healthz(request: HttpRequest) -> JsonResponse:
    """Say whether uploads can be stored, which takes the database and room but not the broker."""
    try:
        _try_writing_once(int(time.monotonic()))
    except (DatabaseError, InterfaceError, OSError) as error:
        problem = storage_problem(error)
        problems = [problem.as_dict()] if problem else []
        return JsonResponse({"ready": False, "problems": problems}, status=503)
    return JsonResponse({"ready": True})
