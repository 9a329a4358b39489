"""The gold that today's votes give each item."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass

from shroom_platform.annotation.models import Project
from shroom_platform.annotation.settling import counted_votes
from shroom_scoring.annotation.releasing import Output
from shroom_scoring.annotation.shuffling import shuffle_key
from shroom_scoring.kinds.annotating import Vote


@dataclass(frozen=True)
class Tally:
    """An item, and what its counted votes come to."""

    output: Output
    """The item with its gold, which is None if it has no votes or they are tied."""
    annotators: frozenset[str]
    """The anonymous names of those whose votes count."""
    is_finished: bool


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
        tallies[output.name] = Tally(output, frozenset(anonymous), missing == 0)
    return tallies


def votes_digest(project: Project) -> str:
    """Return a hash that changes whenever the tallies would, and is quick to work out."""
    votes = counted_votes(project).order_by("pk").values_list("pk", "vote")
    items = project.items.order_by("pk").values_list("pk", "votes_missing", "is_dropped")
    return hashlib.sha256(repr((list(votes), list(items))).encode()).hexdigest()
