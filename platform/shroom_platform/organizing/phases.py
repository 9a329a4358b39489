"""Changing phases, within the rules that keep a blind phase blind."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.competitions.description import describe
from shroom_platform.competitions.models import Competition, Phase, Results
from shroom_platform.datasets.models import Split
from shroom_scoring.problems import refusal

USUAL_DECIMALS = 4
PROBING_RISK = (
    "Scores give hidden gold away: one exact score can tell the votes on several datapoints, and "
    "unlimited uploads tell them all. For official results, make the phase blind, or give it a "
    "quota and round its scores."
)
EXACT_SCORES_RISK = (
    "One exact score can tell the hidden votes on several datapoints. "
    f"Round the phase's scores, to {USUAL_DECIMALS} decimals for example."
)


def gives_gold_away(phase: Phase) -> bool:
    """Whether teams could work out hidden gold from the scores of unlimited uploads."""
    return not (phase.total_quota or phase.daily_quota) and _scores_hidden_gold(phase)


def probing_risk(phase: Phase) -> str:
    """Return a warning about what the phase's scores tell of hidden gold, or "" if none is due."""
    if gives_gold_away(phase):
        return PROBING_RISK
    return EXACT_SCORES_RISK if phase.decimals is None and _scores_hidden_gold(phase) else ""


def _scores_hidden_gold(phase: Phase) -> bool:
    """Whether teams can still upload to the phase, and see their scores against hidden gold."""
    if phase.results == Results.BLIND or phase.is_over():
        return False
    splits = Split.objects.filter(track__competition=phase.competition, slug=phase.split_slug)
    return splits.filter(gold_is_public=False).exists()


@transaction.atomic
def save_phases(competition: Competition, phases: Sequence[Phase], by: User | None) -> None:
    """Save several phases, and then check that none reveals the scores of a blind phase.

    They are saved together because a change to one may be allowed only once another has changed.
    """
    competition.lock()
    changed = []
    for phase in phases:
        if _save_if_changed(phase, by):
            changed.append(phase)
    for phase in Phase.objects.filter(competition=competition):
        if phase in changed or not phase.is_over():
            refuse_if_it_unblinds(phase)


def _save_if_changed(phase: Phase, by: User | None) -> bool:
    """Save the phase and return True, or return False if none of its settings has changed."""
    stored = Phase.objects.filter(pk=phase.pk).first()
    changes = describe_changes(describe(stored) if stored else {}, describe(phase))
    if not changes:
        return False
    if phase.opens_at and phase.closes_at and phase.closes_at < phase.opens_at:
        raise refusal("bad-phase", f"The phase {phase} closes before it opens.")
    if stored and stored.is_published:
        text = f"The phase {phase} is published, so its rules can't change. Add a new phase."
        raise refusal("published", text)
    if stored and stored.split_slug != phase.split_slug and stored.entries.exists():
        raise refusal("has-entries", f"The phase {phase} has uploads, so its split can't change.")
    phase.save()
    verb = "Changed" if stored else "Added"
    record(phase.competition, by, "rules", f"{verb} the phase {phase}. {changes}")
    if stored and stored.counts != phase.counts:
        refresh_standings(phase.competition, phase=phase)
    return True


def refuse_if_it_unblinds(phase: Phase) -> None:
    """Refuse a phase that would show scores on the split of an unpublished blind phase."""
    if phase.is_draft or phase.results == Results.BLIND:
        return
    others = Phase.objects.filter(competition=phase.competition, split_slug=phase.split_slug)
    if blind := others.filter(results=Results.BLIND, published_at=None).first():
        text = (
            f"The phase {phase} would show scores on the split {phase.split_slug}, whose blind "
            f"phase {blind} isn't published. Publish that first; until then, keep {phase} a draft."
        )
        raise refusal("unblinds", text)


def _now() -> datetime:
    return timezone.now().replace(microsecond=0)


def open_phase(phase: Phase, by: User | None) -> None:
    """Open the phase now. A deadline in the future is kept, and one in the past is removed."""
    now = _now()
    if not phase.has_opened(now):
        phase.opens_at, phase.opens_zone = now, "UTC"
    if phase.closes_at and phase.closes_at <= now:
        phase.closes_at = None
    save_phases(phase.competition, [phase], by)


def stop_uploads(phase: Phase, by: User | None) -> None:
    """End the phase's extensions, and change its times so that it takes no more uploads.

    An open phase closes now, and an upcoming one becomes a draft. The caller saves the phase.
    """
    now = _now()
    ended, _ = phase.extensions.filter(closes_at__gt=now).delete()
    if ended:
        record(phase.competition, by, "rules", f"Ended the extensions in {phase}.")
    if phase.accepts(now):
        phase.closes_at, phase.closes_zone = now, "UTC"
    elif not phase.has_opened(now):
        phase.opens_at = None


@transaction.atomic
def close_phase(phase: Phase, by: User | None) -> None:
    """Close the phase now for every team, including those that have an extension."""
    stop_uploads(phase, by)
    save_phases(phase.competition, [phase], by)


@transaction.atomic
def delete_phase(phase: Phase, by: User | None) -> None:
    """Delete a phase that has no entries and isn't published."""
    phase.competition.lock()
    if phase.entries.exists() or phase.is_published:
        raise refusal("has-entries", f"The phase {phase} has results, so it can only be closed.")
    record(phase.competition, by, "rules", f"Deleted the phase {phase}.")
    phase.delete()
