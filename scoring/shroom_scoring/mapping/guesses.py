"""Guessing what each column of an unfamiliar file is for, from its name and its values."""

import re
from collections.abc import Mapping, Sequence

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.nesting import is_within
from shroom_scoring.kinds.criteria import Value, value_key
from shroom_scoring.mapping.columns import Column, as_text
from shroom_scoring.mapping.uses import CLASSES, LABEL, PRIVATE, RATING, ROWS, SPANS, Use

_ROLE_WORDS = {
    "image": "image img photo picture",
    "checkpoint": "checkpoint model llm generator system",
    "split": "split",
    "track": "track language lang",
    "task": "task",
    "target": "target tgt reference ref gold right correct",
    "output": "output response hyp hypothesis mt generation completion candidate summary answer "
    "translation claim sentence",
    "question": "question query prompt instruction",
    "source": "source src document article context knowledge passage abstract premise input",
}
"""The words that suggest each role in a column's name, the likeliest first.

Earlier roles choose first, so `model_id` is a checkpoint and `reference_summary` a target.
"""
_ID_WORDS = ("id", "uid", "uuid", "idx", "index", "key")
_LABEL_WORDS = {"label", "labels", "class", "verdict", "gold", "judgement", "judgment"}
_RATING_WORDS = {"score", "scores", "rating", "ratings", "grade"}
NEARLY_ALL = 0.9
"""The share of rows that an id must tell apart. The import names the others as faults."""
MOST_VOTES = 12
_TEXT_ROLES = ("target", "output", "question", "source")
_FAULT = re.compile(
    "hallucinat|unsupport|unfaith|inconsisten|incorrect|contradict|nonfactual|mistake|error"
    "|intrinsic|extrinsic"
)
_SOUNDNESS = re.compile("support|faithful|consisten|correct|factual|grounded|entail")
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
    uses = _spans(columns) or _labels(columns) or _ratings(columns) or _unnamed_labels(columns)
    uses |= _rows(columns, uses)
    for role, words in _ROLE_WORDS.items():
        free = [each for each in columns if _is_free(each, role, uses)]
        if column := _best_named(free, words.split()):
            uses[column.name] = Use(role)
    roles = {use.role for use in uses.values()}
    texts = [each for each in columns if _is_free(each, "output", uses)]
    if "output" not in roles and texts:
        uses[max(texts, key=lambda column: column.mean_length).name] = Use("output")
    uses |= _ids([each for each in columns if _is_free(each, "id", uses)])
    return {column.name: uses.get(column.name, Use(PRIVATE)) for column in columns}


def _is_free(column: Column, role: str, uses: Mapping[str, Use]) -> bool:
    """Whether a column has no use yet, and could have the role. Only a source may be a list."""
    is_entry = any(use.role == ROWS and is_within(column.name, n) for n, use in uses.items())
    is_single = column.depth == is_entry or role == "source"
    return column.name not in uses and is_single and _could_be(column, role)


def _ids(columns: Sequence[Column]) -> dict[str, Use]:
    """Guess the id: one column that tells the rows apart, or else the first few that do together.

    The first of several is the group too, and so is a further id that rows share.
    """
    named = [c for c in columns if c.by_table and set(_words(c.name)) & set(_ID_WORDS)]
    single = _best_named([each for each in named if _told_apart([each]) >= NEARLY_ALL], _ID_WORDS)
    shared = [each for each in named if not each.values and _told_apart([each]) < NEARLY_ALL]
    if single:
        return {each.name: Use("group") for each in shared[:1]} | {single.name: Use("id")}
    candidates = named + [
        each for each in columns if each not in named and "type" in _words(each.name)
    ]
    for count in range(2, len(candidates) + 1):
        if _told_apart(candidates[:count]) == 1:
            ids = {each.name: Use("id") for each in candidates[:count]}
            return ids | {each.name: Use("id group") for each in shared[:1] if each.name in ids}
    return {each.name: Use("group") for each in shared[:1]}


def _told_apart(columns: Sequence[Column]) -> float:
    """Return the share of a table's rows that these columns tell apart, in the worst table."""
    shares = []
    for table, cells in columns[0].by_table.items():
        parts = [map(as_text, each.by_table[table]) for each in columns if table in each.by_table]
        shares.append(len(set(zip(*parts, strict=True))) / max(len(cells), 1))
    return min(shares)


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
    if role != "id" and not texts:
        return False
    is_short = all(len(text.split()) <= 4 for text in texts)
    return is_short and all(isinstance(cell, Value) for cell in column.cells[:200])


def _spans(columns: Sequence[Column]) -> dict[str, Use]:
    first = next((column for column in columns if column.spans), None)
    return {first.name: Use(SPANS)} if first else {}


def _labels(columns: Sequence[Column]) -> dict[str, Use]:
    """Guess the columns whose names say that they are labels. Over two values make classes."""
    named = [
        column
        for column in columns
        if len(column.values) > 1
        and not _has_fractions(column)
        and not _is_of_words(column)
        and not _RATING_WORDS & set(_words(column.name))
        and (_FAULT.search(column.name.lower()) or _LABEL_WORDS & set(_words(column.name)))
    ]
    if named and len(named[0].values) > 2:
        return {
            each.name: Use(CLASSES, criterion_name(each), guess_class_answers(each))
            for each in named
            if len(each.values) > 2 and each.depth == named[0].depth
        }
    return _yes_or_no([column for column in named if len(column.values) == 2])


def _unnamed_labels(columns: Sequence[Column]) -> dict[str, Use]:
    """Guess the columns whose values say yes and no, whatever they are called."""
    return _yes_or_no([c for c in columns if len(c.values) == len(_answers_of(c)) == 2])


def _is_of_words(column: Column) -> bool:
    """Whether a column's lists are too long for votes, as labels of words are."""
    cells = (cell for each in column.by_table.values() for cell in each)
    return any(isinstance(cell, list) and len(cell) > MOST_VOTES for cell in cells)


def _yes_or_no(columns: Sequence[Column]) -> dict[str, Use]:
    """Make a criterion of each column, or a single one of a label and its votes."""
    is_single = len(columns) == 1 or sorted(each.depth for each in columns) == [0, 1]
    uses = {}
    for column in columns:
        name = criterion_name(columns[0] if is_single else column)
        is_about_faults = guess_higher(columns[0]) or name in _LABEL_WORDS
        if is_single and is_about_faults and len(guess_answers(columns[0])) == 2:
            name = "hallucination"
        uses[column.name] = Use(LABEL, name, guess_answers(column))
    return uses


def _ratings(columns: Sequence[Column]) -> dict[str, Use]:
    """Guess the columns of numbers whose names say that they judge the output."""
    return {
        column.name: Use(RATING, criterion_name(column), higher=guess_higher(column))
        for column in columns
        if column.is_numeric
        and len(column.values) not in (1, 2)
        and (guess_higher(column) or (_RATING_WORDS | _LABEL_WORDS) & set(_words(column.name)))
    }


def _has_fractions(column: Column) -> bool:
    return any((to_number(value) or 0) % 1 for value in column.values)


def _rows(columns: Sequence[Column], gold: Mapping[str, Use]) -> dict[str, Use]:
    """Guess the list whose entries are the datapoints, as they have the gold and a text."""
    for outer in columns:
        inner = [each for each in columns if each is not outer and is_within(each.name, outer.name)]
        has_text = any(each.depth == 1 and _could_be(each, "output") for each in inner)
        if outer.holds_rows and has_text and any(each.name in gold for each in inner):
            return {outer.name: Use(ROWS)}
    return {}


def criterion_name(column: Column) -> str:
    """Return a name for the criterion that a column answers by itself."""
    words = _words(column.name.rpartition(".")[2])
    return "_".join(word for word in words if word not in ("has", "is"))[:24].strip("_") or "label"


def guess_higher(column: Column) -> str:
    """Return what a higher rating means, or "" if the column's name doesn't say."""
    name = column.name.lower()
    if _FAULT.search(name):
        return "hallucinated"
    return "faithful" if _SOUNDNESS.search(name) else ""


def guess_class_answers(column: Column) -> dict[Value, bool]:
    """Return whether each class marks a fault, if the classes' words all say. Else nothing."""
    answers = _answers_of(column)
    return answers if len(answers) == len(column.values) and len(set(answers.values())) == 2 else {}


def guess_answers(column: Column) -> dict[Value, bool]:
    """Guess for each of the column's values whether it marks a fault, leaving out unclear ones.

    Votes that are only yes and no get no guess, unless the column's name says what was asked.
    """
    is_bare = all(value_key(value) in _TRUTHS for value in column.values)
    return {} if column.depth and is_bare and not guess_higher(column) else _answers_of(column)


def _answers_of(column: Column) -> dict[Value, bool]:
    # Where a column is called `faithful` or the like, it is its "no" that marks a fault.
    is_inverted = guess_higher(column) == "faithful"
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
