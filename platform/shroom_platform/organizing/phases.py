"""Changing phases, within the rules that keep the deciding gold hidden."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.baselines.results import copy_baselines_to, delete_baselines_among
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.common.declarations import describe
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.portions import (
    describe_defaults,
    has_uploads,
    note_shown,
    refuse_if_it_unblinds,
    settle_shares,
)
from shroom_platform.teams.membership import notify_team
from shroom_platform.teams.models import Extension
from shroom_scoring.problems import refusal


def running_extensions(phase: Phase) -> list[Extension]:
    """Return the phase's extensions that haven't run out, the one that ends first at the front."""
    running = phase.extensions.filter(closes_at__gt=timezone.now())
    return list(running.select_related("team").order_by("closes_at", "pk"))


def others_on_same_split(phase: Phase) -> list[Phase]:
    alike = Phase.objects.filter(competition=phase.competition, split_slug=phase.split_slug)
    return list(alike.exclude(pk=phase.pk))


def has_results(phase: Phase) -> bool:
    """Whether the phase is published, or a team has uploaded to it."""
    return phase.is_published or has_uploads(phase)


@transaction.atomic
def save_phases(
    competition: Competition,
    phases: Sequence[Phase],
    by: User | None,
    *,
    closes_others: bool = False,
) -> None:
    """Save several phases, and then check that none tells of the gold that decides another.

    They are saved together because a change to one may be allowed only once another has changed.
    """
    competition.lock()
    for stored in Phase.objects.filter(competition=competition):
        note_shown(stored)
    changed = []
    for phase in phases:
        replaced = [other for other in replaced_by(phase) if other not in phases]
        if _save_if_changed(phase, by):
            changed.append(phase)
            for other in replaced:
                _retire(other, phase, by)
    for phase in Phase.objects.filter(competition=competition):
        if closes_others and phase not in phases:
            close_phase(phase, by, is_one_of_several=True)
    for phase in Phase.objects.filter(competition=competition):
        if phase in changed or not phase.is_over():
            refuse_if_it_unblinds(phase)
    settle_shares(competition)


def replaced_by(phase: Phase) -> list[Phase]:
    """Return the default phases that give way when an organizer's phase is put on their split.

    One that teams have uploaded to gives way only to a phase that is open, so that the split is
    never left without one.
    """
    is_there = Phase.objects.filter(pk=phase.pk, split_slug=phase.split_slug).exists()
    if phase.is_default or is_there:
        return []
    made = [other for other in others_on_same_split(phase) if other.is_default]
    return [each for each in made if not has_results(each) or each.state == phase.state == "open"]


def _retire(phase: Phase, successor: Phase, by: User | None) -> None:
    """Close a default phase if it has results, and delete it if not."""
    if has_results(phase):
        close_phase(phase, by)
    else:
        record(
            phase.competition, by, "rules", f"Deleted the phase {phase}: {successor} takes over."
        )
        delete_baselines_among(phase.entries.all())
        phase.delete()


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
    is_moved = stored is not None and stored.split_slug != phase.split_slug
    if is_moved and has_results(phase):
        raise refusal("has-entries", f"The phase {phase} has uploads, so its split can't change.")
    if stored and _rules(stored) != _rules(phase):
        phase.is_default = False
    if stored:
        phase.effective_share, phase.shown_share = stored.effective_share, stored.shown_share
    phase.save()
    if is_moved:
        delete_baselines_among(phase.entries.all())
    if is_moved or stored is None:
        copy_baselines_to(phase)
    verb = "Changed" if stored else "Added"
    defaults = describe_defaults(phase.filled_defaults)
    text = f"{verb} the phase {phase}. " + ". ".join(filter(None, [changes, defaults]))
    record(phase.competition, by, "rules", text)
    if stored and stored.counts != phase.counts:
        refresh_standings(phase.competition, phase=phase)
    return True


def _rules(phase: Phase) -> dict[str, object]:
    """Return the settings that make a default phase an organizer's own once they are changed."""
    return describe(phase) | {"opens": None, "decimals": None, "public_share": None}


def _now() -> datetime:
    return timezone.now().replace(microsecond=0)


def refuse_unless_it_can_open(phase: Phase) -> None:
    if phase.is_published:
        raise refusal("published", f"The phase {phase} is published. Add a new phase instead.")
    if phase.closes and phase.closes.instant <= _now():
        text = f"The deadline of {phase} was {phase.closes.in_words}."
        raise refusal("closed", f"{text} To open it, edit it and give it a later one, or none.")


@transaction.atomic
def open_phase(phase: Phase, by: User | None) -> None:
    """Open a draft or upcoming phase now. One whose deadline has passed needs a new one first."""
    phase.competition.lock()
    phase.refresh_from_db()
    refuse_unless_it_can_open(phase)
    now = _now()
    if not phase.has_opened(now):
        phase.opens_at, phase.opens_zone = now, "UTC"
    save_phases(phase.competition, [phase], by)


@transaction.atomic
def close_phase(phase: Phase, by: User | None, *, is_one_of_several: bool = False) -> None:
    """Close the phase now for every team, including those that have an extension.

    An upcoming phase becomes a draft. Whoever changes several phases settles their shares.
    """
    phase.competition.lock()
    phase.refresh_from_db()
    now = _now()
    end_extensions(phase.extensions.filter(closes_at__gt=now), by)
    if phase.accepts(now):
        deadline = f" Its deadline was {phase.closes}." if phase.closes else ""
        record(phase.competition, by, "rules", f"Closed the phase {phase}.{deadline}")
        phase.closes_at, phase.closes_zone, phase.is_default = now, "UTC", False
    elif phase.state == "upcoming":
        text = f"Made the phase {phase} a draft. It was to open on {phase.opens}."
        record(phase.competition, by, "rules", text)
        phase.opens_at = None
    phase.save()
    if phase.is_draft and not is_one_of_several:
        settle_shares(phase.competition)


def end_extensions(extensions: QuerySet[Extension], by: User | None) -> None:
    """Delete the extensions, and tell their teams."""
    for extension in extensions.select_related("team", "phase"):
        team, phase = extension.team, extension.phase
        extension.delete()
        record(team.competition, by, "rules", f'Ended the extension of "{team}" in {phase}.')
        text = f"Your extension has ended. The usual deadline of the {phase} phase holds again."
        notify_team(team, "Extension ended", text)


def keeps_data_released(phase: Phase) -> bool:
    """Whether participants have the split because this phase has opened, and no other has."""
    now = timezone.now()
    others = others_on_same_split(phase)
    return phase.has_opened(now) and not any(other.has_opened(now) for other in others)


def refuse_unless_it_can_go(phase: Phase) -> None:
    if has_results(phase):
        raise refusal("has-entries", f"The phase {phase} has results, so it can only be closed.")


@transaction.atomic
def delete_phase(phase: Phase, by: User | None) -> None:
    """Delete a phase that has no results. The data that it released stays released."""
    phase.competition.lock()
    refuse_unless_it_can_go(phase)
    splits = Split.objects.filter(track__competition=phase.competition, slug=phase.split_slug)
    is_kept = keeps_data_released(phase) and splits.update(is_released_early=True)
    kept = f" The split {phase.split_slug} stays released." if is_kept else ""
    record(phase.competition, by, "rules", f"Deleted the phase {phase}.{kept}")
    delete_baselines_among(phase.entries.all())
    phase.delete()
    settle_shares(phase.competition)
