"""Well-formed JSON has a reader of its own, which must agree with the lenient one."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shroom_scoring.files import json_tables
from shroom_scoring.files.budget import Budget
from shroom_scoring.limits import Limits

CELLS = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**40), 10**40) | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
ROWS = st.lists(st.fixed_dictionaries({"id": CELLS, "label": CELLS}), min_size=2, max_size=4)


def read_both_ways(text):
    quick = json_tables.read_well_formed(text.encode(), "run", {"id"}, Budget(Limits()))
    lenient = json_tables._read_once(text, "run", {"id"}, Budget(Limits()))
    return repr((quick.rows, quick.lines)), repr((lenient.rows, lenient.lines))


@given(ROWS, st.sampled_from(["", "\n", "\r\n", "\n \n"]), st.booleans())
def test_both_readers_give_the_same_values_and_lines(rows, newline, is_ascii):
    parts = [json.dumps(row, ensure_ascii=is_ascii) for row in rows]
    quick, lenient = read_both_ways(newline.join(parts) if newline else f"[{','.join(parts)}]")
    assert quick == lenient


@pytest.mark.parametrize("number", ["1e400", "-0", "-0.0", "1E2", "4.9e-325", "0." + "3" * 400])
def test_both_readers_give_the_same_odd_numbers(number):
    quick, lenient = read_both_ways(f'[{{"id": {number}, "label": 1, "label": 2}}]')
    assert quick == lenient


@pytest.mark.parametrize(("cell", "value"), [('"a\tb"', "a\tb"), (r'"\ud83d"', "\ud83d")])
def test_texts_that_only_python_takes_are_still_read(cell, value):
    table = json_tables.read_json(f'[{{"id": {cell}}}]', "run", {"id"}, Budget(Limits()))
    assert table.rows == [{"id": value}]


def test_a_file_that_is_left_to_the_lenient_reader_spends_nothing():
    budget = Budget(Limits())
    in_shift_jis = '[{"id": "表"}, {"id": "[[,"}]'.encode("cp932")  # 表 ends in a backslash
    assert json_tables.read_well_formed(in_shift_jis, "run", {"id"}, budget) is None
    assert vars(budget) == vars(Budget(Limits()))
