"""Guessing what each column of an unfamiliar file is for, from its name and its values."""

import re
from collections.abc import Sequence

from shroom_scoring.kinds.criteria import Value, value_key
from shroom_scoring.mapping.columns import Column
from shroom_scoring.mapping.uses import LABEL, PRIVATE, Use

_ROLE_WORDS = {
    "image": "image img photo picture",
    "checkpoint": "checkpoint model llm generator system",
    "id": "id uid idx index key",
    "split": "split",
    "track": "track language lang",
    "task": "task",
    "target": "target tgt reference ref gold right correct",
    "output": "output response hyp hypothesis mt generation completion candidate summary answer "
    "translation claim",
    "question": "question query prompt instruction",
    "source": "source src document article context knowledge passage abstract premise input",
}
"""The words that suggest each role in a column's name, the likeliest first.

Earlier roles choose first, so `model_id` is a checkpoint and `reference_summary` a target.
"""
_TEXT_ROLES = ("target", "output", "question", "source")
_FAULT = re.compile(
    "hallucinat|unsupport|unfaith|inconsisten|incorrect|contradict|nonfactual|mistake|error"
)
_SOUNDNESS = re.compile("support|faithful|consistent|correct|factual|grounded|entail")
_NEGATION = re.compile("^no(?!nfactual)")
_TRUTHS: dict[object, bool] = {
    1.0: True,
    "yes": True,
    "y": True,
    0.0: False,
    "no": False,
    "n": False,
}


def guess_uses(columns: Sequence[Column]) -> dict[str, Use]:
    """Return a guess at each column's use, by its name. No column is guessed to be public."""
    uses = _spans(columns) or _labels(columns)
    for role, words in _ROLE_WORDS.items():
        free = [each for each in columns if each.name not in uses and _could_be(each, role)]
        if column := _best_named(free, words.split()):
            uses[column.name] = Use(role)
    roles = {use.role for use in uses.values()}
    texts = [each for each in columns if each.name not in uses and _could_be(each, "output")]
    if "output" not in roles and texts:
        uses[max(texts, key=lambda column: column.mean_length).name] = Use("output")
    return {column.name: uses.get(column.name, Use(PRIVATE)) for column in columns}


def _words(name: str) -> list[str]:
    """Split a name such as `modelOutput_text` into lower-case words."""
    return [word.lower() for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _best_named(columns: Sequence[Column], words: Sequence[str]) -> Column | None:
    """Return the column whose name has the earliest of the words. A shorter name wins a tie."""
    for word in words:
        if named := [column for column in columns if word in _words(column.name)]:
            return min(named, key=lambda column: len(column.name))
    return None


def _could_be(column: Column, role: str) -> bool:
    """Whether the column's values suit a role: prose for a text, and no prose for the others."""
    if column.blanks > len(column.cells) and role not in _TEXT_ROLES:
        return False
    texts = [cell for cell in column.cells[:200] if isinstance(cell, str)]
    if role in _TEXT_ROLES:
        return any(" " in text.strip() or not text.isascii() for text in texts)
    is_short = all(len(text.split()) <= 4 for text in texts)
    return is_short and all(isinstance(cell, Value) for cell in column.cells[:200])


def _spans(columns: Sequence[Column]) -> dict[str, Use]:
    first = next((column for column in columns if column.spans), None)
    return {first.name: Use("spans")} if first else {}


def _labels(columns: Sequence[Column]) -> dict[str, Use]:
    """Guess the label columns: those of yes and no, or just the ones whose names say so too."""
    answered = [
        column
        for column in columns
        if len(column.values) > 1 and len(guess_answers(column)) == len(column.values)
    ]
    named = [
        each
        for each in answered
        if _FAULT.search(each.name.lower()) or "label" in _words(each.name)
    ]
    chosen = named or answered
    uses = {}
    for column in chosen:
        name = "hallucination" if len(chosen) == 1 else criterion_name(column)
        uses[column.name] = Use(LABEL, name, guess_answers(column))
    return uses


def criterion_name(column: Column) -> str:
    """Return a name for the criterion that a column answers by itself."""
    return (
        "_".join(word for word in _words(column.name) if word not in ("has", "is"))[:24].strip("_")
        or "label"
    )


def guess_answers(column: Column) -> dict[Value, bool]:
    """Return whether each of the column's values means a fault, for those that seem to say."""
    # Where a column is called `faithful` or the like, it is its "no" that marks a fault.
    name = column.name.lower()
    is_inverted = bool(_SOUNDNESS.search(name)) and not _FAULT.search(name)
    answers = {}
    for value in column.values:
        key = value_key(value)
        is_negated = bool(_NEGATION.search(str(key)))
        if key in _TRUTHS:
            answers[value] = _TRUTHS[key] != is_inverted
        elif _FAULT.search(str(key)):
            answers[value] = not is_negated
        elif _SOUNDNESS.search(str(key)):
            answers[value] = is_negated
    return answers
