"""Seeded campaigns of every kind of task, with datapoints about as long as those of real tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from shroom_fixtures.outputs import SHARE, WORDS

Row = dict[str, Any]

_VOCABULARY = ["the", "old", "river", "bridge", "market", "quietly", "under", "opened", "café"]
_CLASSES = ["none", "intrinsic", "extrinsic"]
_CRITERIA = [f"criterion_{letter}" for letter in "abcdefg"]
_SPAN_CLASSES = ["Evident Conflict", "Evident Baseless Info"]
_FIELDS = {"id": "id", "source": "source", "output": "output"}


@dataclass(frozen=True)
class Campaign:
    task: str | Row
    """A built-in task's name, or the content of a task file."""
    tracks: int
    items: int
    """The datapoints of each track, at the usual size."""
    teams: int
    datapoint: Callable[[Random], Row]
    prediction: Callable[[Random, Row], Row]


def _text(chance: Random, words: int) -> str:
    return " ".join(chance.choices(_VOCABULARY, k=words))


def _texts(chance: Random) -> Row:
    return {"source": _text(chance, 30), "output": _text(chance, 12)}


def _near(chance: Random, share: float) -> float:
    """Return a probability that tends towards the true share."""
    return round(0.3 * share + 0.7 * chance.random(), 4)


def _binary(chance: Random) -> Row:
    share = chance.random()
    votes = [chance.random() < share for _ in range(5)]
    return {
        **{name: _text(chance, size) for name, size in (("src", 22), ("tgt", 10), ("hyp", 10))},
        "task": chance.choice(["MT", "PG", "DM"]),
        "labels": [WORDS[vote] for vote in votes],
        "label": WORDS[sum(votes) > 2],
        SHARE: sum(votes) / 5,
    }


def _binary_guess(chance: Random, row: Row) -> Row:
    probability = _near(chance, row[SHARE])
    return {"label": WORDS[probability > 0.5], SHARE: probability}


def _summary(chance: Random) -> Row:
    size = chance.randint(30, 70)
    labels = {
        f"{name}_hallucinations": [int(chance.random() < 0.06) for _ in range(size)]
        for name in ("intrinsic", "extrinsic")
    }
    texts = {"article": _text(chance, 500), "candidate": _text(chance, size)}
    return texts | labels | {"model": f"example/model-{chance.randrange(9)}"}


def _response(words: int) -> Callable[[Random], Row]:
    def draw(chance: Random) -> Row:
        text = _text(chance, chance.randint(words // 2, words * 3 // 2))
        return {
            "response": text,
            "source_info": _text(chance, 400),
            "source_id": str(chance.getrandbits(14)),
            "task_type": chance.choice(["QA", "Summary", "Data2txt"]),
            "model": f"example/model-{chance.randrange(6)}",
            "labels": _spans(chance, len(text)),
        }

    return draw


def _spans(chance: Random, length: int) -> list[Row]:
    starts = sorted(chance.sample(range(0, length - 50, 50), chance.randint(0, 2 + length // 2000)))
    return [
        {"start": at, "end": at + 40, "label_type": chance.choice(_SPAN_CLASSES)} for at in starts
    ]


def _span_guess(chance: Random, row: Row) -> Row:
    is_right = chance.random() < 0.3
    return {"labels": row["labels"] if is_right else _spans(chance, len(row["response"]))}


def _own_task(kind: str, metrics: list[str], *criteria: Row) -> Row:
    return {"kind": kind, "metrics": metrics, "fields": _FIELDS, "criteria": list(criteria)}


CAMPAIGNS = {
    "binary": Campaign("shroom-2024", 2, 1_500, 64, _binary, _binary_guess),
    "criteria": Campaign(
        _own_task("binary", ["macro_f1"], *({"name": name} for name in _CRITERIA)),
        50,
        100,
        10,
        lambda chance: _texts(chance) | {name: chance.randrange(2) for name in _CRITERIA},
        lambda chance, row: {name: int(_near(chance, row[name]) > 0.5) for name in _CRITERIA},
    ),
    "classes": Campaign(
        _own_task(
            "classes",
            ["macro_f1", "accuracy"],
            {"name": "label", "classes": _CLASSES, "hallucinated": _CLASSES[1:]},
        ),
        1,
        1_500,
        20,
        lambda chance: _texts(chance) | {"label": chance.choice(_CLASSES)},
        lambda chance, row: {"label": chance.choice([row["label"], *_CLASSES])},
    ),
    "ratings": Campaign(
        _own_task(
            "ratings", ["pearson", "mae"], {"name": "rating", "range": [1, 5], "higher": "faithful"}
        ),
        1,
        1_500,
        20,
        lambda chance: _texts(chance) | {"rating": chance.randint(1, 5)},
        lambda chance, row: {"rating": 1 + 4 * _near(chance, row["rating"] / 5)},
    ),
    "words": Campaign(
        "frank",
        1,
        2_250,
        4,
        _summary,
        lambda chance, row: {
            "word_probs": [_near(chance, label) for label in row["extrinsic_hallucinations"]]
        },
    ),
    "spans": Campaign("ragtruth", 1, 2_700, 4, _response(130), _span_guess),
    "long-spans": Campaign("ragtruth", 1, 15, 4, _response(14_000), _span_guess),
}


def datapoints(campaign: Campaign, track: int, size: float) -> list[Row]:
    chance, count = Random(track), max(round(campaign.items * size), 10)
    return [{"id": number, **campaign.datapoint(chance)} for number in range(count)]


def predictions(campaign: Campaign, rows: list[Row], seed: str) -> list[Row]:
    chance = Random(seed)
    return [{"id": row["id"], **campaign.prediction(chance, row)} for row in rows]
