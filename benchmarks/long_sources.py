"""How `nli` does on documents, with each amount of evidence, and that short pairs are untouched."""

import json
import random
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy import stats

from benchmarks.models import parser_for
from benchmarks.report import Report
from shroom_scoring.cli.output import progress_bar
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.baselines import Example
from shroom_scoring.tasks import optional_task
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.evidence import EVIDENCE_OPTIONS, parts_of
from shroom_worker.detectors.registry import detector_named
from shroom_worker.models.claims import PREMISE_SENTENCES, is_document
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import cut_into_chunks, score_chunk
from shroom_worker.runs.offline import read_fit, read_inputs, read_target
from shroom_worker.runs.outcomes import examples_of

USUAL = str(PREMISE_SENTENCES)
QAGS_TASK = {
    "kind": "ratings",
    "fields": {"id": "doc_id", "source": "source", "output": "system_output"},
    "criteria": [
        {"name": "rating", "field": "scores.consistency", "range": [0, 1], "higher": "faithful"}
    ],
}
CORRELATIONS = {
    "Pearson's r": stats.pearsonr,
    "Spearman's ρ": stats.spearmanr,
    "Kendall's τ": stats.kendalltau,
}


def entailments(examples: Sequence[Example], evidence: str, machine: Machine) -> list[float]:
    detectors, choices = [detector_named("nli")], RunChoices(options={"evidence": evidence})
    chunks = cut_into_chunks(detectors, examples, choices)
    scores: dict[int, float] = {}
    for positions in progress_bar(chunks, len(chunks), f"evidence={evidence}"):
        chunk = [examples[position] for position in positions]
        result = score_chunk(detectors, chunk, choices, machine, cached=True)
        scores.update(zip(positions, result.scores["nli"], strict=True))
    return [scores[position] for position in range(len(examples))]


def show(name: str, scores: Sequence[float], gold: Sequence[float]) -> None:
    """Print each correlation with its 95% interval. Equally many items get the same resamples."""
    ours, theirs = np.array(scores), np.array(gold)
    resamples = np.random.default_rng(0).integers(len(gold), size=(1_000, len(gold)))
    figures = []
    for title, correlation in CORRELATIONS.items():
        values = [correlation(ours[each], theirs[each]).statistic for each in resamples]
        low, high = np.quantile(values, [0.025, 0.975])
        value = correlation(ours, theirs).statistic
        figures.append(f"{title} {value:.3f} ({low:.3f} to {high:.3f})")
    print(f"  {name:<16}{'  '.join(figures)}", flush=True)


def compare_on_xsum(path: Path, size: int, machine: Machine) -> None:
    """Correlate each choice with the share of faithful words, on summaries of documents."""
    data = read_fit([path])[0][1]
    items = list(compress(data.items, (is_document(each.source) for each in examples_of(data))))
    sample = Dataset(data.kind, random.Random(0).sample(items, min(size, len(items))))
    faithful = [1 - fmean(gold["extrinsic"]) for gold in sample.gold.values()]
    print(f"XSum, {len(faithful):,} summaries")
    for evidence in EVIDENCE_OPTIONS["evidence"]:
        show(f"evidence={evidence}", entailments(examples_of(sample), evidence, machine), faithful)


def score_qags(path: Path, unieval: Path, machine: Machine, report: Report) -> None:
    rows = json.loads(path.read_text())
    gold = [row["scores"]["consistency"] for row in rows]
    examples = examples_of(read_target(rows, task=optional_task(QAGS_TASK))[1])
    print(f"QAGS-CNNDM, {len(rows):,} summaries")
    rival = {row["doc_id"]: row for row in map(json.loads, unieval.read_text().splitlines())}
    show("UniEval", [rival[row["doc_id"]]["consistency"] for row in rows], gold)
    usual = entailments(examples, USUAL, machine)
    show(f"evidence={USUAL}", usual, gold)
    show("evidence=all", entailments(examples, "all", machine), gold)
    report.at_least("Pearson's r of nli", stats.pearsonr(usual, gold).statistic, 0.68)


def check_short_pairs(paths: Sequence[Path], report: Report) -> None:
    examples = [each for _, data in read_inputs(paths) for each in examples_of(data)]
    divided = sum(parts_of(each, {"evidence": USUAL}) != [each] for each in examples)
    report.at_most(f"Of {len(examples):,} short pairs, those not read whole", divided, 0)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--xsum", type=Path, help="XSum summaries that are labelled by word")
    parser.add_argument("--xsum-items", type=int, default=200)
    parser.add_argument("--qags", type=Path, nargs=2, metavar=("RATINGS", "UNIEVAL"))
    parser.add_argument("--short", type=Path, nargs="+", help="files of SHROOM 2024")
    arguments = parser.parse_args()
    machine, report = Machine(arguments.device, arguments.precision), Report("Long sources")
    if arguments.short:
        check_short_pairs(arguments.short, report)
    if arguments.xsum:
        compare_on_xsum(arguments.xsum, arguments.xsum_items, machine)
    if arguments.qags:
        ratings, unieval = arguments.qags
        score_qags(ratings, unieval, machine, report)
    report.end()


if __name__ == "__main__":
    main()
