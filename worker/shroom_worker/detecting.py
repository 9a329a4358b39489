"""Running a baseline on data in memory."""

from collections.abc import Mapping

from shroom_scoring.files.sources import Source
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.tasks import TaskSource, optional_task
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.offline import read_fit, read_target, run_baseline


def detect(
    name: str,
    data: Source,
    *,
    fit: Source | None = None,
    task: TaskSource | None = None,
    model: str = "",
    device: str = "auto",
    precision: str = "auto",
    options: Mapping[str, str] | None = None,
) -> list[Fields]:
    """Return a baseline's prediction for each datapoint, ready to be scored or uploaded.

    `fit` is labelled data to calibrate on. The gold of `data` is never read.
    """
    detector, own_task = detector_named(name), optional_task(task)
    return run_baseline(
        detector,
        read_target(data, task=own_task),
        read_fit([] if fit is None else [fit], own_task),
        RunChoices(model=model, options=dict(options or {})),
        Machine(device, precision),
        [detector_named(member) for member in detector.members],
    ).rows
