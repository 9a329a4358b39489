import io
import json
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from shroom_scoring import Limits, Refused
from shroom_scoring.files import read_tables
from shroom_scoring.files.parquet import write_parquet
from shroom_scoring.problems import Findings
from tests.examples import NO, SCORES, YES, codes, datapoints, predictions, zipped


def saved(table, **options):
    buffer = io.BytesIO()
    pq.write_table(table, buffer, **options)
    return buffer.getvalue()


def rows_in(data, **limits):
    findings = Findings()
    tables = read_tables(data, "a", (), Limits(**limits), findings)
    findings.refuse_if_faulty()
    return tables[0].rows


@pytest.mark.parametrize("ids", [[3, 7, 10, 11, 20, 42], range(5, 11), list("fedcba")])
def test_ids_in_the_index_are_kept(score, ids):
    frame = pd.DataFrame(predictions(None), index=pd.Index(ids, name="id"))[::-1]
    result = score(zipped({"run.parquet": frame.to_parquet()}), datapoints(list(ids)))
    assert (result.metrics, result.warnings) == (pytest.approx(SCORES), ())


def test_an_unnamed_index_gives_the_order(score):
    frame = pd.DataFrame(predictions(None)).iloc[[2, 0, 1, 5, 4, 3]]
    result = score(frame.to_parquet(), pd.DataFrame(datapoints(None)).to_parquet())
    assert (result.metrics, codes(result.warnings)) == (pytest.approx(SCORES), ["by-index"])


def test_classes_that_hugging_face_numbered_keep_their_meaning(score):
    import datasets  # slow to import

    buffer = io.BytesIO()
    datasets.Dataset.from_list(predictions()).class_encode_column("label").to_parquet(buffer)
    assert score(buffer.getvalue()).metrics == pytest.approx(SCORES)


def test_hugging_faces_class_numbers_become_their_names(score):
    names = [YES, NO]  # in alphabetical order, so 0 is a hallucination
    classes = {"names": names, "_type": "ClassLabel"}

    def numbered(rows, features):
        notes = {"huggingface": json.dumps({"info": {"features": features}})}
        return saved(pa.Table.from_pylist(rows, metadata=notes))

    run = [row | {"label": names.index(row["label"])} for row in predictions()]
    gold = [row | {"labels": list(map(names.index, row["labels"]))} for row in datapoints()]
    result = score(
        numbered(run, {"label": classes, "id": {"dtype": "int64", "_type": "Value"}}),
        numbered(gold, {"labels": {"feature": classes, "_type": "List"}}),
    )
    assert result.metrics == pytest.approx(SCORES)


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False}, {"compression": "zstd"}])
def test_arrows_own_types_become_json(options):
    columns = {
        "map": pa.array([[("a", [1])]], pa.map_(pa.string(), pa.list_(pa.int8()))),
        "decimal": [Decimal("0.25")],
        "bytes": ["é".encode()],
        "day": [date(2024, 1, 31)],
        "nested": [[{"text": "x", "n": None}]],
    }
    assert rows_in(saved(pa.table(columns), **options)) == [
        {
            "map": {"a": [1]},
            "decimal": 0.25,
            "bytes": "é",
            "day": "2024-01-31",
            "nested": [{"text": "x", "n": None}],
        }
    ]


@pytest.mark.parametrize(
    ("columns", "limits", "code"),
    [
        ({"a": [0] * 11}, {"rows": 10}, "too-many-rows"),
        ({"a": [[0] * 101]}, {"values": 100}, "too-many-values"),
        ({"a": [0], "b": [0], "c": [0]}, {"columns": 2}, "too-many-columns"),
        ({"a": ["x" * 101]}, {"cell_characters": 100}, "too-long"),
        ({"a": [letter * 2**19 for letter in "abc"]}, {"unpacked_mb": 1}, "too-large"),
        ({"a": ["x" * 2**12] * 2**9}, {"unpacked_mb": 1}, "too-large"),
        ({"a": [[{"b": "x" * 2**12}] * 2**9]}, {"unpacked_mb": 1}, "too-large"),
        ({"a": [[[[0]]]]}, {"nesting": 4}, "too-deep"),
    ],
)
def test_the_limits_hold(columns, limits, code):
    data = saved(pa.table(columns))
    assert rows_in(data)
    with pytest.raises(Refused) as refused:
        rows_in(data, **limits)
    assert codes(refused.value.problems) == [code]


def test_a_file_that_is_cut_short_is_refused(problems):
    [problem] = problems(pd.DataFrame(predictions()).to_parquet()[:-20])
    assert "Parquet file is damaged or cut short" in problem.message


def test_columns_that_arrow_has_no_type_for_are_written_as_text():
    rows = [
        {"id": 1, "logits": [0.5], "votes": {}, "spans": [[1, 2]]},
        {"id": "b", "logits": "[1]", "votes": {}, "spans": [], "late": True},
    ]
    assert rows_in(write_parquet(rows)) == [
        {"id": "1", "logits": "[0.5]", "votes": "{}", "spans": [[1, 2]], "late": None},
        {"id": "b", "logits": "[1]", "votes": "{}", "spans": [], "late": True},
    ]


def test_pyarrow_is_imported_only_when_needed():
    code = "import sys, shroom_scoring.files; sys.exit('pyarrow' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
