"""Who holds which item.

An annotator takes the next item, votes, skips and undoes. Each request names an assignment and its
revision, so sending one twice does no more than sending it once.

An organizer hands unfinished items back, reassigns, drops or restores them. Those functions take
the ids of items, and return how many of them they changed.
"""

from collections.abc import Collection, Mapping
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.annotation.models import VOTED, Assignment, Item, Project, Reason, Stage, Voter
from shroom_platform.annotation.stalls import working_voters
from shroom_platform.annotation.votes import lapse_holds, settle
from shroom_platform.audit.log import record
from shroom_scoring.kinds.schemes import Vote
from shroom_scoring.problems import listing, printable, refusal

LOOK_AHEAD = (10, 1_000)
"""How many openings the first query reads, and how many each further one does."""


@transaction.atomic
def next_assignment(voter: Voter) -> Assignment | None:
    """Return the assignment that the voter holds, or else a new one. None if no item is left."""
    project, now = voter.project, timezone.now()
    _lock(voter)
    if voter.is_excluded or not project.is_open:
        return None
    lapse_holds(project, project.assignments.filter(held_until__lte=now))
    # The voter's holds are picked out here, as filtering by voter can make a database read all
    # their votes. Everyone's holds together are only a few rows.
    holds = project.assignments.filter(held_until__gt=now)
    if own := [held for held in holds if held.voter_id == voter.pk]:
        # The one undone last comes first, and those that were reassigned to them come last.
        assignment = max(own, key=lambda held: (bool(held.shown_at), held.shown_at or now))
        assignment.shown_at, assignment.held_until = assignment.shown_at or now, now + project.hold
        assignment.save(update_fields=["shown_at", "held_until"])
        return assignment
    item = _next_in_queue(voter, is_returned=True) or _next_in_queue(voter, is_returned=False)
    voter.save(update_fields=["fresh_turn", "returned_turn"])
    if item is None:
        return None
    lapsed = Assignment.objects.filter(item=item, voter=voter).first()
    return _hold(voter, lapsed or Assignment(project=project, item_id=item, voter=voter))


def _next_in_queue(voter: Voter, *, is_returned: bool) -> int | None:
    """Move the voter along a queue, and return the first item that they haven't answered.

    They never pass an opening twice, so this doesn't slow down as their votes pile up.
    """
    cursor = "returned_turn" if is_returned else "fresh_turn"
    # SQLite uses the index only for an equality, which Django writes here only for `__in`.
    queue = voter.project.openings.filter(is_returned__in=[is_returned]).order_by("turn")
    if voter.unread_languages:
        queue = queue.exclude(item__language__in=voter.unread_languages)
    count = LOOK_AHEAD[0]
    while ahead := dict(
        queue.filter(turn__gt=getattr(voter, cursor)).values_list("item", "turn")[:count]
    ):
        count = LOOK_AHEAD[1]
        own = Assignment.objects.filter(item__in=ahead).exclude(stage=Stage.LAPSED)
        seen = {item for item, who in own.values_list("item", "voter") if who == voter.pk}
        for item, turn in ahead.items():
            setattr(voter, cursor, turn)
            if item not in seen:
                return item
    setattr(voter, cursor, voter.project.last_turn)
    return None


def _hold(voter: Voter, assignment: Assignment) -> Assignment:
    """Reserve the assignment's item for the voter, for as long as the project allows."""
    assignment.stage, assignment.shown_at = Stage.HELD, timezone.now()
    assignment.held_until = assignment.shown_at + voter.project.hold
    assignment.save()
    settle(voter.project, [assignment.item_id])
    return assignment


@transaction.atomic
def cast_vote(voter: Voter, pk: int, revision: int, answers: Mapping[str, str]) -> None:
    """Store a vote, even if it is late or annotation was paused meanwhile."""
    assignment = _locked_assignment(voter, pk)
    # Go by the questions that the page asked: an organizer may have changed them since.
    sides = voter.project.scheme.has_sides and bool(answers.get("sides"))
    vote = voter.project.scheme.read_answers(answers, assignment.item.inputs, sides=sides)
    if assignment.stage not in VOTED or assignment.vote != vote:
        assignment.reason = assignment.note = ""
        _store_answer(voter, assignment, revision, Stage.SPARE, vote)


@transaction.atomic
def skip(voter: Voter, pk: int, revision: int, reason: str, note: str = "") -> None:
    """Store why the voter skips an item, which then goes to another annotator."""
    note = printable(" ".join(note.split()))[:500]
    if reason not in Reason.values or (reason == Reason.OTHER and not note):
        raise refusal("no-reason", "Say why you skip it.")
    assignment = _locked_assignment(voter, pk)
    if assignment.stage != Stage.SKIPPED:
        assignment.reason, assignment.note = reason, note
        _store_answer(voter, assignment, revision, Stage.SKIPPED, {})
        update_unread_languages(voter)


def update_unread_languages(voter: Voter) -> None:
    """Work out from the voter's skips which languages they can't read."""
    skips = voter.assignments.filter(stage=Stage.SKIPPED, reason=Reason.LANGUAGE)
    unread = set(skips.values_list("item__language", flat=True)) - {""}
    # If they can now read a language, restart their queues to reach the items that they passed.
    if set(voter.unread_languages) - unread:
        voter.fresh_turn = voter.returned_turn = 0
    voter.unread_languages = sorted(unread)
    voter.save(update_fields=["unread_languages", "fresh_turn", "returned_turn"])


def _store_answer(
    voter: Voter, assignment: Assignment, revision: int, stage: Stage, vote: Vote
) -> None:
    if assignment.stage not in (Stage.HELD, Stage.LAPSED):
        text = "You had answered that item already, perhaps in another tab. That answer stands."
        raise refusal("answered", text)
    if assignment.revision != revision:
        text = "That item was undone in another tab, or handed back. Please answer it again."
        raise refusal("undone", text)
    assignment.stage, assignment.vote = stage, vote
    assignment.held_until, assignment.answered_at = None, timezone.now()
    assignment.save()
    add_to_answer_count(voter, 1)
    settle(voter.project, [assignment.item_id])


def last_answer(voter: Voter) -> Assignment | None:
    """Return the voter's latest vote or skip, which is the one that they can undo."""
    return voter.assignments.filter(answered_at__isnull=False).order_by("-answered_at").first()


@transaction.atomic
def undo(voter: Voter, pk: int, revision: int) -> None:
    """Take back a vote or a skip. Its item is the next that they see."""
    assignment = _locked_assignment(voter, pk)
    if not voter.project.is_open:
        raise refusal("closed", "Annotation is closed, so answers can't be changed.")
    if assignment.revision == revision and assignment.answered_at is not None:
        assignment.revision += 1
        assignment.answered_at, assignment.reason, assignment.note = None, "", ""
        add_to_answer_count(voter, -1)
        _hold(voter, assignment)
        if voter.unread_languages:
            update_unread_languages(voter)


def add_to_answer_count(voter: Voter, change: int) -> None:
    Voter.objects.filter(pk=voter.pk).update(answers=F("answers") + change)
    voter.answers += change


def _lock(voter: Voter) -> None:
    """Lock the voter's project, and read the voter afresh."""
    project = voter.project
    project.lock()
    voter.refresh_from_db()
    voter.project = project


def _locked_assignment(voter: Voter, pk: int) -> Assignment:
    _lock(voter)
    if voter.is_excluded:
        raise refusal("excluded", "The organizers have ended your annotating.")
    if assignment := voter.assignments.select_related("item").filter(pk=pk).first():
        return assignment
    raise refusal("withdrawn", "The organizers have withdrawn that item.")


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
    return _record(project, by, f"Reassigned to {voter.name_in_log}", items, voter.user)


@transaction.atomic
def drop(project: Project, item_ids: Collection[int], by: User) -> int:
    """Stop asking for votes on items, and leave them out of releases. Their votes are kept."""
    project.lock()
    items = project.items.filter(pk__in=item_ids)
    if not (kept := items.filter(is_dropped=False)):
        raise refusal("nothing-to-do", "Those items are dropped already.")
    count = _record(project, by, "Dropped", kept)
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


def _record(
    project: Project, by: User, action: str, items: QuerySet[Item], about: User | None = None
) -> int:
    """Log what is done to the items, and return their number."""
    keys = list(items.order_by("pk").values_list("key", flat=True))
    text = f"{action}: items {listing(keys)} ({len(keys):,})."
    record(project.competition, by, "gold", text, about)
    return len(keys)
