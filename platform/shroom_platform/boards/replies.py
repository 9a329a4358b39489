"""A board, and the table of all tracks, as JSON, for the API and for exports."""

from dataclasses import asdict
from typing import cast

from shroom_platform.boards.overall import OverallTable
from shroom_platform.boards.uncertainty import with_uncertainty
from shroom_platform.boards.view import BoardView
from shroom_platform.teams.profiles import Profile, profiles_of
from shroom_scoring.client.replies import (
    Leaderboard,
    LeaderboardRow,
    OverallLeaderboard,
    OverallLeaderboardRow,
    TeamProfile,
    TrackResult,
)
from shroom_scoring.metrics import ordered_values


def board_reply(view: BoardView) -> Leaderboard:
    profiles = profiles_of(row.team_id for row in view.rows)
    rows = [
        LeaderboardRow(
            rank=row.rank,
            team=row.name,
            baseline=row.baseline_id is not None,
            proxy=row.is_proxy,
            system=row.system,
            received_at=row.received_at.isoformat(),
            metrics=row.metrics,
            intervals=intervals,
            rank_range=rank_range,
            level_with_leader=is_level,
            profile=_profile(profiles[row.team_id]),
            public_rank=row.public_rank,
            public_metrics=row.public_metrics and ordered_values(view.metrics, row.public_metrics),
        )
        for row, intervals, rank_range, is_level in with_uncertainty(view, view.rows)
    ]
    return Leaderboard(
        phase=view.board.phase.slug,
        track=view.board.track.slug,
        hidden=not view.is_whole,
        published_at=view.published_at.isoformat() if view.published_at else None,
        ranked_by=view.order,
        part=(view.coverage or view).part.value,
        items=view.coverage.size if view.coverage else None,
        rows=rows,
    )


def overall_reply(table: OverallTable) -> OverallLeaderboard:
    profiles = profiles_of(row.team_id for row in table.rows)
    rows = [
        OverallLeaderboardRow(
            rank=row.rank,
            team=row.name,
            baseline=row.is_baseline,
            proxy=row.is_proxy,
            profile=_profile(profiles[row.team_id]),
            public_rank=row.public_rank,
            mean=row.mean,
            entered=row.entered,
            tracks={
                track.slug: TrackResult(score=result.score, rank=result.rank)
                for track, result in zip(table.tracks, row.results, strict=True)
                if result
            },
        )
        for row in table.rows
    ]
    return OverallLeaderboard(
        phase=table.phase.slug,
        hidden=not table.is_whole,
        published_at=table.published_at.isoformat() if table.published_at else None,
        part=table.part.value,
        metric=table.rule.metric.name,
        overall=table.rule.overall,
        skipped=table.rule.skipped,
        rule=str(table.rule),
        tracks={track.slug: track.title for track in table.tracks},
        rows=rows,
    )


def _profile(profile: Profile) -> TeamProfile:
    return cast(TeamProfile, asdict(profile))
