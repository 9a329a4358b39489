"""Finding competitions, and opening and closing their phases."""

from django.utils import timezone

from shroom_platform.competitions.models import Competition, Phase
from shroom_scoring.problems import listing, printable, quote, refusal

PROBING_RISK = (
    "Unlimited uploads with exact scores give hidden gold away, one label at a time. "
    "Open such a phase for practice, not for official results."
)


def competition_named(slug: str) -> Competition:
    if competition := Competition.objects.filter(slug=printable(slug)).first():
        return competition
    known = listing(Competition.objects.values_list("slug", flat=True)) or "none"
    raise refusal("not-found", f"There is no competition {quote(slug)}. This site has {known}.")


def open_phase(phase: Phase) -> None:
    now = timezone.now()
    if not phase.has_opened(now):
        phase.opens_at = now
    phase.closes_at = None
    phase.save()


def close_phase(phase: Phase) -> None:
    now = timezone.now()
    if phase.accepts(now):
        phase.closes_at = now
        phase.save()
