"""The API routes that list and describe competitions."""

from django.http import HttpRequest
from ninja import Router

from shroom_platform.access.gold import SplitView
from shroom_platform.common.declarations import describe
from shroom_platform.web import lookups
from shroom_platform.web.api.accounts import OPTIONAL_TOKEN, OR_NO_TOKEN, viewer_of
from shroom_platform.web.api.schemas import PageNumber, page_of, refusals
from shroom_scoring.client.replies import (
    BoardSummary,
    CompetitionDetails,
    CompetitionList,
    CompetitionName,
    QuestionChoices,
    SplitSummary,
)

router = Router(tags=["Competitions"], auth=OPTIONAL_TOKEN)


@router.get(
    "/competitions",
    response={200: CompetitionList, **refusals(401, 422)},
    summary="List the competitions",
    openapi_extra=OR_NO_TOKEN,
)
def competitions(request: HttpRequest, page: PageNumber = 1) -> CompetitionList:
    found, next_page = page_of(lookups.competitions(viewer_of(request)), page)
    names = [CompetitionName(slug=each.slug, title=each.title) for each in found]
    return CompetitionList(competitions=names, next_page=next_page)


@router.get(
    "/competitions/{slug}",
    response={200: CompetitionDetails, **refusals(401, 404)},
    summary="List splits and boards",
    openapi_extra=OR_NO_TOKEN,
)
def competition(request: HttpRequest, slug: str) -> CompetitionDetails:
    """A split's `gold` says whether your download of it would have labels."""
    viewer = viewer_of(request)
    found = lookups.competition(viewer, slug)
    splits = [
        SplitSummary(
            split=split.slug,
            track=split.track.slug,
            items=split.version.item_count,
            gold=SplitView.for_viewer(viewer, split).shows_gold,
        )
        for split in lookups.splits(viewer, found)
    ]
    boards = [
        BoardSummary(
            phase=board.phase.slug,
            track=board.track.slug,
            split=board.split.slug,
            state=board.phase.state,
            results=board.phase.visibility,
            closes_at=board.phase.closes_at.isoformat() if board.phase.closes_at else None,
        )
        for board in lookups.boards(viewer, found)
    ]
    questions = list(found.questions.all())
    return CompetitionDetails(
        slug=found.slug,
        title=found.title,
        kind=found.task.kind_name,
        task=found.task.as_dict(),
        phases=[describe(phase) for phase in lookups.phases(viewer, found)],
        splits=splits,
        boards=boards,
        questions={each.slug: each.text for each in questions},
        question_choices={
            each.slug: QuestionChoices(type=each.type, choices=each.options)
            for each in questions
            if each.options
        },
    )
