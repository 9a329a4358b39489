"""What the report says, apart from how it is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from shroom_platform.boards.view import BoardView, whole_board
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.datasets.models import Split
from shroom_platform.studies.exhibits import Exhibit
from shroom_platform.studies.subjects import dataset, diagnosis, results
from shroom_platform.studies.subjects.pilot import baselines_to_study, pilot
from shroom_platform.studies.subjects.progress import progress
from shroom_platform.studies.subjects.significance import pair_list
from shroom_platform.studies.subjects.tracks import compare_tracks
from shroom_platform.studies.systems import MOST_ANALYSED, Datapoints, load_systems, names_of
from shroom_scoring.problems import refusal
from shroom_scoring.uncertainty.paired import all_pairs
from shroom_scoring.uncertainty.resampling import RESAMPLES

SLICED_SYSTEMS = 4
METHOD = (
    f"Intervals are the middle 95% of {RESAMPLES:,} resamples of the datapoints, and all systems "
    "on a split get the same resamples. They show how a score would vary on other datapoints of "
    "the same sort, and not how it would with other annotators or another training run."
)


@dataclass(frozen=True)
class Part:
    """A subsection of the report, usually about one board or split."""

    title: str
    exhibits: Sequence[Exhibit]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part] = field(default_factory=list)
    if_empty: str = "No system has a score yet."


def sections_of(competition: Competition) -> list[Section]:
    """Compute all the report's exhibits, arranged in sections."""
    splits = list(Split.objects.of(competition))
    if not splits:
        raise refusal("no-data", "There is nothing to report yet. Import a split first.")
    boards = sorted(boards_of(competition), key=lambda board: board.phase.pk)
    views = [whole_board(board) for board in boards]
    scored = [view for view in views if view.rows]
    overall = [Part("", [results.participation(views)])] if views else []
    return [
        Section("Dataset", [Part("", [dataset.splits_table(splits)]), *_agreement(splits)]),
        Section("Participation", [*overall, *_progress(scored)], "There is no phase yet."),
        Section("Results", [_results(view, scored) for view in scored]),
        Section("Baselines", list(_baselines(scored)), "No baseline has a score yet."),
        Section("Significance", list(_pairs(scored)), "No board has two systems yet."),
    ]


def _board_part(view: BoardView, exhibits: Sequence[Exhibit], notes: Sequence[str] = ()) -> Part:
    phase, track = view.board.phase, view.board.track
    return _named_part(f"{phase}_{track}", f"{phase}, {track}", exhibits, notes)


def _named_part(
    stem: str, title: str, exhibits: Sequence[Exhibit], notes: Sequence[str] = ()
) -> Part:
    """Return a part whose exhibits name their board or split, as each may be printed alone."""
    named = [replace(e, name=f"{stem}_{e.name}", title=f"{e.title} ({title})") for e in exhibits]
    return Part(title, named, notes)


def _agreement(splits: Sequence[Split]) -> Iterator[Part]:
    for split in splits:
        if not split.version.has_gold:
            continue
        if table := dataset.agreement_table(Datapoints(split, split.version)):
            stem, title = f"{split.slug}_{split.track}", f"{split.slug}, {split.track}"
            yield _named_part(stem, title, [table])


def _progress(views: Sequence[BoardView]) -> Iterator[Part]:
    return (_board_part(view, found) for view in views if (found := progress(view.board)))


def _results(view: BoardView, views: Sequence[BoardView]) -> Part:
    """Return a board's results, its best systems by slice, and comparisons with later tracks."""
    best = load_systems(names_of(view.rows), SLICED_SYSTEMS)
    slices = diagnosis.slices_of_all(Datapoints(view.board.split, view.version), best)
    later = [v for v in views[views.index(view) + 1 :] if v.board.phase == view.board.phase]
    tracks, notes = compare_tracks(view, later)
    return _board_part(view, [*results.results(view), slices, *tracks], notes)


def _baselines(views: Sequence[BoardView]) -> Iterator[Part]:
    for view in views:
        if found := results.baselines(view):
            table, methods = found
            split, exhibits = view.board.split, [table]
            if split.kind.has_pilot_study:
                systems = load_systems(baselines_to_study(view.rows))
                exhibits += pilot(Datapoints(split, view.version), systems)
            yield _board_part(view, exhibits, methods)


def _pairs(views: Sequence[BoardView]) -> Iterator[Part]:
    for view in views:
        if len(systems := load_systems(names_of(view.rows))) > 1:
            resampled = [system.resampled for system in systems]
            tables = [pair_list(systems, all_pairs(resampled, m.name), m) for m in view.ranking]
            is_cut_short = len(view.rows) > len(systems)
            notes = [f"These are the best {MOST_ANALYSED} systems."] if is_cut_short else []
            yield _board_part(view, tables, notes)
