"""Reading the splits in whatever a caller hands over, divided by track as a site would."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.loading import load_datasets
from shroom_scoring.datasets.locating import divide, locate
from shroom_scoring.datasets.merging import merge
from shroom_scoring.files.sources import Source, read_source
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings, listing, refusal
from shroom_scoring.tasks import Task


@dataclass(frozen=True)
class Split:
    name: str
    """Its file's name, followed by its track if the file has several."""
    split: str
    track: str
    """This and `split` are empty where neither a column nor the file's name gives them."""
    dataset: Dataset

    @property
    def title(self) -> str:
        """What to call it beside the other tracks."""
        return self.track or self.name


def read_splits(
    source: Source,
    task: Task | None,
    limits: Limits | None = None,
    *,
    with_gold: bool = True,
    by_track: bool = True,
) -> list[Split]:
    """Return the datasets in a source, or raise `Refused` with all its faults.

    With `by_track`, a file that has several tracks gives a dataset for each.
    """
    file, findings = read_source(source, "data"), Findings()  # warnings are for the data's maker
    limits = limits or Limits.from_environment()
    datasets = load_datasets(
        file.content, file.name, limits, findings, with_gold=with_gold, task=task
    )
    findings.refuse_if_faulty()
    if by_track:
        datasets = [track for name, dataset in datasets for track in _tracks_of(name, dataset)]
    splits = [_located(name, dataset) for name, dataset in datasets]
    splits = _join_labels_to_inputs(splits, findings)
    findings.refuse_if_faulty()
    return splits


def _tracks_of(name: str, dataset: Dataset) -> list[tuple[str, Dataset]]:
    tracks = divide(dataset, "track")
    if len(tracks) == 1:
        return [(name, dataset)]
    return [(f"{name}/{track}", part) for (track,), part in tracks.items()]


def _located(name: str, dataset: Dataset) -> Split:
    places = locate(name, dataset)
    split = _only({place.split for place in places})
    return Split(name, split, _only({place.track for place in places}), dataset)


def _only(names: set[str | None]) -> str:
    """Return the one name in a set, or "" if it has none or several."""
    return (names.pop() or "") if len(names) == 1 else ""


def _join_labels_to_inputs(splits: list[Split], findings: Findings) -> list[Split]:
    """Merge each file that has no texts into the file that has the texts of the same split."""
    joined = [each for each in splits if each.dataset.has_texts]
    places = [(each.split, each.track) for each in joined]
    for labels in (each for each in splits if not each.dataset.has_texts):
        if labels.split and places.count((labels.split, labels.track)) == 1:
            at = places.index((labels.split, labels.track))
            whole = merge(joined[at].dataset, labels.dataset, findings.about(labels.name))
            joined[at] = replace(joined[at], dataset=whole)
        else:
            joined.append(labels)
    return joined


def with_each_split(splits: Sequence[Split]) -> list[Split]:
    """Divide any file that has several splits in a column."""
    divided = []
    for whole in splits:
        parts = divide(whole.dataset, "split")
        if len(parts) == 1:
            divided.append(whole)
        else:
            divided += [Split(f"{whole.name}/{s}", s, whole.track, p) for (s,), p in parts.items()]
    return divided


def pick_splits(splits: Sequence[Split], split: str = "", track: str = "") -> list[Split]:
    """Return the tracks of one split. A name may be left empty where there is no choice."""
    offered = with_each_split(splits) if split else splits
    found = [each for each in offered if split in ("", each.split) and track in ("", each.track)]
    if len({each.split for each in found}) != 1:
        names = listing(f"{each.split or each.name} / {each.track}" for each in offered)
        raise refusal("which-split", f"Name one of the splits that it holds: {names}.")
    return found
