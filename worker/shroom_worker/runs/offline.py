"""Running a baseline in this process, on files or on data in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.files import Tracker, untracked
from shroom_scoring.datasets.splits import read_splits
from shroom_scoring.files.sources import Source
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import listing, needing_extras, refusal
from shroom_scoring.tasks import Task, TaskSource, optional_task
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Machine, require_torch
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import (
    cut_into_chunks,
    group_by_forward_pass,
    needs_torch,
    score_chunk,
)
from shroom_worker.runs.outcomes import (
    Column,
    RunOutcome,
    ScoredSplit,
    examples_of,
    finish,
    gather_column,
)

NamedSplit = tuple[str, Dataset]


def read_target(source: Source, limit: int | None = None, task: Task | None = None) -> NamedSplit:
    """Read the one split in a source, without its gold, and keep its first `limit` items."""
    datasets = _read(source, task, with_gold=False)
    if len(datasets) > 1:
        text = f"It holds several splits: {listing(name for name, _ in datasets)}. Give one."
        raise refusal("which-split", text)
    name, dataset = datasets[0]
    return name, replace(dataset, items=dataset.items[:limit])


def read_inputs(sources: Sequence[Source], task: Task | None = None) -> list[NamedSplit]:
    """Read every split in the files, without its gold."""
    return [named for source in sources for named in _read(source, task, with_gold=False)]


def read_fit(sources: Sequence[Source], task: Task | None = None) -> list[NamedSplit]:
    """Read the splits to fit on, and refuse any that has no labels."""
    datasets = [named for source in sources for named in _read(source, task, with_gold=True)]
    for name, dataset in datasets:
        if not dataset.has_gold:
            raise refusal("no-gold", "It has no labels to fit on.", file=name)
    return datasets


def _read(source: Source, task: Task | None, *, with_gold: bool) -> list[NamedSplit]:
    splits = read_splits(source, task, with_gold=with_gold, by_track=False)
    return [(each.name, each.dataset) for each in splits]


@needing_extras("This baseline")
def run_baseline(
    detector: Detector,
    target: NamedSplit,
    fit: Sequence[NamedSplit],
    choices: RunChoices,
    machine: Machine,
    members: Sequence[Detector] = (),
    tracker: Tracker = untracked,
) -> RunOutcome:
    """Score the target and the splits to fit on, and return the target's predictions."""
    scorers = list(members) if detector.members else [detector]
    if detector.members and any(each.needs is Needs.CHECKPOINT for each in scorers):
        # The chosen model is for the members that need a checkpoint. The others keep their own.
        tasks = {each.task for _, dataset in (target, *fit) for each in examples_of(dataset)}
        choices = replace(choices, model="", checkpoints=dict.fromkeys(tasks, choices.model))
    _check_run(detector, scorers, [target, *fit], choices)
    # A split that is both scored and fitted on is run once.
    done: list[tuple[Dataset, list[Column]]] = []

    def part(name: str, dataset: Dataset) -> ScoredSplit:
        for other, columns in done:
            if examples_of(other) == examples_of(dataset):
                return ScoredSplit(name, dataset, columns)
        columns = score_split(scorers, (name, dataset), choices, machine, tracker, cached=True)
        done.append((dataset, columns))
        return ScoredSplit(name, dataset, columns)

    return finish(detector, part(*target), [part(*named) for named in fit], choices.per_task)


def score_split(
    detectors: Sequence[Detector],
    split: NamedSplit,
    choices: RunChoices,
    machine: Machine,
    tracker: Tracker = untracked,
    *,
    cached: bool = False,
) -> list[Column]:
    """Score a split chunk by chunk, and return a column for each detector."""
    name, dataset = split
    examples = examples_of(dataset)
    columns = []
    for group in group_by_forward_pass(detectors):
        chunks = cut_into_chunks(group, examples, choices)
        description = f"{', '.join(detector.name for detector in group)} on {name}"
        results = []
        for positions in tracker(chunks, len(chunks), description):
            chunk = [examples[position] for position in positions]
            results.append((positions, score_chunk(group, chunk, choices, machine, cached=cached)))
        columns += [gather_column(detector, examples, results, choices) for detector in group]
    return columns


def _check_run(
    detector: Detector,
    scorers: Sequence[Detector],
    splits: Sequence[NamedSplit],
    choices: RunChoices,
) -> None:
    """Refuse a run that would fail later, before any time is spent on it."""
    kind = splits[0][1].kind
    if detector.needs_fit and len(splits) == 1:
        raise refusal(
            "no-fit", f"{detector.name} needs a labelled split to fit on.", options=("fit",)
        )
    if len(splits) > 1 and not detector.is_fitted_for(kind):
        raise refusal(
            "no-fit", f"{detector.name} isn't fitted on {kind.name} data. Leave out --fit."
        )
    if unknown := choices.options.keys() - {
        name for each in scorers for name in choices.options_for(each)
    }:
        raise refusal("bad-option", f"{detector.name} has no option {listing(sorted(unknown))}.")
    if choices.model and all(each.needs is Needs.TEXTS for each in scorers):
        raise refusal("bad-option", f"{detector.name} uses no model. Leave out --model.")
    for each in (detector, *scorers):
        if each is not detector and each.needs_fit and not each.is_constant:
            text = f"{each.name} can't be a member of an ensemble, as it is fitted itself."
            raise refusal("bad-option", text)
        if needs_torch(each, choices.replacements.get(choices.model, choices.model)):
            require_torch()
        for name, dataset in splits:
            if dataset.kind != kind or not each.suits(kind):
                text = (
                    f"{each.name} is for {' or '.join(each.kinds)} data, not {dataset.kind.name}."
                )
                raise refusal("wrong-kind", text, file=name)
            cut_into_chunks([each], examples_of(dataset), choices)  # refuses a missing checkpoint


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
