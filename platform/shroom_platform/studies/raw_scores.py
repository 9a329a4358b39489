"""A baseline's scores from before they were calibrated. Only its file still has them."""

import numpy as np
from django.conf import settings

from shroom_platform.access.scores import System
from shroom_platform.common.packing import unpack
from shroom_platform.datasets import store
from shroom_platform.studies.systems import Datapoints
from shroom_platform.submissions.models import Entry
from shroom_scoring import Refused
from shroom_scoring.analysis.pilot import Method
from shroom_scoring.files.cells import to_number
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.metrics.spearman import spearman
from shroom_scoring.predictions.matching import match_rows
from shroom_scoring.predictions.reading import prediction_tables
from shroom_scoring.predictions.routing import pair_files
from shroom_scoring.problems import Findings
from shroom_worker.detectors.registry import all_detectors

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
