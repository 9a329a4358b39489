from datetime import datetime

from django.http import HttpRequest
from ninja import Router, Schema

from shroom_platform import lookups
from shroom_platform.boards.ranking import rank_board
from shroom_platform.site.api_auth import OPTIONAL_TOKEN, viewer_of
from shroom_platform.site.api_schemas import Metrics, refusals

router = Router(tags=["Leaderboards"], auth=OPTIONAL_TOKEN)


class LeaderboardRow(Schema):
    rank: int | None
    team: str
    baseline: bool
    proxy: bool
    system: str
    received_at: datetime
    metrics: Metrics


class Leaderboard(Schema):
    phase: str
    track: str
    rows: list[LeaderboardRow]


@router.get(
    "/competitions/{slug}/leaderboards/{phase}/{track}",
    response={200: Leaderboard, **refusals(401, 404)},
    summary="Get a leaderboard",
)
def leaderboard(request: HttpRequest, slug: str, phase: str, track: str) -> Leaderboard:
    """One row for each team and baseline, best first, at full precision. Baselines have no rank."""
    board = lookups.board(viewer_of(request), lookups.competition(slug), phase, track)
    rows = [
        LeaderboardRow(
            rank=row.rank,
            team=row.name,
            baseline=row.baseline_id is not None,
            proxy=row.is_proxy,
            system=row.system,
            received_at=row.received_at,
            metrics=board.split.kind.ordered(row.metrics),
        )
        for row in rank_board(board)
    ]
    return Leaderboard(phase=phase, track=track, rows=rows)
