"""The items that still need votes: who holds each, and why some can't be finished."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from shroom_platform.annotation.models import VOTED, Assignment, Project, Reason, Stage, Voter


@dataclass(frozen=True)
class Stall:
    """An item that needs more votes than the annotators who have joined can give it."""

    item_id: int
    missing: int
    causes: list[str]
    """Why it is stalled, in sentences."""


class _Answer(NamedTuple):
    voter: int
    name: str
    is_excluded: bool
    stage: str
    reason: str
    note: str


def working_voters(project: Project) -> QuerySet[Voter]:
    """Return the voters who can be given items: they have joined, and aren't excluded."""
    joined = project.competition.annotators.values("user")
    return project.voters.filter(user__in=joined, is_excluded=False)


def holds(project: Project) -> QuerySet[Assignment]:
    """Return the items that are reserved for someone now, those that lapse soonest first."""
    held = project.assignments.filter(held_until__gt=timezone.now())
    return held.select_related("item", "voter").order_by("held_until", "pk")


def stalls(project: Project) -> list[Stall]:
    """Return the items that stay unfinished however long the present annotators go on."""
    workers = list(working_voters(project))
    answers: dict[int, list[_Answer]] = defaultdict(list)
    live = project.assignments.filter(item__votes_missing__gt=0).exclude(stage=Stage.LAPSED)
    for item, *fields in live.order_by("voter__name_key").values_list(
        "item", "voter", "voter__name", "voter__is_excluded", "stage", "reason", "note"
    ):
        answers[item].append(_Answer._make(fields))
    found = []
    unfinished = project.items.filter(votes_missing__gt=0).order_by("pk")
    for item, language, counted, missing in unfinished.values_list(
        "pk", "language", "votes_counted", "votes_missing"
    ):
        involved = {answer.voter for answer in answers[item]}
        others = [voter for voter in workers if voter.pk not in involved]
        cannot_read = [voter.name for voter in others if language in voter.unread_languages]
        holders = sum(answer.stage == Stage.HELD for answer in answers[item])
        if holders + len(others) - len(cannot_read) >= missing:
            continue
        causes = _causes_among(answers[item])
        causes += [f"{name} can't read {language}." for name in cannot_read]
        if counted >= project.votes_wanted:
            causes.insert(0, f"Its {counted} votes are tied, and nobody is left to break the tie.")
        too_few = f"Too few annotators have joined: {len(workers)}."
        found.append(Stall(item, missing, causes or [too_few]))
    return found


def _causes_among(answers: list[_Answer]) -> list[str]:
    """Return a sentence for each answer that gave its item no vote that counts."""
    causes = []
    for answer in answers:
        if answer.is_excluded and answer.stage in VOTED:
            causes.append(f"The vote of {answer.name} is excluded.")
        elif answer.stage == Stage.SKIPPED:
            why = answer.note or Reason(answer.reason).label
            causes.append(f'{answer.name} skipped it: "{why}".')
    return causes
