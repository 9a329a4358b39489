"""A board, and the table of all tracks, as JSON, for the API and for exports."""

from datetime import datetime

from ninja import Field, Schema

from shroom_platform.boards.overall import OverallTable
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


class TrackResult(Schema):
    score: float | None
    rank: int | None


class OverallLeaderboardRow(Schema):
    rank: int | None = Field(description="Null for a baseline, and where the rule gives none.")
    team: str
    baseline: bool
    proxy: bool
    profile: TeamProfile
    mean: float | None = Field(description="Its mean score or mean rank.")
    entered: int
    tracks: dict[str, TrackResult] = Field(description="Its results on the tracks it entered.")


class OverallLeaderboard(Schema):
    phase: str
    hidden: bool = Field(description="If so, it has at most your own row, with no ranks.")
    published_at: datetime | None = Field(description="Set if these are the official results.")
    metric: str = Field(description="The metric that the scores are in.")
    overall: str = Field(description="`mean-score` or `mean-rank`.")
    skipped: str = Field(description="`unranked`, `ignored`, `zero` or `last`.")
    rule: str = Field(description="Those two settings in words.")
    tracks: dict[str, str] = Field(description="Each track's name, by its short name.")
    rows: list[OverallLeaderboardRow]

    @classmethod
    def of(cls, table: OverallTable) -> "OverallLeaderboard":
        profiles = profiles_of(row.team_id for row in table.rows)
        rows = [
            OverallLeaderboardRow(
                rank=row.rank,
                team=row.name,
                baseline=row.is_baseline,
                proxy=row.is_proxy,
                profile=TeamProfile.from_orm(profiles[row.team_id]),
                mean=row.mean,
                entered=row.entered,
                tracks={
                    track.slug: TrackResult.from_orm(result)
                    for track, result in zip(table.tracks, row.results, strict=True)
                    if result
                },
            )
            for row in table.rows
        ]
        return cls(
            phase=table.phase.slug,
            hidden=not table.is_whole,
            published_at=table.published_at,
            metric=table.rule.metric.name,
            overall=table.rule.overall,
            skipped=table.rule.skipped,
            rule=str(table.rule),
            tracks={track.slug: track.title for track in table.tracks},
            rows=rows,
        )
