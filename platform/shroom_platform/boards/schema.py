"""A board as JSON, for the API and for exports."""

from datetime import datetime

from ninja import Field, Schema

from shroom_platform.boards.uncertainty import with_uncertainty
from shroom_platform.boards.view import BoardView
from shroom_platform.teams.profiles import profiles_of
from shroom_scoring.uncertainty.resampling import Interval, Metrics


class TeamProfile(Schema):
    """What the team says about itself now, even on a published board. Each text may be empty."""

    affiliation: str
    member_names: str
    paper_url: str
    code_url: str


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
    profile: TeamProfile


class Leaderboard(Schema):
    phase: str
    track: str
    hidden: bool = Field(description="If so, it has at most your own row, with no rank.")
    published_at: datetime | None = Field(description="Set if these are the official results.")
    ranked_by: list[str]
    rows: list[LeaderboardRow]

    @classmethod
    def of(cls, view: BoardView) -> "Leaderboard":
        profiles = profiles_of(row.team_id for row in view.rows)
        rows = [
            LeaderboardRow(
                rank=row.rank,
                team=row.name,
                baseline=row.baseline_id is not None,
                proxy=row.is_proxy,
                system=row.system,
                received_at=row.received_at,
                metrics=row.metrics,
                intervals=intervals,
                rank_range=rank_range,
                level_with_leader=is_level,
                profile=TeamProfile.from_orm(profiles[row.team_id]),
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
