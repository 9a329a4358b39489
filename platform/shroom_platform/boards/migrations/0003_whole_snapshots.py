"""Give the snapshots of release 0.1.0 their own copy of their metrics and uncertainty.

The definitions and the arithmetic are that release's, so published results stay as they were.
"""

import math
import tomllib
from typing import Any

import numpy as np
from django.db import migrations, models

METRICS: dict[str, list[dict[str, Any]]] = {
    "binary": [
        {
            "name": "accuracy",
            "title": "Accuracy",
            "description": ("The share of labels that equal the gold."),
            "version": "1",
        },
        {
            "name": "spearman",
            "title": "Spearman ρ",
            "description": (
                "The rank correlation between the probabilities and the shares of votes."
            ),
            "version": "1,ties=mean",
        },
    ],
    "words": [
        {
            "name": "pr_auc",
            "title": "PR AUC",
            "description": (
                "The area under the precision-recall curve, with the best precision "
                "at each recall or more."
            ),
            "version": "1,interpolated",
        },
        {
            "name": "best_f1",
            "title": "Best F1",
            "description": ("The highest F1 over all thresholds."),
            "version": "1",
        },
        {
            "name": "roc_auc_strict",
            "title": "Strict ROC AUC",
            "description": (
                "The share of pairs of a hallucinated and a clean word that are "
                "ordered right. A tie counts 0."
            ),
            "version": "1",
        },
        {
            "name": "average_precision",
            "title": "Average precision",
            "description": ("As scikit-learn computes it."),
            "version": "1",
        },
        {
            "name": "roc_auc",
            "title": "ROC AUC",
            "description": ("The area under the ROC curve, in which a tie counts a half."),
            "version": "1",
        },
    ],
    "spans": [
        {
            "name": "iou",
            "title": "IoU",
            "description": (
                "The mean intersection over union of the marked characters. It is 1 "
                "if neither marks any."
            ),
            "version": "1",
        },
        {
            "name": "cor",
            "title": "Correlation",
            "description": (
                "The mean of Spearman's ρ between each output's characters' probabilities."
            ),
            "version": "1,ties=mean",
        },
    ],
}
IN_COMMON = {"higher_is_better": True, "missing": ""}


def complete_snapshots(apps: Any, schema_editor: Any) -> None:
    connection = schema_editor.connection
    snapshots, scores, resamples = (
        apps.get_model(name).objects.using(connection.alias)
        for name in ("boards.Snapshot", "submissions.Score", "analysis.Resamples")
    )
    for snapshot in snapshots.filter(metrics__isnull=True):
        kind = tomllib.loads(snapshot.phase.competition.task_toml)["kind"]
        found = scores.in_bulk([row["score_id"] for row in snapshot.rows])
        stored = resamples.in_bulk(found)
        teams = [
            Team(row, stored[row["score_id"]])
            for row in snapshot.rows
            if row["rank"] and row["score_id"] in stored
        ]
        ranges = possible_ranks(teams, snapshot.ranked_by) if teams else {}
        snapshot.metrics = [each | IN_COMMON for each in METRICS[kind]]
        snapshot.uncertainty = {}
        for pk in (row["score_id"] for row in snapshot.rows):
            intervals = found[pk].intervals if pk in found else None
            snapshot.uncertainty[str(pk)] = (intervals or {}, *ranges.get(pk, (None, None)))
        snapshot.save(update_fields=["metrics", "uncertainty"])
    connection.check_constraints()  # PostgreSQL alters no table that has checks pending


class Team:
    """A ranked row, with its score's resamples."""

    def __init__(self, row: dict[str, Any], stored: Any) -> None:
        self.score, self.rank, self.metrics = row["score_id"], row["rank"], row["metrics"]
        self.size, names, exact = (stored.layout[key] for key in ("size", "vectors", "hits"))
        values = np.frombuffer(stored.vectors, "<f4").reshape(len(names), -1)
        bits = np.unpackbits(np.frombuffer(stored.hits, np.uint8), count=self.size * len(exact))
        self.values = dict(zip(names, values, strict=True))
        self.hits = dict(zip(exact, bits.reshape(len(exact), self.size), strict=True))


def possible_ranks(teams: list[Team], order: list[str]) -> dict[int, tuple[Any, bool]]:
    """Return each score's range of ranks, and whether it is level with the leader."""
    first, second = (
        np.nan_to_num([team.values[name] for team in teams], nan=-np.inf)
        for name in (order * 2)[:2]
    )
    found = {}
    for team, own_first, own_second in zip(teams, first, second, strict=True):
        is_ahead = (first > own_first) | ((first == own_first) & (second > own_second))
        drawn = np.sort(1 + is_ahead.sum(axis=0))
        tail = int(len(drawn) * 0.05 / 2)
        is_level = team.rank == 1 or is_level_with(teams[0], team, order[0])
        best = 1 if is_level else min(int(drawn[tail]), team.rank)
        found[team.score] = ((best, max(int(drawn[-1 - tail]), team.rank)), is_level)
    return found


def is_level_with(leader: Team, team: Team, metric: str) -> bool:
    """Whether McNemar's test, or else a normal approximation, can't tell the two apart."""
    a, b = leader.metrics.get(metric), team.metrics.get(metric)
    if a is None or b is None:
        return b is not None
    if metric in leader.hits and metric in team.hits:
        ours, theirs = leader.hits[metric], team.hits[metric]
        counts = int((ours > theirs).sum()), int((ours < theirs).sum())
        ways = sum(math.comb(sum(counts), fewer) for fewer in range(min(counts) + 1))
        return bool(2 * ways / 2 ** sum(counts) >= 0.05)
    gaps = leader.values[metric] - team.values[metric]
    gaps = gaps[~np.isnan(gaps)]
    if a == b or len(gaps) < 2 or leader.size < 3:
        return True
    error = float(gaps.std(ddof=1))
    return error > 0 and math.erfc(abs(a - b) / error / math.sqrt(2)) >= 0.05


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0001_initial"),
        ("boards", "0002_rescoring"),
        ("competitions", "0004_task"),
    ]

    operations = [
        migrations.RunPython(complete_snapshots, migrations.RunPython.noop),
        migrations.AlterField("snapshot", "metrics", models.JSONField()),
        migrations.AlterField("snapshot", "uncertainty", models.JSONField()),
    ]
