"""Reading and scoring on one's own machine, each beside the plainest code that does as much."""

import argparse
import compileall
import json
import math
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

from scipy.stats import spearmanr

import shroom_scoring
from benchmarks.report import Report, timed
from shroom_scoring.datasets.splits import read_splits
from shroom_scoring.files.sources import read_source
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.predictions.offline import check_predictions, score_track

ROUNDS = 15
ROOT = Path(__file__).parent.parent


def medians(*works: Callable[[], object]) -> list[float]:
    """Run the works in turn, so that they meet the same load, and return each one's median ms."""
    rounds = [[timed(work)[1] for work in works] for _ in range(ROUNDS)]
    return [1000 * median(times) for times in zip(*rounds, strict=True)]


def plain_span_scores(gold: list[Any], predicted: list[Any]) -> dict[str, float]:
    """Score Mu-SHROOM's rows with no checks and no intervals."""
    by_id, overlaps, correlations = {row["id"]: row for row in predicted}, [], []
    for row in gold:
        marked, shares = [], []
        hard = by_id[row["id"]]["hard_labels"]
        soft = [{"start": start, "end": end, "prob": 1.0} for start, end in hard]
        for side in (row, {"hard_labels": hard, "soft_labels": soft}):
            marked.append({at for start, end in side["hard_labels"] for at in range(start, end)})
            shares.append([0.0] * len(row["model_output_text"]))
            for span in side["soft_labels"]:
                for at in range(span["start"], span["end"]):
                    shares[-1][at] = span["prob"]
        union = marked[0] | marked[1]
        overlaps.append(len(marked[0] & marked[1]) / len(union) if union else 1.0)
        constant = [len(set(side)) == 1 for side in shares]
        correlations.append(all(constant) if any(constant) else spearmanr(*shares).statistic)
    return {"iou": fmean(overlaps), "cor": fmean(correlations)}


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def measure_reading(split: Path, report: Report) -> None:
    ours, plain = medians(lambda: read_splits(split, None), lambda: json.loads(split.read_text()))
    report.figure("reading the split", ours, "ms")
    report.at_most("  to json.load", ours / plain, 5)


def measure_spans(gold: Path, run: Path, report: Report) -> None:
    splits, rows = read_splits(gold, None), read_lines(gold)

    def score_upload() -> shroom_scoring.Result:
        return score_track(
            check_predictions(read_source(run, "predictions"), splits, FieldChoice()).answered[0]
        )[0]

    for name, value in plain_span_scores(rows, read_lines(run)).items():
        assert math.isclose(score_upload().metrics[name] or 0, value)
    ours, plain, whole, plain_whole = medians(
        score_upload,
        lambda: plain_span_scores(rows, read_lines(run)),
        lambda: shroom_scoring.score(run, gold),
        lambda: plain_span_scores(read_lines(gold), read_lines(run)),
    )
    report.figure("checking and scoring spans, with intervals", ours, "ms")
    report.at_most("  to a loop over spearmanr", ours / plain, 1)
    report.figure("the same, with reading and checking the gold", whole, "ms")
    report.at_most("  to that loop, with reading the gold", whole / plain_whole, 1)


def measure_cold_command(split: Path, run: Path, report: Report) -> None:
    for package in ("scoring", "worker", "platform"):  # as an install does
        compileall.compile_dir(ROOT / package, quiet=1)
    commands: list[list[Any]] = [
        [Path(sys.executable).with_name("shroom"), "score", run, "--gold", split],
        [sys.executable, ROOT / "benchmarks/plain_scorer.py", run, split],
    ]
    ours, plain = medians(*(partial(subprocess.check_output, each) for each in commands))
    report.figure("`shroom score`, cold", ours, "ms")
    report.at_most("  to a plain script with SciPy", ours / plain, 0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path, help="a labelled test set of SHROOM 2024")
    parser.add_argument("run", type=Path, help="predictions for it")
    parser.add_argument("spans", type=Path, help="a labelled test set of Mu-SHROOM")
    parser.add_argument("spans_run", type=Path, help="hard spans for it")
    chosen, report = parser.parse_args(), Report("Reading and scoring offline")
    measure_reading(chosen.split, report)
    measure_spans(chosen.spans, chosen.spans_run, report)
    measure_cold_command(chosen.split, chosen.run, report)
    report.end()


if __name__ == "__main__":
    main()
