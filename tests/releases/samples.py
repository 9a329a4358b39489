"""Small made-up splits and predictions, for the tasks in `inputs/` that no demo covers."""

import io
import json
import random
import zipfile

from PIL import Image

SPLITS = {"criteria": ("val", "test"), "columns": ("val",), "images": ("val",)}
_RELATIONS = (("entail", "paraphrase"), ("contra", "neutr"))
_COLOURS = ("red", "green", "blue")
_CLASSES = ("invention", "OCR", "miscounting")


def claims(split):
    """Return rows in which two values mean yes and two mean no, with three votes each."""
    chance, rows = random.Random(split), []
    for number in range(24):
        is_yes = chance.random() < 0.5
        sides = (is_yes, is_yes, chance.random() < 0.5)
        votes = [chance.choice(_RELATIONS[side]) for side in sides]
        rows.append(
            {
                "uid": f"{split}-{number}",
                "premise": f"Shelf {number} of the {split} room holds maps.",
                "reference": f"Shelf {number} holds maps.",
                "claim": f"Shelf {number} holds {'gold coins' if is_yes else 'maps'} ({split}).",
                "topic": "shelves",
                "note": "Only for organizers.",
                "relation": votes[0],
                "relations": votes,
                "bad_grammar": chance.choice("ynn"),
                "bad_spelling": chance.choice("ynnn"),
            }
        )
    return rows


def pool():
    return [{name: row[name] for name in ("uid", "premise", "claim")} for row in claims("pool")]


def _spans(chance):
    starts = sorted(chance.sample(range(0, 24, 6), chance.randrange(3)))
    return [
        {"start": at, "end": at + 5, "prob": chance.choice((0.4, 1)), "label": name}
        for at, name in zip(starts, chance.choices(_CLASSES, k=len(starts)), strict=True)
    ]


def _responses(split):
    chance = random.Random(split)
    return [
        {
            "id": f"{split}-{number}",
            "prompt": "What is in the picture?",
            "image_name": f"{_COLOURS[number % 3]}.png",
            "response": f"There are {number} cats under a sign.",
            "labels": _spans(chance),
        }
        for number in range(12)
    ]


def _file_name(slug, split):
    return f"shroom-vision.{split}.en.json" if slug == "images" else f"{split}.json"


def splits(slug):
    """Return the content of each labelled file of a competition, by its name."""
    rows = _responses if slug == "images" else claims
    return {_file_name(slug, split): json.dumps(rows(split)).encode() for split in SPLITS[slug]}


def predictions(slug, split, team):
    """Return the name and content of a file of random predictions."""
    chance, rows = random.Random(f"{team} on {split}"), []
    if slug == "images":
        rows = [{"id": row["id"], "labels": _spans(chance)} for row in _responses(split)]
    else:
        names = ("unfaithful", "fluency") if slug == "criteria" else ("fluency",)
        for row in claims(split):
            shares = {name: round(chance.random(), 3) for name in names}
            answers = {name: int(share > 0.5) for name, share in shares.items()}
            rows.append({"uid": row["uid"]} | answers | {f"p({k})": v for k, v in shares.items()})
    return _file_name(slug, split), json.dumps(rows).encode()


def images():
    """Return a zip of the images that the responses name."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for colour in _COLOURS:
            with archive.open(f"{colour}.png", "w") as file:
                Image.new("RGB", (8, 8), colour).save(file, "PNG")
    return buffer.getvalue()
