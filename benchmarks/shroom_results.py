"""The baselines' scores on the SHROOM 2024 test sets, fitted on val. Each model runs once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.models import parser_for, sampled
from shroom_fixtures.outputs import SHARE, WORDS
from shroom_scoring.cli.output import progress_bar
from shroom_scoring.datasets.splits import merge
from shroom_scoring.numbers import format_metric
from shroom_scoring.problems import Findings
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.offline import NamedSplit, read_fit, read_target, score_split
from shroom_worker.runs.outcomes import ScoredSplit, finish

FILES = {
    "model-agnostic": ("test.model-agnostic.json", "val.model-agnostic.json"),
    "model-aware": ("test.model-aware.json", "val.model-aware.v2.json"),
}
FORWARD_PASS = ("seq-logprob", "attn-ign-src", "attn-to-eos", "bart-gbp")


def scored(names: Sequence[str], split: NamedSplit, model: str, machine: Machine) -> ScoredSplit:
    detectors = [detector_named(name) for name in names]
    choices = RunChoices(model=model)
    columns = score_split(detectors, split, choices, machine, progress_bar, cached=True)
    return ScoredSplit(*split, columns)


def with_columns(names: Sequence[str], part: ScoredSplit) -> ScoredSplit:
    return replace(part, columns=[c for c in part.columns if c.detector.name in names])


def show(name: str, track: str, test: ScoredSplit, fit: Sequence[ScoredSplit]) -> None:
    """Print a baseline's metrics on a test set, with its signature and fallbacks."""
    detector = detector_named(name)
    names = detector.members or [name]
    outcome = finish(
        detector, with_columns(names, test), [with_columns(names, part) for part in fit], False
    )
    predictions = [{"label": (row["label"] == WORDS[True], row[SHARE])} for row in outcome.rows]
    gold = [item.gold or {} for item in test.dataset.items]
    metrics = test.dataset.kind.metrics.evaluate(gold, predictions, Findings())
    figures = " / ".join(map(format_metric, metrics.values()))
    print(f"{name:<13}{track:<16}{len(gold):>6,}  {figures}  {outcome.signature}", flush=True)
    for text, count in outcome.fallbacks.items():
        print(f"    {text}: {count}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path, help="has the labelled val and test files")
    parser.add_argument("aware_inputs", type=Path, help="the corrected model-aware test inputs")
    parser.add_argument("--checkpoint", default="", help="a proxy for the datapoints' own")
    parser.add_argument("--mc-dsim-items", type=int, default=50, help="of test, and of val")
    arguments = parser.parse_args()
    machine = Machine(arguments.device, arguments.precision)
    splits = {
        track: read_fit([arguments.folder / f for f in files]) for track, files in FILES.items()
    }
    name, labelled = splits["model-aware"][0]
    splits["model-aware"][0] = (
        name,
        merge(labelled, read_target(arguments.aware_inputs)[1], Findings()),
    )

    names = ("majority", *detector_named("ensemble").members)
    parts = {track: [scored(names, s, "", machine) for s in both] for track, both in splits.items()}
    for track, (test, val) in parts.items():
        for name in names:
            show(name, track, test, [val])
        show("ensemble", track, test, [val for _, val in parts.values()])

    test, val = (
        scored(FORWARD_PASS, s, arguments.checkpoint, machine) for s in splits["model-aware"]
    )
    for name in FORWARD_PASS:
        show(name, "model-aware", test, [val])
    samples = [
        (name, sampled(data, arguments.mc_dsim_items)) for name, data in splits["model-aware"]
    ]
    test, val = (scored(["mc-dsim"], s, arguments.checkpoint, machine) for s in samples)
    show("mc-dsim", "model-aware", test, [val])


if __name__ == "__main__":
    main()
