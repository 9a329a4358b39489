"""What the report says, apart from how it is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import systems_on
from shroom_platform.boards.exports import overall_exhibit
from shroom_platform.boards.overall import overall_table
from shroom_platform.boards.snapshots import gold_label
from shroom_platform.boards.view import BoardView
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.organizing.roster import approaches_on
from shroom_platform.reports.analyses import campaign, datasets, errors, results, teams
from shroom_platform.reports.analyses.comparisons import compare_tracks, pair_list
from shroom_platform.reports.analyses.pilot import baselines_to_study, pilot
from shroom_platform.reports.analyses.progress import progress
from shroom_platform.reports.paper.scope import Scope, by_criterion
from shroom_platform.reports.systems import MOST_ANALYSED, Datapoints, best_systems
from shroom_scoring.datasets.files import Tracker
from shroom_scoring.uncertainty.paired import all_pairs
from shroom_scoring.uncertainty.resamples import RESAMPLES

SLICED_SYSTEMS = 4
METHOD = (
    f"Intervals are the middle 95% of {RESAMPLES:,} resamples of the datapoints, or of whole "
    "groups where the task has groups. All systems on a split get the same resamples. Intervals "
    "show how a score would vary on other datapoints of the same sort, and not how it would with "
    "other annotators or another training run."
)
_SECTIONS = ("Dataset", "Participation", "Results", "Baselines", "Significance")


@dataclass(frozen=True)
class Part:
    """A subsection of the appendix, usually about one board."""

    title: str
    exhibits: Sequence[Exhibit]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Contents:
    main: list[Exhibit]
    """The few exhibits that an overview paper prints."""
    appendix: dict[str, list[Part]]
    """The parts of each section that has any, by its title."""

    @property
    def exhibits(self) -> list[Exhibit]:
        parts = [part for section in self.appendix.values() for part in section]
        return [*self.main, *(exhibit for part in parts for exhibit in part.exhibits)]


def contents_of(scope: Scope, decimals: int, tracker: Tracker) -> Contents:
    """Compute all the report's exhibits."""

    def rounded(exhibits: Sequence[Exhibit]) -> list[Exhibit]:
        return [replace(exhibit, decimals=decimals) for exhibit in exhibits]

    appendix: dict[str, list[Part]] = {title: [] for title in _SECTIONS}
    for section, part in _appendix(scope, tracker):
        if part.exhibits or part.notes:
            appendix[section].append(replace(part, exhibits=rounded(part.exhibits)))
    filled = {title: parts for title, parts in appendix.items() if parts}
    return Contents(rounded(_main(scope)), filled)


def _main(scope: Scope) -> list[Exhibit]:
    """Return the main exhibits. One that would have nothing to show is left out."""
    views = scope.main
    data = _labelled([datasets.data_by_track(scope.viewer, scope.splits, views)], views)
    if not any(view.rows for view in views):
        return data
    table, ranked = overall_table(views), by_criterion(views)
    if not any(view.has_teams for view in views):
        return [*_labelled(_scores(views)[:1], views), *data]
    approaches, questions = approaches_on(views), list(table.phase.competition.questions.all())
    scores = _scores(views)
    by_approach = list(filter(None, [teams.by_approach(table, approaches, questions)]))
    for criterion, own in ranked.items():
        named = Datapoints(scope.viewer, own[0].board.split, own[0].version, criterion).named
        if own[0].ranking[0] == views[0].ranking[0]:  # the overall figures are of this criterion
            scores.append(named(_scores(own)[0]))
            continue
        scores += map(named, _scores(own))
        if found := teams.by_approach(overall_table(own), approaches, questions):
            by_approach.append(named(found))
    return [
        *_labelled(scores, views),
        *data,
        campaign.participation_by_track(views),
        teams.teams(table, approaches),
        *by_approach,
    ]


def _scores(views: Sequence[BoardView]) -> list[Exhibit]:
    """Return one ranking of a phase, followed by its scores by track if it has several tracks."""
    if len(views) == 1:
        return [replace(results.results(views[0])[0], name="overall")]
    table = overall_table(views)
    by_track = [campaign.best_by_track(table), campaign.scores_by_track(table)]
    return [overall_exhibit(table), *filter(None, by_track)]


def _labelled(exhibits: Sequence[Exhibit], views: Sequence[BoardView]) -> list[Exhibit]:
    """Add to the captions which gold they rest on, if it was corrected after publishing."""
    labels = dict.fromkeys(filter(None, (gold_label(view.board, view.version) for view in views)))
    return [replace(each, caption=" ".join([each.caption, *labels])) for each in exhibits]


def _appendix(scope: Scope, tracker: Tracker) -> Iterator[tuple[str, Part]]:
    """Yield each part of the appendix, with the title of its section."""
    viewer, views = scope.viewer, scope.views
    yield "Dataset", Part("", [datasets.splits_table(viewer, scope.splits)])
    if any(view.has_teams for view in views):
        links = filter(None, [teams.papers(overall_table(scope.main))])
        yield "Participation", Part("", [results.participation(views), *links])
    methods: list[str] = []
    for view in tracker(views, len(views), "Analysing the boards"):
        board = view.board
        live = replace(view, version=board.split.version)
        yield "Participation", _board_part(live, _progress(viewer, live))
        yield "Results", _results(viewer, view, views)
        if found := results.baselines(view):
            yield "Baselines", _board_part(view, [found[0], *_pilot(viewer, view)])
            methods += found[1]
        yield "Significance", _pairs(view)
    yield "Baselines", Part("Methods", [], list(dict.fromkeys(methods)))
    for view in {view.board.split: view for view in views}.values():
        split = view.board.split
        tables = [
            each.named(table)
            for each in Datapoints(viewer, split, view.version).by_criterion()
            if (table := datasets.agreement_table(each))
        ]
        yield "Dataset", _board_part(view, tables, under=split.slug)


def _board_part(
    view: BoardView, exhibits: Sequence[Exhibit], notes: Sequence[str] = (), under: str = ""
) -> Part:
    """Return a part whose exhibits name their phase and track, as each may be printed alone.

    `under` is a name to use in place of the phase's.
    """
    name, track = under or view.board.phase.slug, view.board.track
    title = f"{name}, {track.title}"
    named = [
        replace(each, name=f"{name}_{track}_{each.name}", title=f"{each.title} ({title})")
        for each in _labelled(exhibits, [view])
    ]
    return Part(title, named, notes)


def _progress(viewer: Viewer, view: BoardView) -> list[Exhibit]:
    """Return a board's activity, with the best score so far overall and on each other criterion."""
    exhibits, first = progress(viewer, view.board), view.board.track.competition.ranking[0]
    for each in Datapoints(viewer, view.board.split, view.version).by_criterion():
        if each.criterion and each.ranking[0] != first:
            exhibits += map(each.named, progress(viewer, view.board, each.ranking[0])[:-1])
    return exhibits


def _results(viewer: Viewer, view: BoardView, views: Sequence[BoardView]) -> Part:
    """Return a board's results, its best systems by slice, and comparisons with later tracks."""
    exhibits = results.results(view)
    ranked = by_criterion([view])
    for each in Datapoints(viewer, view.board.split, view.version).by_criterion():
        [own] = ranked.get(each.criterion, [view])
        if own is not view:
            exhibits.append(each.named(results.results(own)[0]))
        if best := best_systems(own, SLICED_SYSTEMS):
            exhibits.append(each.named(errors.slices_of_all(each, best)))
            judged = each.judge(each.predictions(best[0]))
            if judged.answers is not None and (compared := errors.against_gold(each, judged)):
                title = f"{compared.title} of {best[0].name}"
                exhibits.append(each.named(replace(compared, title=title)))
    later = [v for v in views[views.index(view) + 1 :] if v.board.phase == view.board.phase]
    comparisons, _ = compare_tracks(viewer, view, later)
    return _board_part(view, [*exhibits, *comparisons])


def _pilot(viewer: Viewer, view: BoardView) -> list[Exhibit]:
    split = view.board.split
    if not split.kind.analysis().has_pilot_study:
        return []
    return pilot(
        Datapoints(viewer, split, view.version), systems_on(view, baselines_to_study(view.rows))
    )


def _pairs(view: BoardView) -> Part:
    systems = best_systems(view)
    if len(systems) < 2:
        return _board_part(view, [])
    compared = dict.fromkeys(view.ranking, systems)
    for [own] in by_criterion([view]).values():
        compared[own.ranking[0]] = best_systems(own)
    tables = [
        pair_list(among, all_pairs([system.resampled for system in among], metric.name), metric)
        for metric, among in compared.items()
    ]
    is_cut_short = len(view.rows) > len(systems)
    notes = [f"These are the best {MOST_ANALYSED} systems."] if is_cut_short else []
    return _board_part(view, tables, notes)
