"""The speed of `nli`, the forward-pass heuristics and `mc-dsim`, beside plain loops."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import transformers

from benchmarks.models import accuracy_of, our_scores, parser_for, sample_of, warm_up
from benchmarks.plain_loops import Plain
from benchmarks.report import Report, timed
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.baselines import Example
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.outcomes import examples_of

Loops = dict[str, Callable[[Example], float]]


@dataclass
class Comparison:
    """Runs our detectors and the plain loops on the same data, and reports both."""

    report: Report
    machine: Machine
    fit: Dataset

    def run(self, loops: Loops, data: Dataset, model: str, target: float) -> list[tuple[Any, Any]]:
        """Time both ways, and return our scores and the plain ones for each detector."""
        names, examples = list(loops), examples_of(data)
        warm_up(names[0], data, model, self.machine)
        loops[names[0]](examples[0])
        fast, our_time = timed(lambda: our_scores(names, data, model, self.machine))
        slow, plain_time = timed(lambda: [list(map(loop, examples)) for loop in loops.values()])
        title = f"{' + '.join(names)}, {len(examples)} items"
        self.report.figure(f"{title}: ours", our_time, "s")
        self.report.figure(f"{title}: plain", plain_time, "s")
        self.report.at_least("  times as fast", plain_time / our_time, target)
        return list(zip(fast, slow, strict=True))

    def run_and_compare(self, loops: Loops, data: Dataset, model: str, target: float) -> None:
        """Time both ways, and check that their accuracies agree at a threshold fitted on `fit`."""
        scores = self.run(loops, data, model, target)
        fitted = our_scores(list(loops), self.fit, model, self.machine)
        for name, pair, known in zip(loops, scores, fitted, strict=True):
            first, second = (accuracy_of(name, data, each, self.fit, known) for each in pair)
            self.report.at_most(
                f"  {name}: accuracy {first:.4f}, plain {second:.4f}; moved by",
                abs(first - second),
                0.005,
            )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path, help="a labelled binary split")
    parser.add_argument("fit", type=Path, help="another, to fit thresholds on")
    parser.add_argument("--items", type=int, default=500, help="the size of the seeded sample")
    parser.add_argument("--checkpoint", default="google/flan-t5-base", help="a T5 model")
    arguments = parser.parse_args()
    machine, checkpoint = Machine(arguments.device, arguments.precision), arguments.checkpoint
    device = str(machine.hardware.device)
    report = Report(f"Baselines on {machine.hardware.name} in {machine.hardware.precision}")
    data = sample_of(arguments.data, arguments.items)
    comparison = Comparison(report, machine, sample_of(arguments.fit, arguments.items))

    model = detector_named("nli").models[0]
    plain = Plain(transformers.AutoModelForSequenceClassification, model, device)
    comparison.run_and_compare({"nli": plain.nli}, data, model, 6)

    plain = Plain(
        transformers.AutoModelForSeq2SeqLM, checkpoint, device, attn_implementation="eager"
    )
    loops: Loops = {
        "seq-logprob": plain.seq_logprob,
        "attn-ign-src": plain.attn_ign_src,
        "attn-to-eos": plain.attn_to_eos,
    }
    comparison.run_and_compare(loops, data, checkpoint, 6)

    plain = Plain(transformers.AutoModelForSeq2SeqLM, checkpoint, device)
    few = replace(data, items=data.items[: max(arguments.items // 40, 2)])
    [(fast, slow)] = comparison.run({"mc-dsim": plain.mc_dsim}, few, checkpoint, 4)
    report.figure("  mean score, ours (the random samples differ)", fmean(fast))
    report.figure("  mean score, plain", fmean(slow))
    report.end()


if __name__ == "__main__":
    main()
