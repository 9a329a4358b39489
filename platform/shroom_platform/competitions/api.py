from django.http import HttpRequest
from ninja import Router, Schema

from shroom_platform import lookups, permissions
from shroom_platform.competitions.models import Competition
from shroom_platform.site.api_auth import OPTIONAL_TOKEN, viewer_of

router = Router(tags=["Competitions"], auth=OPTIONAL_TOKEN)


class CompetitionName(Schema):
    slug: str
    title: str


class CompetitionList(Schema):
    competitions: list[CompetitionName]


class SplitSummary(Schema):
    split: str
    track: str
    items: int
    gold: bool


class BoardSummary(Schema):
    phase: str
    track: str
    split: str
    state: str


class CompetitionDetails(CompetitionName):
    kind: str
    splits: list[SplitSummary]
    boards: list[BoardSummary]


@router.get("/competitions", response=CompetitionList, summary="List the competitions")
def competitions(request: HttpRequest) -> CompetitionList:
    names = [
        CompetitionName(slug=each.slug, title=each.title) for each in Competition.objects.all()
    ]
    return CompetitionList(competitions=names)


@router.get("/competitions/{slug}", response=CompetitionDetails, summary="List splits and boards")
def competition(request: HttpRequest, slug: str) -> CompetitionDetails:
    """A split's `gold` says whether your download of it would have labels."""
    viewer, found = viewer_of(request), lookups.competition(slug)
    splits = [
        SplitSummary(
            split=split.slug,
            track=split.track.slug,
            items=split.version.item_count,
            gold=split.version.has_gold and permissions.can_see_gold(viewer, split),
        )
        for split in lookups.splits(viewer, found)
    ]
    boards = [
        BoardSummary(
            phase=b.phase.slug, track=b.track.slug, split=b.split.slug, state=b.phase.state
        )
        for b in lookups.boards(viewer, found)
    ]
    return CompetitionDetails(
        slug=found.slug, title=found.title, kind=found.kind_name, splits=splits, boards=boards
    )
