"""Upload to score on a task with two criteria and six metrics, against the same plain script.

The script still scores one criterion by two metrics, so the target is no easier than before.
"""

import json
import math
import random
import subprocess
import sys
from pathlib import Path
from statistics import median

from sklearn import metrics

from benchmarks.releases import new_site, options
from benchmarks.report import Report, timed
from benchmarks.synthetic import write_predictions, write_split
from benchmarks.upload_to_score import ITEMS, PLAIN, ROUNDS
from shroom_scoring.tasks import read_task
from tests.harness.site import scored, upload

CRITERIA = ("factual", "fluency")
TASK = {
    "kind": "binary",
    "metrics": ["macro_f1", "accuracy", "mcc", "roc_auc", "average_precision", "brier"],
    "fields": {"output": "text"},
    "criteria": [{"name": name} for name in CRITERIA],
}


def write_answers(path: Path, seed: int, *, is_gold: bool) -> list[dict[str, float]]:
    chance = random.Random(seed)
    rows: list[dict[str, float]] = [{"id": number} for number in range(ITEMS)]
    for row in rows:
        for name in CRITERIA:
            probability = chance.random()
            row[name] = int(probability > 0.5)
            if not is_gold:
                row[f"p({name})"] = probability
    texts = {"text": "An output"} if is_gold else {}
    path.write_text(json.dumps([{**row, **texts} for row in rows]))
    return rows


def measure(stack: str, report: Report) -> None:
    with new_site(stack) as site:
        task, gold_file, run = (site.folder / n for n in ("task.toml", "test.json", "run.json"))
        task.write_text(read_task(TASK).as_toml())
        gold = write_answers(gold_file, -100, is_gold=True)
        site.open_benchmark("bench", gold_file, "--task", task)
        plain_files = [
            write_predictions(site.folder / "plain-run.json", ITEMS, 0),
            write_split(site.folder / "plain-gold.json", ITEMS),
        ]
        site.serve("--no-gpu-worker")
        client = site.participant("bench", "team")
        ours, plain = [], []
        for seed in range(ROUNDS):
            rows = write_answers(run, seed, is_gold=False)
            command = [sys.executable, *map(str, (PLAIN, *plain_files))]
            plain.append(timed(lambda: subprocess.check_output(command))[1])  # noqa: B023
            shown, seconds = timed(lambda: scored(client, upload(client, "bench", run), pause=0.01))
            ours.append(seconds)
            labels, numbers = [r["fluency"] for r in gold], [r["p(fluency)"] for r in rows]
            found = shown["entries"][0]["metrics"]["fluency_roc_auc"]
            assert math.isclose(found, metrics.roc_auc_score(labels, numbers), abs_tol=1e-9)
    report.figure(f"{stack}: plain script, median", median(plain), "s")
    report.figure(f"{stack}: upload to score, median", median(ours), "s")
    report.at_most(f"{stack}: ratio of medians", median(ours) / median(plain), 0.3)


def main() -> None:
    stacks = options(__doc__).parse_args().stacks
    report = Report(f"Upload to score, two criteria and six metrics, {ITEMS:,} items")
    for stack in stacks:
        measure(stack, report)
    report.end()


if __name__ == "__main__":
    main()
