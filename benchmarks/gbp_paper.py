"""Our figures beside Tables 1 to 4 of Marfurt and Henderson (2022)."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.keeping import kept_scores
from benchmarks.models import parser_for
from benchmarks.report import Report
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.words.labels import either_type
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import optional_task
from shroom_scoring.uncertainty.resamples import resample
from shroom_worker.cli.options import assignments
from shroom_worker.detectors.base import Needs
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.gbp import RawScores, to_probabilities
from shroom_worker.detectors.registry import detector_named
from shroom_worker.detectors.sentences import SentenceDetector
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.offline import read_fit
from shroom_worker.runs.outcomes import examples_of

FILES = {"FRANK": "frank_annotations.jsonl", "TLHD-CNNDM": "tlhd-cnndm_annotations.jsonl"}
METRICS = ("best_f1", "pr_auc", "roc_auc_strict")
# Each figure is given for FRANK, then for TLHD-CNNDM.
WITH_REFERENCE = "tagger+reference"
TABLE_1 = {
    "feqa": ((0.0245, 0.0062, 0.3327), (0.3156, 0.2031, 0.3899)),
    "dae": ((0.0419, 0.0157, 0.7164), (0.3167, 0.1988, 0.5803)),
    "tagger": ((0.1651, 0.0723, 0.8129), (0.3957, 0.3255, 0.7375)),
    WITH_REFERENCE: ((0.0682, 0.0232, 0.7017), (0.2672, 0.1714, 0.5521)),
    "lexical-1": ((0.1913, 0.0677, 0.8788), (0.3937, 0.2819, 0.6846)),
    "lexical-2": ((0.0854, 0.0335, 0.8058), (0.3535, 0.2166, 0.4802)),
    "lexical-3": ((0.0610, 0.0268, 0.7672), (0.3025, 0.1785, 0.2599)),
    "bart-gbp": ((0.2778, 0.1777, 0.8934), (0.3806, 0.3502, 0.7332)),
}
TABLE_2 = {
    "alpha": (0.0051, 0.1440),
    "align": (0.1993, 0.3260),
    "entropy": (0.0685, 0.3198),
    "align+entropy": (0.1777, 0.3502),
    "align+entropy+alpha": (0.0390, 0.1687),
}
TABLE_3 = {
    "feqa": (0.3860, 0.4615),
    "dae": (0.8070, 0.7793),
    "tagger": (1.0, 1.0),
    WITH_REFERENCE: (1.0, 1.0),
}
TABLE_4 = {
    "aligned": ((0.5088, 0.1154, 0.8387), (0.1906, 0.1129, 0.5686)),
    "unaligned": ((0.5263, 0.9615, 0.1613), (0.8127, 0.8871, 0.4510)),
    "both": ((1.0, 1.0, 1.0), (1.0, 1.0, 1.0)),
}


def metrics(dataset: Dataset, predictions: Sequence[Any]) -> dict[str, float]:
    gold = [item.gold or {} for item in dataset.items]
    return {
        k: v or 0 for k, v in dataset.kind.metrics.evaluate(gold, predictions, Findings()).items()
    }


def gbp_metrics(dataset: Dataset, raws: list[RawScores], scores: str) -> dict[str, float]:
    probabilities = to_probabilities(raws, scores.split("+"), online=False)
    return metrics(dataset, [{"word_probs": each} for each in probabilities])


def recall(dataset: Dataset, raws: list[RawScores], part: str, types: Sequence[str]) -> float:
    """Return the share of hallucinated words that have an aligned, an unaligned, or any token."""
    covered = []
    for item, raw in zip(dataset.items, raws, strict=True):
        # Each of these lists has None for the words that have no token of that part.
        values_by_part = {
            "aligned": raw["aligned_to"],
            "unaligned": raw["words"]["entropy"],
            "both": raw["words"]["align"],
        }
        for index, value in enumerate(values_by_part[part]):
            if item.gold and any(item.gold[name][index] for name in types):
                covered.append(value is not None)
    return sum(covered) / len(covered)


def random_pr_auc(dataset: Dataset) -> float:
    """Return the mean PR AUC of 100 seeded scorers that give each word a random number."""
    chance, sizes = np.random.default_rng(0), [len(each.words) for each in examples_of(dataset)]
    draws = ([{"word_probs": chance.random(size)} for size in sizes] for _ in range(100))
    return fmean(metrics(dataset, predictions)["pr_auc"] for predictions in draws)


@dataclass
class Comparison:
    """Reports our figures for one dataset beside that dataset's column of each table."""

    report: Report
    arguments: argparse.Namespace
    name: str
    dataset: Dataset

    @property
    def column(self) -> int:
        return list(FILES).index(self.name)

    def run(self, system: str) -> None:
        detector = detector_named(system.partition("+")[0])
        model = assignments(self.arguments.model).get(system, "")
        if system == WITH_REFERENCE and not any(each.target for each in examples_of(self.dataset)):
            self._not_run(system, "the file has no reference summaries")
            return
        if detector.needs is Needs.TRAINING and not model:
            self._not_run(system, f"give --model {system}=FOLDER")
            return
        # With all three of BART-GBP's scores, one pass is enough for every table.
        options = assignments(self.arguments.option) | {"scores": "align+entropy+alpha"}
        machine = Machine(self.arguments.device, self.arguments.precision)
        choices = RunChoices(model=model, options=options)
        raws = kept_scores(detector, self.dataset, choices, machine, self.arguments.keep)
        if isinstance(detector, SentenceDetector):
            self._rival(system, detector, raws)
        elif system == "bart-gbp":
            self._gbp(raws)
        else:
            self._table_1(system, metrics(self.dataset, raws), 0.0001)

    def _not_run(self, system: str, reason: str) -> None:
        published = ", ".join(f"{value:.4f}" for value in TABLE_1[system][self.column])
        print(f"  {self.name}, Table 1: {system} isn't run: {reason}. The paper has {published}.")

    def _table_1(self, system: str, ours: dict[str, Any], tolerance: float | None) -> None:
        for metric, value in zip(METRICS, TABLE_1[system][self.column], strict=True):
            title = f"{self.name}, Table 1: {system} {metric}"
            self.report.near(title, ours[metric], value, tolerance)

    def _rival(self, system: str, detector: SentenceDetector, raws: list[Any]) -> None:
        """Report a method on other weights than the paper's. Its only target is to beat chance."""
        pairs = zip(examples_of(self.dataset), raws, strict=True)
        words = [detector.word_probabilities(example, raw) for example, raw in pairs]
        rows = [{"word_probs": [value or 0.0 for value in each]} for each in words]
        gold = [item.gold or {} for item in self.dataset.items]
        scored = resample(self.dataset.kind.metrics, gold, rows, self.dataset.content_hash)
        self._table_1(system, scored.metrics, None)
        low, high = scored.intervals["pr_auc"] or (0, 1)
        self.report.figure("  pr_auc, top of its 95% interval", high)
        title = "  pr_auc, bottom of that, beside a random scorer's"
        self.report.at_least(title, low, round(random_pr_auc(self.dataset), 4))
        is_covered = np.array([value is not None for each in words for value in each])
        reach = is_covered[np.concatenate([either_type(each) for each in gold])].mean()
        title = f"{self.name}, Table 3: {system}, maximum recall"
        self.report.near(title, reach, TABLE_3[system][self.column], None)

    def _gbp(self, raws: list[RawScores]) -> None:
        name, dataset = self.name, self.dataset
        self._table_1("bart-gbp", gbp_metrics(dataset, raws, "align+entropy"), 0.01)
        for scores, areas in TABLE_2.items():
            area = gbp_metrics(dataset, raws, scores)["pr_auc"]
            self.report.near(f"{name}, Table 2: {scores} pr_auc", area, areas[self.column], None)
        subsets = {
            "all": ("extrinsic", "intrinsic"),
            "extrinsic": ("extrinsic",),
            "intrinsic": ("intrinsic",),
        }
        for part, recalls in TABLE_4.items():
            for (subset, types), value in zip(subsets.items(), recalls[self.column], strict=True):
                share = recall(dataset, raws, part, types)
                self.report.near(f"{name}, Table 4: {part}, recall of {subset}", share, value, None)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path, help=f"holds {' and '.join(FILES.values())}")
    parser.add_argument("--model", action="append", metavar="SYSTEM=MODEL", help="a trained folder")
    parser.add_argument("--option", action="append", metavar="NAME=VALUE", help="for feqa")
    parser.add_argument("--systems", nargs="+", choices=TABLE_1, default=list(TABLE_1))
    parser.add_argument("--datasets", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--task", help="a task file whose target is the reference summary")
    parser.add_argument("--keep", type=Path, help="a folder for raw scores, which a rerun reuses")
    arguments = parser.parse_args()
    hardware = Machine(arguments.device, arguments.precision).hardware
    report = Report(f"The BART-GBP paper's tables on {hardware.name} in {hardware.precision}")
    for name in arguments.datasets:
        [(_, dataset)] = read_fit([arguments.folder / FILES[name]], optional_task(arguments.task))
        for system in arguments.systems:
            Comparison(report, arguments, name, dataset).run(system)
    report.end()


if __name__ == "__main__":
    main()
