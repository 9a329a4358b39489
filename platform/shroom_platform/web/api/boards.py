"""The API's routes for leaderboards."""

from typing import Literal

from django.http import HttpRequest
from ninja import Router

from shroom_platform.boards.replies import board_reply, overall_reply
from shroom_platform.web import lookups
from shroom_platform.web.api.accounts import OPTIONAL_TOKEN, OR_NO_TOKEN, viewer_of
from shroom_platform.web.api.schemas import refusals
from shroom_scoring.client.replies import Leaderboard, OverallLeaderboard

PartName = Literal["", "public", "private", "whole"]

router = Router(tags=["Leaderboards"], auth=OPTIONAL_TOKEN)


@router.get(
    "/competitions/{slug}/leaderboards/{phase}/{track}",
    response={200: Leaderboard, **refusals(401, 404)},
    summary="Get a leaderboard",
    openapi_extra=OR_NO_TOKEN,
)
def leaderboard(
    request: HttpRequest, slug: str, phase: str, track: str, metric: str = "", part: PartName = ""
) -> Leaderboard:
    """One row for each team and baseline, best first, at full precision. Baselines have no rank.

    Where the best entry counts, `metric` ranks by each team's best entry on that metric alone.
    Organizers can pick the `part` of a divided split. The reply says which part it is on.
    """
    return board_reply(
        lookups.board_view(viewer_of(request), slug, phase, track, metric, part=part)
    )


@router.get(
    "/competitions/{slug}/leaderboards/{phase}",
    response={200: OverallLeaderboard, **refusals(401, 404)},
    summary="Get the table of all tracks",
    openapi_extra=OR_NO_TOKEN,
)
def overall(
    request: HttpRequest, slug: str, phase: str, metric: str = "", part: PartName = ""
) -> OverallLeaderboard:
    """Each team's score and rank on each track of a phase, with its overall rank, best first.

    `metric` and `part` are as for one track's leaderboard.
    """
    return overall_reply(lookups.overall(viewer_of(request), slug, phase, metric, part=part))
