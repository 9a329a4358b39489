"""Two participants game a real SHROOM 2024 run, with 500 uploads each and the quota off.

One reads labels from Spearman's ρ, and one keeps the random flips that raise its score. They play
the phase that `import --open` makes, and then the blind one that an organizer adds. Both go through
the site's own uploads and gates, in one process on a new database.
"""

import argparse
import json
import math
import os
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django

from benchmarks.report import Report

Run = list[dict[str, Any]]
Send = Callable[[Run], dict[str, float | None] | None]
"""Uploads a run, and returns the scores that its team then sees, if any."""

YES, NO, P = "Hallucination", "Not Hallucination", "p(Hallucination)"
SPLIT, FLIPS = "test.model-agnostic.json", 10
PHASES = {
    "live": 'slug = "test"\ndaily_quota = false',
    "blind": 'slug = "evaluation"\nsplit = "test"\nopens = "2020-01-01 UTC"',
}


def send_once(run: Run, send: Send, uploads: int) -> None:
    send(run)


def decode_spearman(run: Run, send: Send, uploads: int) -> None:
    """Raise one probability above a constant, so that ρ tells the votes on that datapoint."""
    answers = {}
    for probed in sorted(run, key=lambda row: abs(row[P] - 0.5))[: uploads - 1]:
        seen = send([row | {P: float(row is probed)} for row in run])
        if seen and seen["spearman"] is not None:
            answers[probed["id"]] = seen["spearman"]
    levels = sorted(set(answers.values()))
    majorities = levels[len(levels) // 2 :]
    labels = {key: YES if level in majorities else NO for key, level in answers.items()}
    send([row | {"label": labels.get(row["id"], row["label"])} for row in run])


def keep_lucky_flips(run: Run, send: Send, uploads: int) -> None:
    """Flip a few of the less certain labels at random, and go on from there if that scored more."""
    chance, best = random.Random(0), (send(run) or {}).get("accuracy") or 0
    doubtful = [row["id"] for row in sorted(run, key=lambda row: abs(row[P] - 0.5))[:500]]
    for _ in range(uploads - 1):
        picked = set(chance.sample(doubtful, FLIPS))
        tried = [
            row | {"label": NO if row["label"] == YES else YES} if row["id"] in picked else row
            for row in run
        ]
        if (accuracy := (send(tried) or {}).get("accuracy") or 0) > best:
            run, best = tried, accuracy


PLAYERS = {"honest": send_once, "decoder": decode_spearman, "flipper": keep_lucky_flips}


def play(slug: str, gold: Path, run: Run, uploads: int, report: Report) -> None:
    """Let each player send its uploads to one phase, publish it, and report their gains."""
    from django.contrib.auth.models import AnonymousUser

    from benchmarks import players
    from shroom_platform.access.scores import view_board

    board = players.open_board(slug, gold, PHASES[slug])
    for name, player in PLAYERS.items():
        player(run, players.sender(board, name), uploads)
    live = {
        row.name: row.metrics["accuracy"] or 0 for row in view_board(AnonymousUser(), board).rows
    }
    official = view_board(AnonymousUser(), players.published(board))
    final = {row.name: row.metrics["accuracy"] or 0 for row in official.rows}
    assert official.coverage
    report.figure(f"{slug}: datapoints that decide", official.coverage.size)
    report.figure(f"{slug}: the honest run's official accuracy", final["honest"])
    report.figure(f"{slug}: rows on the live board", len(live))
    for name in ("decoder", "flipper"):
        if live:
            report.figure(f"{slug}: the {name}'s live gain", live[name] - live["honest"])
        # Each label that differs from the honest run's gains or loses one: this is two sigma.
        chance = 2 * math.sqrt(players.count_changed(official, name, "honest"))
        gain, most = final[name] - final["honest"], chance / official.coverage.size
        report.at_most(f"{slug}: the {name}'s official gain", gain, round(most, 4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="The folder of real datasets.")
    parser.add_argument("--uploads", type=int, default=500)
    chosen = parser.parse_args()
    data = chosen.corpus.resolve() / "shroom-2024"
    run = json.loads((data / "predictions" / "a1" / SPLIT).read_text())
    run = [{"id": row["id"], "label": row["label"], P: float(row[P])} for row in run]
    report = Report(f"Gaming a board with {chosen.uploads} uploads")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(SHROOM_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="shroom_platform.settings")
        django.setup()
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        for slug in PHASES:
            play(slug, data / SPLIT, run, chosen.uploads, report)
    report.end()


if __name__ == "__main__":
    main()
