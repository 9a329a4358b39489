import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shroom_scoring.files.cells import to_list, to_number, to_structure

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda parts: st.lists(parts) | st.dictionaries(st.text(), parts),
    max_leaves=12,
)


@given(st.lists(VALUES))
def test_what_python_prints_is_read_back(value):
    assert to_structure(repr(value)) == value


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        (str([np.array([20, 27]), np.array([], dtype=int)]), [[20, 27], []]),
        (str(np.array([[20, 27], [3, 4]])), [[20, 27], [3, 4]]),
        (repr(np.zeros((0, 2), dtype=int)), []),
        (str(np.array([1.0, 1e-5])), [1.0, 1e-5]),
        (str(np.array([True, False])), [True, False]),
        (str(np.array(["One.", "It's two."])), ["One.", "It's two."]),
        (repr(np.array(["a", "b"])), ["a", "b"]),
        (str([(np.int64(1), np.float32(0.5), np.True_, np.str_("a"))]), [[1, 0.5, True, "a"]]),
        (str(np.array([{"start": 5}, {"start": 7}])), [{"start": 5}, {"start": 7}]),
        ("tensor([0.1000, 0.9000], device='cuda:0', grad_fn=<Softmax0>)", [0.1, 0.9]),
    ],
)
def test_what_numpy_and_torch_print_is_read(printed, value):
    assert to_structure(printed) == value


@pytest.mark.parametrize(
    "text",
    [str(np.arange(2000)), "[1, 2", "[1)", "[1] [2]", "{'a'}", "[see below]", "array()", "[" * 999],
    ids=range(8),
)
def test_what_is_cut_short_or_no_value_stays_text(text):
    assert to_structure(text) == text


def test_numbers_and_votes_are_read_from_numpy_and_torch():
    assert to_number("tensor(0.2500)") == to_number("np.float64(0.25)") == 0.25
    assert to_number("tensor([0.25, 0.75])") is None
    assert to_list("[np.int64(1), np.int64(0)]") == [1, 0]
