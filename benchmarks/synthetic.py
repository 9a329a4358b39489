"""Seeded splits and predictions of any size, with rows about as long as SHROOM's."""

import json
import random
from pathlib import Path

from shroom_fixtures.outputs import SHARE, WORDS
from shroom_scoring.kinds.outputs.inputs import TASKS

_WORDS = ["the", "a", "river", "bridge", "market", "quietly", "under", "opened", "café", "вода"]


def write_split(path: Path, items: int) -> Path:
    chance = random.Random(items)
    with path.open("w") as file:
        for number in range(items):
            share = chance.random()
            votes = [chance.random() < share for _ in range(5)]
            row = {
                "id": number,
                "src": " ".join(chance.choices(_WORDS, k=22)),
                "tgt": " ".join(chance.choices(_WORDS, k=10)),
                "hyp": " ".join(chance.choices(_WORDS, k=10)),
                "task": chance.choice(list(TASKS)),
                "model": "example/checkpoint",
                "labels": [WORDS[vote] for vote in votes],
                "label": WORDS[sum(votes) > 2],
                SHARE: sum(votes) / 5,
            }
            file.write(("," if number else "[") + json.dumps(row))
        file.write("]")
    return path


def write_predictions(path: Path, items: int, seed: int) -> Path:
    chance = random.Random(seed)
    shares = [chance.random() for _ in range(items)]
    rows = [{"id": i, "label": WORDS[p > 0.5], SHARE: p} for i, p in enumerate(shares)]
    path.write_text(json.dumps(rows))
    return path
