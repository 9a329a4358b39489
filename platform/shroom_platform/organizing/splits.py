"""Releasing a split early or with its gold, holding it back, and removing it."""

from django.db import transaction
from django.db.models import ProtectedError, Q, RestrictedError

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.baselines.dispatch import UNDER_WAY
from shroom_platform.baselines.models import Chunk, Run
from shroom_platform.baselines.results import delete_baselines_among
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import Competition, Results
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.leaks import leaks_of_releasing
from shroom_platform.organizing.phases import delete_phase, has_results
from shroom_scoring.problems import Problem, refusal


@transaction.atomic
def set_released_early(split: Split, is_early: bool, by: User) -> None:
    """Release the split's inputs now, or let them wait until one of its phases has opened."""
    competition = split.track.competition
    competition.lock()
    found = Split.objects.filter(pk=split.pk, is_released_early=not is_early)
    if found.update(is_released_early=is_early):
        text = f"Released the inputs of {split}." if is_early else f"Held {split} for its phase."
        record(competition, by, "rules", text)
    split.is_released_early = is_early


def plan_releasing_early(split: Split, by: User) -> Plan[None]:
    def read() -> Effects:
        what = "inputs and gold" if split.gold_is_public and split.version.has_gold else "inputs"
        text = f"Participants get the {what} of {split} now. What they download stays with them."
        return Effects(consequences=[consequence("releases", text)])

    return Plan(
        title=f"Release {split}",
        read=read,
        act=lambda: set_released_early(split, True, by),
        lock=split.track.competition.lock,
        reload=[split],
    )


def consequences_of_releasing_gold(competition: Competition, slug: str) -> list[Problem]:
    """Say what participants get and learn once a split's gold is public."""
    text = f"Participants get the gold of {slug}, and the baselines' predictions."
    releases = consequence("releases-gold", f"{text} That can't be taken back.")
    return [releases, *leaks_of_releasing(competition, slug)]


def make_gold_public(competition: Competition, slug: str, by: User) -> None:
    """Make a split's gold public on every track. Call it under the competition's lock."""
    splits = Split.objects.filter(track__competition=competition, slug=slug)
    if splits.filter(gold_is_public=False).update(gold_is_public=True):
        record(competition, by, "gold", f"Released the gold of {slug}.")


def plan_releasing_gold(split: Split, by: User) -> Plan[None]:
    """Plan to hand out a split with its gold, on every track, without publishing any board."""
    competition, slug = split.track.competition, split.slug

    def read() -> Effects:
        follows = consequences_of_releasing_gold(competition, slug)
        for phase in competition.phases.filter(split_slug=slug, published_at=None):
            if has_results(phase) and (phase.keeps_gold_back or phase.results != Results.PUBLIC):
                text = f"This gold decides the results of {phase}. Publish those first."
                raise refusal("not-ready", text)
            if not phase.is_over():
                text = f"In the phase {phase}, a team can then upload the gold itself."
                follows.append(consequence("open-gold", text))
        return Effects(consequences=follows)

    def act() -> None:
        make_gold_public(competition, slug, by)
        for each in Split.objects.of(competition).filter(slug=slug):
            if not each.is_released():
                set_released_early(each, True, by)

    return Plan(title=f"Release the gold of {slug}", read=read, act=act, lock=competition.lock)


def plan_removing_split(split: Split, by: User) -> Plan[None]:
    """Plan to delete a split that no team has uploaded to."""
    return Plan(
        title=f"Remove the split {split}",
        read=lambda: _effects_of_removing(split),
        act=lambda: _remove(split, by),
        lock=split.track.competition.lock,
        reload=[split],
    )


def _effects_of_removing(split: Split) -> Effects:
    """Return what removing the split deletes, or refuse if other people's work needs it."""
    if count := split.entries.exclude(submission__team=None).count():
        text = f"Teams have uploaded to {split} ({count:,}), so it stays. Close its phase instead."
        raise refusal("has-entries", text)
    uses_it = Q(chunks__version__split=split) | Q(targets__split=split)
    if Run.objects.filter(uses_it, state__in=UNDER_WAY).exists():
        raise refusal("running", f"Baselines are running on {split}. Cancel them first.")
    size = f"{split.version.item_count:,} datapoints"
    text = f"Every version of {split} ({size}) is deleted for good, with its gold."
    follows = [consequence("deletes", text)]
    if split.entries.exists():
        follows.append(consequence("baselines", "Its baselines are deleted too."))
    return Effects(consequences=follows)


def _remove(split: Split, by: User) -> None:
    """Delete the split. Its default phase goes too, and its track if that has no other split."""
    track, competition = split.track, split.track.competition
    record(competition, by, "gold", f"Removed the split {split}, with all its versions.")
    delete_baselines_among(split.entries.all())
    Chunk.objects.filter(version__split=split).delete()
    track.runs.filter(fit__split=split).update(fit=None)
    try:
        split.delete()
    except (ProtectedError, RestrictedError):
        text = f"Published results or items to annotate come from {split}, so it stays."
        raise refusal("in-use", text) from None
    if not track.splits.exists():
        track.delete()
    if not Split.objects.filter(track__competition=competition, slug=split.slug).exists():
        for phase in competition.phases.filter(split_slug=split.slug, is_default=True):
            delete_phase(phase, by)
