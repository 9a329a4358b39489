"""The queries on a competition that every upload makes."""

from django.db.models import QuerySet

from shroom_platform.common.prepared import prepared
from shroom_platform.competitions.models import Competition, Phase, Question


@prepared
def competitions_named(slug: str) -> QuerySet[Competition]:
    return Competition.objects.filter(slug=slug)


@prepared
def stored_phases(competition: int) -> QuerySet[Phase]:
    return Phase.objects.filter(competition=competition)


@prepared
def stored_questions(competition: int) -> QuerySet[Question]:
    return Question.objects.filter(competition=competition)
