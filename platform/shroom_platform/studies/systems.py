"""Scored entries as analysis names them, and the datapoints that they were scored on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shroom_platform.access.permissions import Viewer
from shroom_platform.access.splits import SplitView
from shroom_platform.accounts.models import User
from shroom_platform.analysis.resamples import load_resamples
from shroom_platform.boards.ranking import Row
from shroom_platform.common.packing import unpack_json
from shroom_platform.datasets import store
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.submissions.models import Entry, Score
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.judging import Judged
from shroom_scoring.predictions.reading import Predictions
from shroom_scoring.uncertainty.resampling import Resampled

MOST_ANALYSED = 64
"""Of a longer board, tables over all its systems take the best ones."""


@dataclass(frozen=True)
class System:
    name: str
    score_id: int
    entry_id: int
    resampled: Resampled
    team_id: int | None
    """None for a baseline."""


def names_of(rows: Iterable[Row]) -> dict[int, str]:
    """By score, in the rows' order."""
    return {row.score_id: name_of(row.name, row.baseline_id, row.is_proxy) for row in rows}


def name_of(name: str, baseline_id: int | None, is_proxy: bool) -> str:
    if baseline_id is None:
        return name
    return f"{name} ({'proxy baseline' if is_proxy else 'baseline'})"


def entry_name(entry: Entry) -> str:
    """Tells it from its team's other entries."""
    sent = entry.submission
    if sent.team is None:
        return name_of(sent.baseline.name, sent.baseline.pk, sent.baseline.is_proxy)
    return f"{sent.team}: {sent.system or sent.file_name} (no. {sent.pk})"


def load_systems(names: dict[int, str], most: int | None = MOST_ANALYSED) -> list[System]:
    """`names` is by score."""
    wanted = list(names)[:most]
    resampled = load_resamples(wanted)
    found = Score.objects.filter(pk__in=resampled).values_list(
        "pk", "entry", "entry__submission__team"
    )
    systems = {pk: System(names[pk], pk, entry, resampled[pk], team) for pk, entry, team in found}
    return [systems[pk] for pk in wanted if pk in systems]


@dataclass(frozen=True)
class Datapoints:
    """A labelled version of a split. Whoever makes one has checked that its gold may be seen."""

    split: Split
    version: SplitVersion

    @cached_property
    def keys(self) -> list[str]:
        return list(store.gold_of(self.version))

    @cached_property
    def gold(self) -> list[Fields]:
        return list(store.gold_of(self.version).values())

    @cached_property
    def inputs(self) -> list[Fields]:
        """Only the fields that the track shows."""
        kind, aware = self.split.kind, self.split.track.is_model_aware
        items = store.inputs_of_version(self.version, kind).items
        return [kind.public_inputs(item.inputs, model_aware=aware) for item in items]

    def predictions(self, system: System) -> list[Any]:
        by_key = stored_predictions(system)
        return [by_key[key] for key in self.keys]

    def judge(self, predictions: Sequence[Any]) -> Judged:
        return self.split.kind.judge(self.gold, predictions)

    def present(self, position: int, prediction: Any = None) -> Fields:
        shown = self.split.kind.present(self.inputs[position], self.gold[position], prediction)
        return {"number": position + 1, **shown}


def stored_predictions(system: System) -> Predictions:
    packed = Entry.objects.values_list("packed", flat=True).get(pk=system.entry_id)
    predictions: Predictions = unpack_json(packed)
    return predictions


def datapoints_for(viewer: Viewer, split: Split, version: SplitVersion) -> Datapoints | None:
    """The one way in to slices, curves and results by datapoint, all of which reveal gold."""
    view = SplitView.for_viewer(viewer, split)
    if not (isinstance(viewer, User) and view.shows_gold and version.has_gold):
        return None
    view.note_reading(viewer)
    return Datapoints(split, version)
