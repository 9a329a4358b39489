"""What organizers can do about unfinished items: hand them back, reassign them or drop them.

Each function takes the ids of items, and returns how many of them it changed.
"""

from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.annotation.assigning import add_to_answer_count, update_unread_languages
from shroom_platform.annotation.models import VOTED, Assignment, Item, Project, Reason, Stage, Voter
from shroom_platform.annotation.settling import lapse_holds, settle
from shroom_platform.annotation.stalls import working_voters
from shroom_platform.audit.log import record
from shroom_scoring.problems import listing, refusal

RESERVED_FOR = timedelta(days=7)
"""How long a reassigned item waits for its annotator to come."""


@transaction.atomic
def hand_back(project: Project, item_ids: Collection[int], by: User) -> int:
    """Offer items again to everyone who hasn't voted on them, and end any holds on them.

    Whoever said that they can't read an item's language is offered that language again.
    """
    items = _locked_unfinished(project, item_ids)
    languages = items.exclude(language="").values("language")
    skips = project.assignments.filter(
        Q(item__in=items) | Q(reason=Reason.LANGUAGE, item__language__in=languages),
        stage=Stage.SKIPPED,
        voter__in=working_voters(project),
    )
    held = project.assignments.filter(item__in=items, stage=Stage.HELD)
    if not (skips.exists() or held.exists()):
        text = "Nobody has skipped or holds those items, so there is nothing to hand back."
        raise refusal("nothing-to-do", f"{text} Invite another annotator, or drop them.")
    count = _record(project, by, "Handed back", items)
    _take_back_skips(project, skips)
    lapse_holds(project, held)
    return count


@transaction.atomic
def reassign(project: Project, item_ids: Collection[int], voter: Voter, by: User) -> int:
    """Make items the next that an annotator gets, except those that they have voted on.

    Where an item has no room for them, it is taken from whoever has held it longest.
    """
    items = _locked_unfinished(project, item_ids)
    if not working_voters(project).filter(pk=voter.pk).exists():
        raise refusal("not-working", f"{voter} no longer annotates. Choose someone else.")
    items = items.exclude(pk__in=voter.assignments.filter(stage__in=VOTED).values("item"))
    if not items:
        text = f"{voter} has voted on those items, and nobody votes twice."
        raise refusal("has-voted", f"{text} Choose or invite someone else, or drop them.")
    _take_back_skips(project, voter.assignments.filter(item__in=items, stage=Stage.SKIPPED))
    reserved = {"stage": Stage.HELD, "shown_at": None, "held_until": timezone.now() + RESERVED_FOR}
    for item in items:
        Assignment.objects.update_or_create(reserved, project=project, item=item, voter=voter)
        others = item.assignments.filter(stage=Stage.HELD).exclude(voter=voter)
        surplus = [each.pk for each in others.order_by("-held_until")][item.votes_missing - 1 :]
        lapse_holds(project, others.filter(pk__in=surplus))
    settle(project, [item.pk for item in items])
    return _record(project, by, f"Reassigned to {voter}", items)


@transaction.atomic
def drop(project: Project, item_ids: Collection[int], by: User) -> int:
    """Stop asking for votes on items, and leave them out of releases. Their votes are kept."""
    items = _locked_unfinished(project, item_ids)
    count = _record(project, by, "Dropped", items)
    items.update(is_dropped=True)
    lapse_holds(project, project.assignments.filter(item__in=items, stage=Stage.HELD))
    settle(project, items.values_list("pk", flat=True))
    return count


@transaction.atomic
def restore(project: Project, item_ids: Collection[int], by: User) -> int:
    """Undo the dropping of items."""
    project.lock()
    items = project.items.filter(pk__in=item_ids)
    if not (dropped := items.filter(is_dropped=True)):
        raise refusal("nothing-to-do", "Those items are restored already.")
    count = _record(project, by, "Restored", dropped)
    items.update(is_dropped=False)
    settle(project, items.values_list("pk", flat=True))
    return count


def _locked_unfinished(project: Project, item_ids: Collection[int]) -> QuerySet[Item]:
    """Lock the project, and return those of the items that still need votes."""
    project.lock()
    items = project.items.filter(pk__in=item_ids, votes_missing__gt=0)
    if not items.exists():
        raise refusal("nothing-to-do", "Those items have been finished or dropped meanwhile.")
    return items


def _take_back_skips(project: Project, skips: QuerySet[Assignment]) -> None:
    """Make skipped items come round again. The skip's reason stays, to remind the annotator."""
    skips = project.assignments.filter(pk__in=list(skips.values_list("pk", flat=True)))
    skips.update(answered_at=None, revision=F("revision") + 1)
    lapse_holds(project, skips)
    for voter in project.voters.filter(pk__in=skips.values("voter")):
        add_to_answer_count(voter, -skips.filter(voter=voter).count())
        update_unread_languages(voter)


def _record(project: Project, by: User, action: str, items: QuerySet[Item]) -> int:
    """Log what is done to the items, and return their number."""
    keys = list(items.order_by("pk").values_list("key", flat=True))
    record(project.competition, by, "gold", f"{action}: items {listing(keys)} ({len(keys):,}).")
    return len(keys)
