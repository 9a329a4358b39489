"""Keeping raw scores on disk, so that a long benchmark can be stopped and run again."""

import json
from pathlib import Path
from typing import Any

from shroom_scoring.cli.output import progress_bar
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.datapoints import text_digest
from shroom_worker.detectors.base import Detector
from shroom_worker.detectors.context import Machine
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import cut_into_chunks, score_chunk
from shroom_worker.runs.outcomes import examples_of


def kept_scores(
    detector: Detector, dataset: Dataset, choices: RunChoices, machine: Machine, keep: Path | None
) -> list[Any]:
    """Return a detector's raw scores, computing only the chunks that the folder `keep` lacks.

    A model is known by its name alone, so a retrained one needs a new folder.
    """
    examples = examples_of(dataset)
    settings = [detector.version, choices.model, choices.options_for(detector)]
    settings += [machine.hardware.name, machine.hardware.precision, dataset.content_hash]
    chunks = cut_into_chunks([detector], examples, choices)
    raws: dict[int, Any] = {}
    for positions in progress_bar(chunks, len(chunks), detector.name):
        file = keep and keep / f"{detector.name}-{text_digest([*settings, positions])}.json"
        if file and file.exists():
            scores = json.loads(file.read_text())
        else:
            chunk = [examples[position] for position in positions]
            scores = score_chunk([detector], chunk, choices, machine).scores[detector.name]
            if file:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(json.dumps(scores))
        raws.update(zip(positions, scores, strict=True))
    return [raws[position] for position in range(len(examples))]
