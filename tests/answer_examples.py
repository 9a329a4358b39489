"""A small task of classes and one of ratings, with data and predictions."""

KINDS = ["no", "intrinsic", "extrinsic"]
FIELDS = {"id": "id", "source": "context", "output": "response"}
CLASSES = {
    "kind": "classes",
    "metrics": ["macro_f1", "accuracy"],
    "fields": FIELDS,
    "criteria": [{"name": "label", "classes": KINDS, "hallucinated": KINDS[1:]}],
}
RATINGS = {
    "kind": "ratings",
    "metrics": ["pearson", "mae"],
    "fields": FIELDS,
    "criteria": [{"name": "consistency", "range": [1, 5], "higher": "faithful"}],
}
_WORDS = ["the", "mill", "by", "the", "river", "opened", "in", "spring"]


def with_criterion(task, **keys):
    """The task with other keys in its criterion. None removes one."""
    criterion = {k: v for k, v in (task["criteria"][0] | keys).items() if v is not None}
    return task | {"criteria": [criterion]}


def _texts(number, faults):
    """An output that strays further from its source with each fault."""
    kept = _WORDS[: len(_WORDS) - 2 * faults]
    return {
        "id": number,
        "context": f"{' '.join(_WORDS)} {number}",
        "response": " ".join([*kept, *["zebu quiz"] * faults, str(number)]),
    }


def classed(size=12, start=0):
    return [
        _texts(n, 2 * bool(n % 3)) | {"label": KINDS[n % 3]} for n in range(start, start + size)
    ]


def rated(size=12, start=0):
    return [_texts(n, n % 5) | {"consistency": 5 - n % 5} for n in range(start, start + size)]


def swapped(rows):
    """Predictions that confuse the two classes of hallucination, and get the third right."""
    other = {"no": "no", "intrinsic": "extrinsic", "extrinsic": "intrinsic"}
    return [{"id": row["id"], "label": other[row["label"]]} for row in rows]


def rescaled(rows):
    """Predictions that follow the ratings exactly, on another scale."""
    return [{"id": row["id"], "consistency": 10 * row["consistency"]} for row in rows]
