"""The splits in figures, and how far their annotators agree."""

from collections.abc import Sequence

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import Viewer
from shroom_platform.boards.view import BoardView
from shroom_platform.common.exhibits import Content, Exhibit, or_dash
from shroom_platform.common.precision import NO_NUMBER
from shroom_platform.datasets.models import Split
from shroom_platform.reports.systems import Datapoints
from shroom_scoring.analysis.slices import MIN_SLICE_SIZE, slice_members
from shroom_scoring.annotation.agreement import agreement
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.analysis import AGREEMENT
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.kinds.datapoints import Datapoint
from shroom_scoring.numbers import format_range

_FIGURES = {
    "fleiss_kappa": "Fleiss' κ",
    "pairwise": "Agreeing pairs",
    "unanimous": "Unanimous",
    "with_majority": "With the gold",
}


def splits_table(viewer: Viewer, splits: Sequence[Split]) -> Exhibit:
    rows: list[list[Content]] = []
    for split in splits:
        version, track = split.version, str(split.track)
        figures: dict[str, list[Content]] = {split.slug: [NO_NUMBER] * 3}
        if version.has_gold:
            labelled = dataset_for(viewer, split)
            criteria = split.kind.criteria
            figures = {
                f"{split.slug}, {each.name}" if len(criteria) > 1 else split.slug: _about_gold(
                    labelled, each
                )
                for each in criteria
            }
        for name, gold in figures.items():
            rows.append([name, track, version.item_count, *gold, version.content_hash[:12]])
    return Exhibit(
        "splits",
        "The splits",
        f"Hallucinated is the share of {splits[0].kind.display.unit} that the gold marks, and "
        "votes are those on one datapoint. The hash names the current version.",
        ["Split", "Track", "Datapoints", "Hallucinated", "Votes", "Fleiss' κ", "Hash"],
        rows,
    )


def data_by_track(viewer: Viewer, splits: Sequence[Split], views: Sequence[BoardView]) -> Exhibit:
    """Tabulate the size of each track's splits, and the gold that its board was scored on."""
    names = list(dict.fromkeys(split.slug for split in splits))
    tracks = sorted({split.track for split in splits}, key=lambda track: track.slug)
    sizes = {(split.track, split.slug): split.version.item_count for split in splits}
    labelled = {view.board.track: view for view in views if view.version.has_gold}
    rows: list[list[Content]] = []
    for track in tracks:
        gold: list[Content] = [NO_NUMBER] * 3
        if view := labelled.get(track):
            gold = _about_gold(dataset_for(viewer, view.board.split, view.version))
        rows.append([track.title, *(sizes.get((track, name), NO_NUMBER) for name in names), *gold])
    if len(tracks) > 1:
        totals = [sum(sizes.get((track, name), 0) for track in tracks) for name in names]
        rows.append(["Total", *totals, None, None, None])
    caption = "Datapoints in each split."
    if labelled:
        caption += (
            f" For {views[0].board.split.slug}: the share of {splits[0].kind.display.unit} that "
            "the gold marks as hallucinated, the votes on a datapoint, and Fleiss' κ."
        )
        if len(splits[0].kind.criteria) > 1:
            caption += " Any criterion marks an output, and votes agree only if they do on all."
    headings = ["Track", *names, "Marked", "Votes", "κ"]
    return Exhibit("data", "Data and agreement", caption, headings, rows)


def _about_gold(dataset: Dataset, criterion: Criterion | None = None) -> list[Content]:
    """Return the share that is hallucinated, the range of votes on a datapoint, and Fleiss' κ."""
    scheme, size = dataset.kind.scheme(criterion), dataset.kind.size
    if scheme is None:
        return [NO_NUMBER] * 3
    marks = [scheme.gold_marks(item.gold, size(item.inputs)) for item in dataset.items if item.gold]
    flagged = sum(int((each & scheme.flagged_bits > 0).sum()) for each in marks)
    votes = [len(scheme.votes_in(gold)) for gold in dataset.gold.values()]
    return [
        flagged / max(sum(map(len, marks)), 1) if scheme.flagged_bits else NO_NUMBER,
        format_range((min(votes), max(votes))),
        or_dash(agreement(dataset, criterion)["fleiss_kappa"]),
    ]


def agreement_table(datapoints: Datapoints) -> Exhibit | None:
    """Tabulate the annotators' agreement by slice. None if no datapoint has two votes."""
    kind, analysis = datapoints.split.kind, datapoints.analysis
    items = list(map(Datapoint, datapoints.keys, datapoints.inputs, datapoints.gold))
    groups = {"All": {"All": list(range(len(items)))}}
    groups |= slice_members(analysis, datapoints.inputs, datapoints.gold)
    groups.pop(AGREEMENT, None)
    rows: list[list[Content]] = []
    for group, members in groups.items():
        for name, places in members.items():
            found = agreement(Dataset(kind, [items[place] for place in places]), analysis.criterion)
            if not rows and found["pairwise"] is None:
                return None
            figures = [
                found[figure] if len(places) >= MIN_SLICE_SIZE else None for figure in _FIGURES
            ]
            rows.append([group, name, len(places), *map(or_dash, figures)])
    return Exhibit(
        "agreement",
        "Annotator agreement",
        f"Over {kind.display.unit}: Fleiss' κ, then the shares of pairs of votes that agree, of "
        f"{kind.display.unit} on which all votes agree, and of votes that equal the gold.",
        ["By", "Slice", "Datapoints", *_FIGURES.values()],
        rows,
        groups=1,
    )
