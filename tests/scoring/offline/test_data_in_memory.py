import dataclasses
import io
import json

import datasets
import numpy as np
import pandas as pd
import pytest

from shroom_scoring import Refused, compare, load, score, validate
from shroom_worker import detect
from tests.examples import (
    IDS,
    NO,
    SCORES,
    YES,
    P,
    answers,
    codes,
    datapoints,
    encoded,
    predictions,
    span_guesses,
)

FORMS = {
    "rows": list,
    "bytes file": lambda rows: io.BytesIO(encoded(rows)),
    "text file": lambda rows: io.StringIO(json.dumps(rows)),
    "DataFrame": pd.DataFrame,
    "DataFrame by id": lambda rows: pd.DataFrame(rows).set_index("id"),
    "Dataset": datasets.Dataset.from_list,
    "by name": lambda rows: {"test.model-aware.json": rows},
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gets_the_score_and_signature_of_the_files(form, tmp_path):
    (tmp_path / "run").write_bytes(encoded(predictions()))
    (tmp_path / "gold").write_bytes(encoded(datapoints()))
    result = score(form(predictions()), form(datapoints()))
    assert result == score(tmp_path / "run", tmp_path / "gold")
    assert result.metrics == pytest.approx(SCORES)
    assert validate(form(predictions()), form(datapoints())) == ()


def test_a_sorted_frame_without_ids_is_put_back_by_its_index():
    frame = pd.DataFrame(predictions(None)).sort_values(P)
    assert score(frame, datapoints(None)).metrics == pytest.approx(SCORES)


def test_numbers_keep_every_digit_and_may_be_numpys():
    close = 0.5 + np.array([1, 3, 2, 4, 6, 5]) * 2.0**-52
    frame = pd.DataFrame({"id": IDS, "label": YES, P: close})
    rows = [{"id": np.int64(i), "label": np.True_, P: p} for i, p in zip(IDS, close, strict=True)]
    for given in (frame, rows):
        assert score(given, datapoints()).metrics["spearman"] == pytest.approx(SCORES["spearman"])


def test_a_class_label_stands_for_its_name_and_not_its_number():
    labels = datasets.ClassLabel(names=[YES, NO])
    given = datasets.Dataset.from_list(predictions()).cast_column("label", labels)
    assert score(given, datapoints()).metrics == pytest.approx(SCORES)


@pytest.mark.parametrize(
    ("given", "named"),
    [(7, "int"), (None, "NoneType"), ([0.2, 0.4], "float"), (np.zeros(6), "ndarray"), ({}, "dict")],
)
def test_anything_else_is_refused_with_its_type_and_what_would_do(given, named):
    for arguments in ((given, datapoints()), (predictions(), given)):
        with pytest.raises(Refused, match=f"{named}.*a list of dicts"):
            score(*arguments)


def test_a_missing_number_in_a_frame_is_refused_with_its_row():
    frame = pd.DataFrame(predictions()).convert_dtypes()
    frame.loc[1, P] = pd.NA
    with pytest.raises(Refused, match="id 7"):
        score(frame, datapoints())


def test_load_gives_rows_or_a_frame_that_score_as_the_file_does():
    rows, frame = load(datapoints()), load(datapoints(), as_frame=True)
    assert (rows[5]["label"], list(frame["id"])) == (YES, IDS)
    assert (
        score(predictions(), rows)
        == score(predictions(), frame)
        == score(predictions(), datapoints())
    )


def test_load_picks_from_several_splits():
    both = {"val.model-aware.json": datapoints(None), "test.model-aware.json": datapoints()}
    assert [row["id"] for row in load(both, split="test")] == IDS
    with pytest.raises(Refused, match="val / model-aware"):
        load(both)


def test_a_result_has_each_datapoints_errors_and_the_metrics_that_are_means():
    rows = score(predictions(), datapoints()).by_datapoint()
    assert rows[3] == {"row": 4, "id": 11, "errors": 1, "accuracy": 0}
    assert sum(row["errors"] for row in rows) == 1
    first, _ = score(span_guesses(hard_labels=[[12, 14]]), answers()).by_datapoint()
    assert (first["errors"], first["iou"]) == (3, 0.4)


def test_a_result_is_a_table_in_a_notebook_and_still_plain_data():
    result = score(
        {"<b>.json": [{"id": row["id"], P: row[P]} for row in predictions()]}, datapoints()
    )
    assert "<td>accuracy</td><td>0.8333 [0.5000, 1.0000]</td>" in result._repr_html_()
    assert "&lt;b&gt;" in result._repr_html_()
    assert json.loads(json.dumps(dataclasses.asdict(result)))["metrics"] == result.metrics


def test_systems_are_compared_by_their_names():
    perfect = predictions(probabilities=[0, 0.2, 0.4, 0.6, 0.8, 1])
    comparison = compare({"mine": predictions(), "best": pd.DataFrame(perfect)}, datapoints())
    pair = comparison.pairs[0]
    assert (pair["first"], pair["second"], pair["metric"]) == ("mine", "best", "accuracy")
    assert pair["difference"] == pytest.approx(-1 / 6)
    assert [item["id"] for item in comparison.items] == [11]
    assert "<td>best</td>" in comparison._repr_html_()
    with pytest.raises(Refused, match="two or more"):
        compare([predictions()], datapoints())


def test_a_detector_runs_on_data_in_memory():
    predicted = detect(
        "majority", pd.DataFrame(datapoints()), fit=datapoints(None, [5, 5, 0], hyp="Other")
    )
    assert [(row["id"], row["label"]) for row in predicted] == [(n, YES) for n in IDS]
    assert codes(validate(detect("mark-all", answers()), answers())) == []
