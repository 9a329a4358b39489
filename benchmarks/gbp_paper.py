"""Our figures beside Tables 1, 2 and 4 of Marfurt and Henderson (2022)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.models import parser_for
from benchmarks.report import Report
from shroom_platform.cli.output import progress_bar
from shroom_scoring.kinds.datapoints import Dataset
from shroom_scoring.problems import Findings
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.gbp.words import RawScores, to_probabilities
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import cut_into_chunks, score_chunk
from shroom_worker.runs.finishing import examples_of
from shroom_worker.runs.offline import read_fit, score_split

FILES = {"FRANK": "frank_annotations.jsonl", "TLHD-CNNDM": "tlhd-cnndm_annotations.jsonl"}
METRICS = ("best_f1", "pr_auc", "roc_auc_strict")
# Each figure is given for FRANK, then for TLHD-CNNDM.
TABLE_1 = {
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
TABLE_4 = {
    "aligned": ((0.5088, 0.1154, 0.8387), (0.1906, 0.1129, 0.5686)),
    "unaligned": ((0.5263, 0.9615, 0.1613), (0.8127, 0.8871, 0.4510)),
    "both": ((1.0, 1.0, 1.0), (1.0, 1.0, 1.0)),
}


def raw_scores(name: str, dataset: Dataset, machine: Machine) -> list[RawScores]:
    """Return all three unscaled scores from one pass, which is enough for every table."""
    group, examples = [detector_named("bart-gbp")], examples_of(dataset)
    choices = RunChoices(options={"scores": "align+entropy+alpha"})
    chunks = cut_into_chunks(group, examples, choices)
    raws: dict[int, RawScores] = {}
    for positions in progress_bar(chunks, len(chunks), name):
        result = score_chunk(group, [examples[p] for p in positions], choices, machine)
        raws.update(zip(positions, result.scores["bart-gbp"], strict=True))
    return [raws[position] for position in range(len(examples))]


def metrics(dataset: Dataset, predictions: Sequence[Any]) -> dict[str, float]:
    gold = [item.gold or {} for item in dataset.items]
    return {k: v or 0 for k, v in dataset.kind.evaluate(gold, predictions, Findings()).items()}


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


def compare(
    report: Report, column: int, name: str, dataset: Dataset, raws: list[RawScores]
) -> None:
    """Report our figures for one dataset beside that dataset's column of each table."""
    for method, published in TABLE_1.items():
        if method == "bart-gbp":
            ours, tolerance = gbp_metrics(dataset, raws, "align+entropy"), 0.01
        else:
            [lexical] = score_split(
                [detector_named(method)], (name, dataset), RunChoices(), Machine()
            )
            ours, tolerance = metrics(dataset, lexical.scores), 0.0001
        for metric, value in zip(METRICS, published[column], strict=True):
            report.near(f"{name}, Table 1: {method} {metric}", ours[metric], value, tolerance)
    for scores, areas in TABLE_2.items():
        area = gbp_metrics(dataset, raws, scores)["pr_auc"]
        report.near(f"{name}, Table 2: {scores} pr_auc", area, areas[column], None)
    subsets = {
        "all": ("extrinsic", "intrinsic"),
        "extrinsic": ("extrinsic",),
        "intrinsic": ("intrinsic",),
    }
    for part, recalls in TABLE_4.items():
        for (subset, types), value in zip(subsets.items(), recalls[column], strict=True):
            share = recall(dataset, raws, part, types)
            report.near(f"{name}, Table 4: {part}, recall of {subset}", share, value, None)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path, help=f"holds {' and '.join(FILES.values())}")
    arguments = parser.parse_args()
    machine = Machine(arguments.device, arguments.precision)
    report = Report(f"BART-GBP on {machine.hardware.name} in {machine.hardware.precision}")
    for column, (name, file) in enumerate(FILES.items()):
        [(_, dataset)] = read_fit([arguments.folder / file])
        compare(report, column, name, dataset, raw_scores(name, dataset, machine))
    report.end()


if __name__ == "__main__":
    main()
