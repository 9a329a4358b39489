"""Which votes count, how many an item still needs, and the gold that they give it.

Whatever changes an assignment calls `settle` on its item, under the project's lock.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from shroom_platform.annotation.models import VOTED, Assignment, Item, Opening, Project, Stage
from shroom_scoring.annotation.releases import Output
from shroom_scoring.annotation.sampling import shuffle_key
from shroom_scoring.kinds.schemes import Vote

BATCH = 500


def counted_votes(project: Project) -> QuerySet[Assignment]:
    """Return the votes that make the gold: neither spare, nor an excluded annotator's."""
    return project.assignments.filter(stage=Stage.COUNTED, voter__is_excluded=False)


def settle(project: Project, item_ids: Iterable[int], *, are_new: bool = False) -> None:
    """Recount the items' votes, and put those with room for another annotator in a queue.

    `are_new` picks the queue of fresh items, instead of that of returned ones.
    """
    ids = sorted(set(item_ids))
    for start in range(0, len(ids), BATCH):
        _settle_batch(project, ids[start : start + BATCH], are_new)
    project.save(update_fields=["votes_counted", "votes_missing", "last_turn"])


def lapse_holds(project: Project, holds: QuerySet[Assignment]) -> None:
    """Return held items to the pool."""
    if items := list(holds.values_list("item", flat=True)):
        holds.update(stage=Stage.LAPSED, held_until=None)
        # With a new turn, the item also comes round again to whoever abandoned it.
        Opening.objects.filter(item__in=items).delete()
        settle(project, items)


def _missing(project: Project, votes: Sequence[Vote], size: int) -> int:
    """Return how many more votes an item needs. A tie needs one."""
    if len(votes) < project.votes_wanted:
        return project.votes_wanted - len(votes)
    return 1 if project.scheme.is_tied(votes, size) else 0


def _settle_batch(project: Project, ids: list[int], are_new: bool) -> None:
    stages: dict[tuple[int, str], list[tuple[int, Vote]]] = defaultdict(list)
    live = Assignment.objects.filter(item__in=ids, stage__in=(Stage.HELD, *VOTED))
    for pk, item, stage, vote, is_excluded in live.order_by("pk").values_list(
        "pk", "item", "stage", "vote", "voter__is_excluded"
    ):
        if not is_excluded:
            stages[item, stage].append((pk, vote))
    promoted, filled = [], []
    opened: list[Opening] = []
    changed: dict[tuple[int, int], list[int]] = defaultdict(list)
    items = Item.objects.filter(pk__in=ids).order_by("pk")
    for item, size, is_dropped, was_counted, was_missing, opening in items.values_list(
        "pk", "size", "is_dropped", "votes_counted", "votes_missing", "opening"
    ):
        votes = [vote for _, vote in stages[item, Stage.COUNTED]]
        for pk, vote in stages[item, Stage.SPARE]:
            if _missing(project, votes, size):
                promoted.append(pk)
                votes.append(vote)
        missing = 0 if is_dropped else _missing(project, votes, size)
        if (len(votes), missing) != (was_counted, was_missing):
            changed[len(votes), missing].append(item)
            project.votes_counted += len(votes) - was_counted
            project.votes_missing += missing - was_missing
        has_room = missing > len(stages[item, Stage.HELD])
        if has_room and opening is None:
            project.last_turn += 1
            turn = project.last_turn
            opened.append(
                Opening(item_id=item, project=project, is_returned=not are_new, turn=turn)
            )
        elif opening is not None and not has_room:
            filled.append(item)
    Assignment.objects.filter(pk__in=promoted).update(stage=Stage.COUNTED)
    for (counted, missing), alike in changed.items():
        Item.objects.filter(pk__in=alike).update(votes_counted=counted, votes_missing=missing)
    Opening.objects.filter(item__in=filled).delete()
    Opening.objects.bulk_create(opened)


@dataclass(frozen=True)
class Tally:
    """An item, and what its counted votes come to."""

    output: Output
    """The item with its gold, which is None if it has no votes or they are tied."""
    annotators: frozenset[str]
    """The anonymous names of those whose votes count."""
    is_finished: bool
    item_id: int


def tallies_of(project: Project, seed: int = 0) -> dict[str, Tally]:
    """Return the items that aren't dropped, by name. In their gold, annotators are numbers."""
    voters = sorted(
        project.voters.all(), key=lambda v: shuffle_key(seed, project.pk, v.pk, v.name_key)
    )
    numbers = {voter.pk: number for number, voter in enumerate(voters)}
    votes: dict[int, dict[int, Vote]] = defaultdict(dict)
    for item, voter, vote in counted_votes(project).values_list("item", "voter", "vote"):
        votes[item][numbers[voter]] = vote
    items = project.items.filter(is_dropped=False).order_by("pk")
    tallies = {}
    for pk, split, track, key, inputs, size, missing in items.values_list(
        "pk", "pool__split__slug", "pool__split__track__slug", "key", "inputs", "size",
        "votes_missing",
    ):  # fmt: skip
        anonymous = {f"annotator_{n}": vote for n, vote in sorted(votes[pk].items())}
        gold = None
        if anonymous and not project.scheme.is_tied(list(anonymous.values()), size):
            gold = project.scheme.gold(anonymous, size)
        output = Output(f"{split}.{track}/{key}", track, inputs, gold)
        tallies[output.name] = Tally(output, frozenset(anonymous), missing == 0, pk)
    return tallies


def votes_digest(project: Project) -> str:
    """Return a hash that changes whenever the tallies would, and is quick to work out."""
    votes = counted_votes(project).order_by("pk").values_list("pk", "vote")
    items = project.items.order_by("pk").values_list("pk", "votes_missing", "is_dropped")
    return hashlib.sha256(repr((list(votes), list(items))).encode()).hexdigest()
