"""The gate to scores. Every page, route, export and report gets them here, for a viewer.

A function here takes the viewer, or a `BoardView` that it has made for one. It returns plain
values, and never a `Score`, from which anything else could be reached.
"""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.audit.log import last_edit
from shroom_platform.baselines.models import Baseline
from shroom_platform.boards.models import OVERALL, Standing
from shroom_platform.boards.overall import OverallTable, overall_table
from shroom_platform.boards.ranks import ranking_metrics
from shroom_platform.boards.resamples import load_resamples
from shroom_platform.boards.snapshots import changes_since_publishing
from shroom_platform.boards.uncertainty import intervals_of
from shroom_platform.boards.view import BoardView, rankings_on, whole_board
from shroom_platform.common.precision import EXACT, Precision
from shroom_platform.competitions.models import Competition, Part, Phase
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.portions import Coverage
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_platform.teams.membership import team_of
from shroom_platform.teams.models import Team
from shroom_scoring import Problem
from shroom_scoring.metrics import ordered_values
from shroom_scoring.uncertainty.resamples import Interval, Metrics, Resampled

MOST_OWN_SCORES = 100


def precision_for(viewer: Viewer, phase: Phase, splits: Iterable[Split]) -> Precision:
    """Return the precision of a number that is worked out from the phase's scores on the splits.

    It is the phase's `decimals` for all but organizers, until the gold of every split is public.
    """
    if phase.decimals is None or all(split.gold_is_public for split in splits):
        return EXACT
    if permissions.can_organize(viewer, phase.competition):
        return EXACT
    return Precision(phase.decimals)


def parts_for(viewer: Viewer, phase: Phase) -> list[Part]:
    """Return the parts on which the viewer gets the phase's present scores, the main one first.

    Non-organizers get the private part once it is published, unless it decides another phase too.
    """
    if not phase.is_divided:
        return [Part.WHOLE]
    parts = [Part.PRIVATE, Part.PUBLIC] if phase.is_published else [Part.PUBLIC, Part.PRIVATE]
    if permissions.can_organize(viewer, phase.competition):
        return [*parts, Part.WHOLE]
    if phase.is_published and not any(
        other.split_slug == phase.split_slug and other.keeps_gold_back
        for other in phase.competition.phases.all()
    ):
        return parts
    return [Part.PUBLIC]


def view_board(
    viewer: Viewer, board: Board, metric: str = OVERALL, *, live: bool = False, part: str = ""
) -> BoardView:
    """Return the whole board if the viewer may see it, or else at most their team's own row.

    `metric` is one of `rankings_for`. With `live`, an organizer gets a published board as it stands
    now, in place of its snapshot, and with `part` they get it so on that part of the split. The
    scores have the precision that the viewer may see.
    """
    exact = _exact_view(viewer, board, metric, live=live, part=part)
    return exact.rounded(precision_for(viewer, board.phase, [board.split]))


def _exact_view(viewer: Viewer, board: Board, metric: str, *, live: bool, part: str) -> BoardView:
    phase, competition = board.phase, board.track.competition
    offered, organizes = parts_for(viewer, phase), _can_see_live(viewer, board)
    shown = Part(part) if organizes and part in offered else offered[0]
    if permissions.can_see_board(viewer, phase):
        is_live = organizes and (live or shown != offered[0])
        return whole_board(board, metric, live=is_live, part=shown)
    if permissions.can_see_own_scores(viewer, phase) and (team := team_of(viewer, competition)):
        whole = whole_board(board, metric, part=shown)
        rows = [row._replace(rank=None) for row in whole.rows if row.team_id == team.pk]
        return replace(whole, rows=rows, is_whole=False)
    metrics, ranking = list(competition.kind.metrics), ranking_metrics(competition, metric)
    version = board.split.version
    return BoardView(board, metric, metrics, ranking, version, [], shown, is_whole=False)


def view_overall(
    viewer: Viewer,
    boards: Sequence[Board],
    metric: str = OVERALL,
    *,
    live: bool = False,
    part: str = "",
) -> OverallTable:
    """Return the table of a phase's boards, made only of the rows that the viewer may see."""
    table = overall_table([_exact_view(viewer, b, metric, live=live, part=part) for b in boards])
    splits = {board.track: board.split for board in boards}
    return table.rounded(
        [precision_for(viewer, table.phase, [splits[track]]) for track in table.tracks],
        precision_for(viewer, table.phase, splits.values()),
    )


def view_baselines(viewer: Viewer, board: Board) -> BoardView:
    """Return the board with only its baselines, as they stand now even if it is published."""
    view = whole_board(board, live=True, part=parts_for(viewer, board.phase)[0])
    is_shown = permissions.can_see_board(viewer, board.phase)
    rows = [row for row in view.rows if row.baseline_id and is_shown]
    precision = precision_for(viewer, board.phase, [board.split])
    return replace(view, rows=rows, is_whole=False).rounded(precision)


def teams_on_boards(viewer: Viewer, competition: Competition) -> list[Team]:
    """Return the teams that have a row on a board which the viewer may see whole."""
    boards = [b for b in boards_of(competition) if permissions.can_see_board(viewer, b.phase)]
    shown = {row.team_id for board in boards for row in whole_board(board).rows}
    return [team for team in competition.teams.all() if team.pk in shown]


def rankings_for(viewer: Viewer, board: Board, *, live: bool = False) -> list[str]:
    """Return the rankings of the board that the viewer can ask `view_board` for."""
    return rankings_on(board, live=live and _can_see_live(viewer, board))


def _can_see_live(viewer: Viewer, board: Board) -> bool:
    return permissions.can_organize(viewer, board.track.competition)


def unpublished_changes(viewer: Viewer, phase: Phase) -> list[str]:
    """Tell an organizer, in sentences, what publishing the phase again would change."""
    organizes = permissions.can_organize(viewer, phase.competition)
    return changes_since_publishing(phase) if organizes else []


class BoardsState(NamedTuple):
    digest: str
    """A hash that changes whenever anything on the boards does, whether live or published."""
    rows: int
    """The teams' rows in all rankings together."""


def state_of_boards(viewer: Viewer, phase: Phase) -> BoardsState:
    """Sum up a phase's boards for an organizer, far more quickly than ranking them."""
    competition = phase.competition
    if not permissions.can_organize(viewer, competition):
        raise PermissionDenied
    standings = Standing.objects.filter(phase=phase)
    baselines = Baseline.objects.filter(submission__competition=competition)
    scores = Score.objects.filter(
        Q(pk__in=standings.values("score"))
        | Q(entry__in=phase.entries.filter(submission__team=None).values("pk"))
    )
    values = (Cast(name, TextField()) for name in ("metrics", "intervals", "other_parts"))
    counting = list(standings.order_by("pk").values_list("score", "metric", "team"))
    facts = [
        (phase.pk, phase.published_at, last_edit(competition), competition.task.as_toml()),
        list(Split.objects.of(competition).order_by("pk").values_list("current")),
        list(competition.teams.order_by("pk").values_list("pk", "name", "disqualified_for")),
        list(baselines.order_by("pk").values_list("pk", "name", "is_removed")),
        counting,
        list(scores.order_by("pk").values_list("pk", "entry__submission__system", *values)),
    ]
    return BoardsState(hashlib.sha256(repr(facts).encode()).hexdigest(), len(counting))


def entries_on(view: BoardView) -> dict[int, tuple[int, int]]:
    """Return the ids of the submission and of the entry behind each row, by its score's id."""
    scores = Score.objects.filter(pk__in=[row.score_id for row in view.rows])
    found = scores.values_list("pk", "entry__submission", "entry")
    return {pk: (submission, entry) for pk, submission, entry in found}


def score_id_on(view: BoardView, score_id: int) -> int | None:
    """Return the id of the score that this score's entry has on the view's version, if it has one.

    The two differ when official results are on another version than this score is.
    """
    scores = Score.objects.filter(entry__scores=score_id, version=view.version)
    return scores.values_list("pk", flat=True).first()


@dataclass(frozen=True)
class PartView:
    """An entry's score on one part of its split, with the precision that the viewer may see."""

    coverage: Coverage
    signature: str
    metrics: Metrics
    intervals: dict[str, Interval | None]
    warnings: list[dict[str, Any]]


@dataclass(frozen=True)
class ScoreView:
    """An entry's score, as one viewer may see it."""

    pk: int
    version: SplitVersion
    parts: list[PartView]
    """The score on each part that the viewer may see and that is scored, the main one first."""
    is_on_board: bool
    """Whether it is the score that its team is ranked by."""

    @property
    def main(self) -> PartView | None:
        return self.parts[0] if self.parts else None

    @property
    def signature(self) -> str:
        return self.main.signature if self.main else ""


def view_scores(viewer: Viewer, submission: Submission) -> dict[Entry, ScoreView | None]:
    """Return the submission's entries whose scores the viewer may see, each with its score.

    An entry has None while its split has no gold. A rival's scores are shown only on a board.
    """
    if submission.team_id is None:
        is_shown = permissions.can_see_board
    elif permissions.can_see_submission(viewer, submission):
        is_shown = permissions.can_see_own_scores
    else:
        return {}
    entries = [entry for entry in submission.all_entries() if is_shown(viewer, entry.phase)]
    return {entry: _score_view(viewer, entry) for entry in entries}


def _score_view(viewer: Viewer, entry: Entry) -> ScoreView | None:
    if (score := entry.current_score) is None:
        return None
    version = score.version if entry.is_outdated else entry.split.version
    stored = dict(score.other_parts or {})
    if score.metrics:
        stored[entry.phase.live_part] = {name: getattr(score, name) for name in Score.RESULTS}
    precision = precision_for(viewer, entry.phase, [entry.split])
    parts = {}
    for part in parts_for(viewer, entry.phase):
        if found := stored.get(part):
            metrics = precision.metrics(ordered_values(entry.split.kind.metrics, found["metrics"]))
            coverage = Coverage.of(part, found["item_count"], version)
            parts[coverage.part] = PartView(
                coverage,
                found["signature"],
                metrics,
                intervals_of(metrics, found["intervals"] or {}, precision),
                [*found["warnings"], *_why_undefined(entry.split, found["metrics"])],
            )
    standings = score.standings.all() if score.metrics is not None else ()
    is_on_board = any(standing.metric == OVERALL for standing in standings)
    return ScoreView(score.pk, version, list(parts.values()), is_on_board)


def _why_undefined(split: Split, values: Metrics) -> Iterable[dict[str, Any]]:
    """Yield a warning with the reason for each of the task's metrics that has no value."""
    for metric in split.kind.metrics:
        if metric.name not in values:
            reason = "it was added after this entry was scored"
        elif metric.missing and values[metric.name] is not None:
            reason = metric.missing
        else:
            continue
        text = f"{metric.title} is undefined, as {reason}."
        yield Problem(code="undefined", text=text, file=str(split)).as_dict()


def further_scores(viewer: Viewer, view: BoardView, wanted: Collection[int]) -> dict[int, Entry]:
    """Return the entries of the wanted scores that the viewer may see, then of their team's latest.

    The keys are the scores' ids. Only scores of the board's phase and version count, as no others
    can be compared with its rows, and only if the viewer gets them on its part.
    """
    board = view.board
    if view.part not in parts_for(viewer, board.phase):
        return {}
    scores = Score.objects.filter(
        entry__phase=board.phase, version=view.version, metrics__isnull=False
    )
    found = _own_among(viewer, scores.filter(pk__in=wanted))
    team = team_of(viewer, board.track.competition)
    if team and permissions.can_see_own_scores(viewer, board.phase):
        own = _with_entries(scores.filter(entry__submission__team=team))[:MOST_OWN_SCORES]
        found |= {score.pk: score.entry for score in own}
    return found


def _with_entries(scores: QuerySet[Score]) -> QuerySet[Score]:
    scores = scores.select_related("entry__submission__team", "entry__submission__baseline")
    return scores.defer("entry__packed").order_by("-pk")


def _own_among(viewer: Viewer, scores: QuerySet[Score]) -> dict[int, Entry]:
    """Return, by id, the entries of those scores that the viewer may see away from a board."""
    return {
        score.pk: score.entry
        for score in _with_entries(scores)
        if permissions.can_see_submission_or_baseline(viewer, score.entry.submission)
        and permissions.can_see_scores(viewer, score.entry)
    }


@dataclass(frozen=True)
class System:
    """A scored entry under the name that tables give it, with its resamples."""

    name: str
    score_id: int
    entry_id: int
    resampled: Resampled
    """Its exact values, which paired tests need. Round what they give with the view's precision."""
    team_id: int | None
    """The team that sent it, or None for a baseline."""


def systems_on(view: BoardView, names: dict[int, str]) -> list[System]:
    """Load the named systems that have a row in the view. `names` holds them by score id."""
    return _systems(names, names.keys() & {row.score_id for row in view.rows}, view.other_part)


def systems_for(
    viewer: Viewer, names: dict[int, str], beside: BoardView | None = None
) -> list[System]:
    """Load the named systems whose scores the viewer may see away from a board.

    They are on the part of the view that they go `beside`, or else on their phase's live part.
    """
    other = beside.other_part if beside else None
    found = _own_among(viewer, Score.objects.filter(pk__in=names))
    allowed = [pk for pk in found if not other or other in parts_for(viewer, found[pk].phase)]
    return _systems(names, allowed, other)


def _systems(names: dict[int, str], allowed: Iterable[int], other: Part | None) -> list[System]:
    """Load the allowed systems in the order of `names`, without those that have no resamples."""
    resampled = load_resamples(allowed, other)
    found = Score.objects.filter(pk__in=resampled).values_list(
        "pk", "entry", "entry__submission__team"
    )
    systems = {pk: System(names[pk], pk, entry, resampled[pk], team) for pk, entry, team in found}
    return [systems[pk] for pk in names if pk in systems]


class ScoredEntry(NamedTuple):
    submission_id: int
    team: str
    track: str
    received_at: datetime
    metrics: Metrics


def score_history(
    viewer: Viewer,
    competition: Competition,
    entries: QuerySet[Entry],
    version: SplitVersion | None = None,
) -> list[ScoredEntry]:
    """Give an organizer every score of these entries, or those on one version, by time of receipt.

    Anyone else gets none. Baselines are left out. The scores are on their phase's live part.
    """
    if not permissions.can_organize(viewer, competition):
        return []
    sent = entries.filter(submission__competition=competition, submission__team__isnull=False)
    scores = Score.objects.filter(entry__in=sent, metrics__isnull=False)
    if version:
        scores = scores.filter(version=version)
    received_at = "entry__submission__received_at"
    found = scores.order_by(received_at, "pk").values_list(
        *("entry__submission", "entry__submission__team__name", "entry__split__track__slug"),
        *(received_at, "metrics"),
    )
    return [ScoredEntry(*row) for row in found]


def counting_submissions(viewer: Viewer, competition: Competition) -> QuerySet[Submission]:
    """Give an organizer the submissions that teams are ranked by now. Anyone else gets none."""
    if not permissions.can_organize(viewer, competition):
        return Submission.objects.none()
    standings = Standing.objects.filter(
        phase__competition=competition, metric=OVERALL, team__disqualified_for=""
    )
    return Submission.objects.filter(pk__in=standings.values("score__entry__submission"))
