"""The extensions that keep a closed phase taking uploads."""

from django.utils import timezone

from shroom_platform.competitions.models import Phase
from shroom_platform.teams.models import Extension


def running_extensions(phase: Phase) -> list[Extension]:
    """Return the phase's extensions that haven't run out, the one that ends first at the front."""
    running = phase.extensions.filter(closes_at__gt=timezone.now())
    return list(running.select_related("team").order_by("closes_at", "pk"))
