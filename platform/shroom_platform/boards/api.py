from datetime import datetime

from django.http import HttpRequest
from ninja import Field, Router, Schema

from shroom_platform import lookups
from shroom_platform.boards.access import BoardView, view_board
from shroom_platform.boards.uncertainty import with_uncertainty
from shroom_platform.site.api_auth import OPTIONAL_TOKEN, OR_NO_TOKEN, viewer_of
from shroom_platform.site.api_schemas import Metrics, refusals
from shroom_scoring.uncertainty.resampling import Interval

router = Router(tags=["Leaderboards"], auth=OPTIONAL_TOKEN)


class LeaderboardRow(Schema):
    rank: int | None
    team: str
    baseline: bool
    proxy: bool
    system: str
    received_at: datetime
    metrics: Metrics
    intervals: dict[str, Interval | None] = Field(description="Each metric's 95% interval.")
    rank_range: tuple[int, int] | None = Field(description="The ranks that it could hold.")
    level_with_leader: bool | None = Field(
        description="Whether it can't be told apart from the leader. True for the leader."
    )


class Leaderboard(Schema):
    phase: str
    track: str
    hidden: bool = Field(description="If so, it has at most your own row, with no rank.")
    published_at: datetime | None = Field(description="Set if these are the official results.")
    ranked_by: list[str]
    rows: list[LeaderboardRow]

    @classmethod
    def of(cls, view: BoardView) -> "Leaderboard":
        rows = [
            LeaderboardRow(
                rank=row.rank,
                team=row.name,
                baseline=row.baseline_id is not None,
                proxy=row.is_proxy,
                system=row.system,
                received_at=row.received_at,
                metrics=view.board.split.kind.ordered(row.metrics),
                intervals=intervals,
                rank_range=rank_range,
                level_with_leader=is_level,
            )
            for row, intervals, rank_range, is_level in with_uncertainty(view, view.rows)
        ]
        return cls(
            phase=view.board.phase.slug,
            track=view.board.track.slug,
            hidden=not view.is_whole,
            published_at=view.published_at,
            ranked_by=view.order,
            rows=rows,
        )


@router.get(
    "/competitions/{slug}/leaderboards/{phase}/{track}",
    response={200: Leaderboard, **refusals(401, 404)},
    summary="Get a leaderboard",
    openapi_extra=OR_NO_TOKEN,
)
def leaderboard(
    request: HttpRequest, slug: str, phase: str, track: str, metric: str = ""
) -> Leaderboard:
    """One row for each team and baseline, best first, at full precision. Baselines have no rank.

    Where the best entry counts, `metric` ranks by each team's best entry on that metric alone.
    """
    viewer = viewer_of(request)
    board = lookups.board(viewer, lookups.competition(viewer, slug), phase, track)
    return Leaderboard.of(view_board(viewer, board, metric))
