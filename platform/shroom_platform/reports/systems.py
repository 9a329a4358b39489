"""Scored entries as analyses name them, with their datapoints and a baseline's raw scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.conf import settings

from shroom_platform.access.gold import SplitView, datapoints_at, gold_for
from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import System, systems_on
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import last_edit
from shroom_platform.boards.ranks import Row, labelled
from shroom_platform.boards.view import BoardView
from shroom_platform.common.compression import unpack
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.common.stored_json import from_json, values_at
from shroom_platform.datasets import store
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.submissions.models import Entry
from shroom_scoring import Refused
from shroom_scoring.analysis.pilot import Method
from shroom_scoring.files.cells import to_number
from shroom_scoring.kinds.analysis import Analysis, Judged
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.metrics import Metric
from shroom_scoring.metrics.spearman import spearman
from shroom_scoring.predictions.files import Predictions, prediction_tables
from shroom_scoring.predictions.rows import match_rows
from shroom_scoring.predictions.targets import pair_files
from shroom_scoring.problems import Findings
from shroom_worker.detectors.registry import all_detectors

MOST_ANALYSED = 64
"""The most systems that a table over a whole board takes. They are the best ones."""
EFFORT_PER_DATAPOINT = 200


def names_of(rows: Iterable[Row]) -> dict[int, str]:
    """Return the name of each row's system by its score's id, in the rows' order."""
    return {
        row.score_id: labelled(row.name, is_baseline=row.team_id is None, is_proxy=row.is_proxy)
        for row in rows
    }


def entry_name(entry: Entry) -> str:
    """Return a name that tells an entry from its team's other entries."""
    submission = entry.submission
    if submission.team is None:
        baseline = submission.baseline
        return labelled(baseline.name, is_baseline=True, is_proxy=baseline.is_proxy)
    return f"{submission.team}: {submission.system or submission.file_name} (no. {submission.pk})"


def best_systems(view: BoardView, most: int | None = MOST_ANALYSED) -> list[System]:
    """Load the systems of the view's first rows."""
    return systems_on(view, names_of(view.rows[:most]))


@dataclass(frozen=True)
class Datapoints:
    """A labelled version of a split, as one viewer has it. Pages get it from `datapoints_for`."""

    viewer: Viewer
    split: Split
    version: SplitVersion
    criterion: str = ""
    """The one of several criteria that is studied."""

    @cached_property
    def analysis(self) -> Analysis:
        kind = self.split.kind
        return kind.analysis(next((c for c in kind.criteria if c.name == self.criterion), None))

    @property
    def ranking(self) -> Sequence[Metric]:
        """The metrics that rank its boards, of those that are about its criterion."""
        ranking = self.split.track.competition.ranking
        return [
            metric for metric in ranking if metric in self.analysis.metrics
        ] or self.analysis.metrics.ranking

    @property
    def facts(self) -> object:
        """All that a study of them follows from, apart from the systems."""
        track = self.split.track
        competition, ranking = track.competition, [metric.name for metric in self.ranking]
        rules = competition.task.as_toml(), ranking, track.is_model_aware, last_edit(competition)
        return self.version.pk, self.criterion, rules

    @property
    def effort(self) -> int:
        """The work of studying one system on these datapoints, in `study_jobs.QUICK`'s unit."""
        return store.characters_in(self.version) + EFFORT_PER_DATAPOINT * self.version.item_count

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out what has been loaded, so that a job passes the gate to gold for itself."""
        return Datapoints, (self.viewer, self.split, self.version, self.criterion)

    def by_criterion(self) -> list["Datapoints"]:
        """Return the same datapoints once for each criterion."""
        return [replace(self, criterion=name) for name in criterion_names(self.split)]

    def named(self, exhibit: Exhibit) -> Exhibit:
        """Put the criterion, if there are several, into an exhibit's name and title."""
        if not self.criterion:
            return exhibit
        title = f"{self.analysis.criterion.heading}: {exhibit.title}"
        return replace(exhibit, name=f"{self.criterion}_{exhibit.name}", title=title)

    @cached_property
    def gold_by_key(self) -> dict[str, Fields]:
        return gold_for(self.viewer, self.split, self.version)

    @cached_property
    def keys(self) -> list[str]:
        return list(self.gold_by_key)

    @cached_property
    def gold(self) -> list[Fields]:
        return list(self.gold_by_key.values())

    @cached_property
    def groups(self) -> list[str | None] | None:
        groups = store.groups_of(self.version, self.split.kind)
        return [groups[key] for key in self.keys] if groups else None

    @cached_property
    def inputs(self) -> list[Fields]:
        """Each datapoint's inputs, with only the fields that the track shows."""
        kind, aware = self.split.kind, self.split.track.is_model_aware
        items = store.inputs_of_version(self.version, kind).items
        return [kind.schema.public_inputs(item.inputs, model_aware=aware) for item in items]

    def predictions(self, system: System) -> list[Any]:
        """Return a system's predictions, in the order of the datapoints."""
        by_key = stored_predictions(system)
        return [by_key[key] for key in self.keys]

    def judge(self, predictions: Sequence[Any]) -> Judged:
        return self.analysis.judge(self.gold, predictions)

    def excerpts(self, positions: Sequence[int], system: System | None = None) -> list[Fields]:
        """Return some datapoints as a page shows them, perhaps with a system's predictions."""
        kind, aware = self.split.kind, self.split.track.is_model_aware
        items = datapoints_at(self.viewer, self.split, self.version, positions)
        keys = [item.key for item in items]
        predictions = values_at(_predictions_as_json(system), keys) if system and keys else {}
        found = []
        for position, item in zip(positions, items, strict=True):
            inputs = kind.schema.public_inputs(item.inputs, model_aware=aware)
            shown = kind.display.excerpt(inputs, item.gold, predictions.get(item.key))
            found.append({"number": position + 1, **shown})
        return found


def criterion_names(split: Split) -> list[str]:
    """Return the name of each criterion, or just "" if there is only one and it needs no name."""
    criteria = split.kind.criteria
    return [each.name for each in criteria] if len(criteria) > 1 else [""]


def stored_predictions(system: System) -> Predictions:
    predictions: Predictions = from_json(_predictions_as_json(system))
    return predictions


def _predictions_as_json(system: System) -> bytes:
    return unpack(Entry.objects.values_list("packed", flat=True).get(pk=system.entry_id))


def datapoints_for(
    viewer: Viewer, split: Split, version: SplitVersion, criterion: str = ""
) -> Datapoints | None:
    """Return a version's datapoints, or None if the viewer may not see their gold.

    Pages get them only from here, as slices, curves and results by datapoint all reveal gold.
    Reading hidden gold is logged.
    """
    view = SplitView.for_viewer(viewer, split)
    if not (isinstance(viewer, User) and view.shows_gold and version.has_gold):
        return None
    view.record_reading(viewer)
    return Datapoints(viewer, split, version, criterion)


RAW_FIELD = "score"


def method_of(baseline: System, datapoints: Datapoints) -> Method:
    """Return a baseline as a method of the pilot study, with its raw score on each datapoint.

    A file without raw scores is studied by its probabilities, and its name says so. For an uploaded
    baseline, its probabilities show whether high or low scores are suspicious.
    """
    entry = Entry.objects.select_related("submission__baseline").get(pk=baseline.entry_id)
    stored = entry.submission.baseline
    name = f"{stored.name} (proxy)" if stored.is_proxy else stored.name
    probabilities = datapoints.judge(datapoints.predictions(baseline)).probabilities
    by_key = _raw_scores(entry, datapoints)
    raw = np.array([by_key.get(key) for key in datapoints.keys], dtype=float)
    known = ~np.isnan(raw)
    if not known.any():
        return Method(f"{name} (probabilities)", probabilities, high_is_suspicious=True)
    if detector := all_detectors().get(stored.name):
        return Method(name, raw, detector.suspicious == "high")
    return Method(name, raw, (spearman(raw[known], probabilities[known]) or 0) >= 0)


def _raw_scores(entry: Entry, datapoints: Datapoints) -> dict[str, float | None]:
    """Read the raw scores in an entry's file, by datapoint key. Empty if it has none."""
    submission, kind, findings = entry.submission, datapoints.split.kind, Findings()
    dataset = store.inputs_of_version(entry.checked_against, kind)
    content, name = unpack(submission.upload.packed), submission.file_name
    try:
        tables = prediction_tables(content, name, kind, FieldChoice(), settings.LIMITS, findings)
        if not (tables := [table for table in tables if table.find(RAW_FIELD)]):
            return {}
        [(table, _)] = pair_files(tables, [(f"{datapoints.split}.json", dataset)])
        scores = [to_number(cell) for cell in table.column(RAW_FIELD)]
        order = match_rows(table, scores, dataset, findings)
        findings.refuse_if_faulty()
    except Refused:  # this happens when one file holds several tracks
        return {}
    places = zip(dataset.items, order or (), strict=False)
    return {item.key: scores[row] for item, row in places if row is not None}
