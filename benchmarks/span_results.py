"""A fitted baseline's scores on Mu-SHROOM: for each language, and their mean with its interval."""

from pathlib import Path

import numpy as np

from benchmarks.models import parser_for
from benchmarks.shroom_results import scored
from shroom_scoring.kinds.spans.labels import HARD, SOFT
from shroom_scoring.uncertainty.resamples import Resampled, interval, resample
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.offline import read_fit
from shroom_worker.runs.outcomes import ScoredSplit, finish


def evaluated(name: str, test: ScoredSplit, fit: list[ScoredSplit]) -> Resampled:
    predictions = []
    for row in finish(detector_named(name), test, fit, False).rows:
        soft = [[span["start"], span["end"], span["prob"]] for span in row.get(SOFT, [])]
        predictions.append({HARD: row[HARD], SOFT: soft})
    gold = [item.gold or {} for item in test.dataset.items]
    return resample(test.dataset.kind.metrics, gold, predictions, test.dataset.content_hash)


def show(name: str, results: list[Resampled]) -> None:
    """Print each metric's mean over the results, with its 95% interval."""
    figures = []
    for metric in ("iou", "cor"):
        mean = np.mean([each.metrics[metric] or 0.0 for each in results])
        draws = np.mean([each.values[metric] for each in results], axis=0)
        low, high = interval(draws) or (np.nan, np.nan)
        figures.append(f"{metric} {mean:.3f} ({low:.3f} to {high:.3f})")
    print(f"{name:<40}{'  '.join(figures)}", flush=True)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path, help="has the labelled val and test files")
    parser.add_argument("--baseline", default="span-features")
    arguments = parser.parse_args()
    name, machine = arguments.baseline, Machine(arguments.device, arguments.precision)

    def splits(pattern: str) -> list[ScoredSplit]:
        labelled = read_fit(sorted(arguments.folder.glob(pattern)))
        return [scored([name], split, "", machine) for split in labelled]

    fit, results = splits("*-val*.jsonl"), []
    for test in splits("*-tst*.jsonl"):
        results.append(evaluated(name, test, fit))
        show(test.name, results[-1:])
    show(f"Mean of {len(results)} languages", results)


if __name__ == "__main__":
    main()
