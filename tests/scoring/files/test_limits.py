import gzip
import itertools

import pytest

from shroom_scoring import Limits, Refused
from tests import costly
from tests.examples import SCORES, codes, predictions, zipped
from tests.scoring.forms import delimited, lines

SMALL = Limits(upload_mb=1, unpacked_mb=2, members=5, nesting=4, datapoints=6)
GOOD = predictions()


def nested(value, depth, wrap):
    return value if depth == 0 else wrap(nested(value, depth - 1, wrap))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b" " * (2**20 + 1), "may hold 1 MB"),
        (gzip.compress(b" " * (2**21 + 1)), "limit of 2 MB"),
        (zipped({"a.json": b" " * 2**20, "b.json": b" " * (2**20 + 1)}), "limit of 2 MB"),
        (zipped({f"{n}.json": GOOD for n in range(6)}), "limit of 5 files"),
        (zipped({f"{n}.zip": zipped({"a": "", "b": ""}) for n in range(2)}), "limit of 5 files"),
        ([row | {"x": [[[1]]]} for row in GOOD], "limit of 4 levels"),
        ("[" * 500_000, "limit of 4 levels"),
        (nested(b"x", 5, gzip.compress), "limit of 4 levels"),
        (GOOD + GOOD[:1], "limit of 6 rows"),
        (lines(GOOD * 2), "limit of 6 rows"),
        (delimited(GOOD * 2), "limit of 6 rows"),
    ],
    ids=itertools.count(),
)
def test_input_past_a_limit_is_refused(problems, content, words):
    [problem] = problems(content, limits=SMALL)
    assert words in problem.message


def test_input_at_the_limits_is_scored(score):
    rows = [row | {"x": [[1]], "y": '\\"[[[[[[\\'} for row in GOOD]
    assert score(rows, limits=SMALL).metrics == pytest.approx(SCORES)


def test_limits_are_settings(monkeypatch):
    monkeypatch.setenv("SHROOM_MAX_NESTING", "7")
    assert Limits.from_environment() == Limits(
        upload_mb=50, unpacked_mb=200, members=1000, nesting=7
    )
    monkeypatch.setenv("SHROOM_MAX_NESTING", "deep")
    with pytest.raises(Refused, match="SHROOM_MAX_NESTING must be"):
        Limits.from_environment()


HUNDREDTH = Limits(unpacked_mb=2, columns=99, cell_characters=10_000, rows=500, values=20_000)


def test_costly_files_are_refused_by_a_stated_limit(problems):
    expected, found = {}, {}
    for name, content, code in costly.files(0.01):
        expected[name], found[name] = [code], codes(problems(content, limits=HUNDREDTH))
    assert found == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ([{f"field {n % 19}": 1} for n in range(500)], "9,000 values"),
        (delimited([row | {"x": "[" + "1 " * 2_000 + "]"} for row in GOOD]), "9,000 values"),
        ('{"a": "\n{}\n{"a": [' + "1," * 9_000 + "1]}", "9,000 values"),
        (zipped({f"{n}.txt": "id\n" + "1\n" * 400 for n in range(9)}), "600 rows"),
        (delimited([row | {"x": "[" * 33 + " " * 40} for row in GOOD]), "32 levels"),
    ],
    ids=["absent fields", "lists as text", "after an open quote", "shared by a zip", "deep cell"],
)
def test_work_that_a_file_hides_is_counted(problems, content, words):
    [problem] = problems(content, limits=Limits(values=9_000, rows=600))
    assert words in problem.message


def test_the_empty_rows_at_the_end_of_a_sheet_are_not_counted(score):
    content = delimited(GOOD, newline="\r\n") + ",,\r\n" * 1_048_000
    assert score(content).metrics == pytest.approx(SCORES)
