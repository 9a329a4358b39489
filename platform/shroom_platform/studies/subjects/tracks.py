"""Two tracks compared on the datapoints that they share."""

from collections.abc import Sequence

from shroom_platform.access.gold import gold_for
from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import System
from shroom_platform.boards.view import BoardView
from shroom_platform.common.exhibits import Content, Exhibit, PValue
from shroom_platform.datasets import store
from shroom_platform.studies.subjects.significance import as_estimate
from shroom_platform.studies.systems import best_systems, stored_predictions
from shroom_scoring.analysis.overlap import shared_keys
from shroom_scoring.analysis.slices import MIN_SLICE_SIZE
from shroom_scoring.uncertainty.paired import difference
from shroom_scoring.uncertainty.resampling import Resampled, resample


def compare_tracks(
    viewer: Viewer, first: BoardView, others: Sequence[BoardView]
) -> tuple[list[Exhibit], list[str]]:
    """Return a table for each other board that can be compared, and notes on why the rest can't."""
    kind, track = first.board.split.kind, first.board.track
    exhibits, notes, disjoint = [], [], []
    for other in others:
        shared = shared_keys(*(store.inputs_of_version(v.version, kind) for v in (first, other)))
        both = f"{track} and {other.board.track} share {len(shared):,} of their datapoints"
        if not shared:
            disjoint.append(str(other.board.track))
        elif len(shared) < MIN_SLICE_SIZE:
            notes.append(f"{both}, which is too few to compare them on.")
        elif (exhibit := _on_shared(viewer, first, other, shared)).rows:
            exhibits.append(exhibit)
        else:
            notes.append(f"{both}, but no system has a score on both.")
    if disjoint:
        notes.append(
            f"{track} shares no datapoints with {', '.join(disjoint)}: none has the same "
            "texts. Scores on different tracks are therefore of different data."
        )
    return exhibits, notes


def _on_shared(
    viewer: Viewer, first: BoardView, second: BoardView, shared: list[tuple[str, str]]
) -> Exhibit:
    """Compare each system's scores on two tracks, over the datapoints that both have."""

    golds = [gold_for(viewer, view.board.split, view.version) for view in (first, second)]

    def scored(system: System, side: int) -> Resampled:
        gold, predictions = golds[side], stored_predictions(system)
        keys = [pair[side] for pair in shared]
        seed = first.version.content_hash  # the same seed pairs the two sides' resamples
        return resample(kind.metrics, [gold[k] for k in keys], [predictions[k] for k in keys], seed)

    kind, metrics = first.board.split.kind, first.ranking
    theirs = {(s.team_id, s.name): s for s in best_systems(second, most=None)}
    rows: list[list[Content]] = []
    for system in best_systems(first):
        if counterpart := theirs.get((system.team_id, system.name)):
            sides = scored(system, 0), scored(counterpart, 1)
            for metric in metrics:
                found = difference(*sides, metric.name)
                scores = [metric.value_in(side.metrics) for side in sides]
                rows.append(
                    [system.name, metric.title, *scores, as_estimate(found), PValue(found.p_value)]
                )
    return Exhibit(
        f"tracks-{second.board.track}",
        f"{first.board.track} against {second.board.track}",
        f"On the {len(shared):,} datapoints whose texts are in both, each judged by its own "
        "track's gold. The difference is paired, with its 95% interval. No p-value is corrected.",
        ["System", "Metric", str(first.board.track), str(second.board.track), "Difference", "p"],
        rows,
        groups=1,
    )
