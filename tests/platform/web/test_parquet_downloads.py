import io

import pandas as pd
import pytest

from shroom_platform.datasets.models import Split
from tests.examples import answers, datapoints, summaries
from tests.platform.helpers import API, PAGES, Person, load, text


def voted_answers():
    votes = [{"a": [[12, 17]], "b": []}, {"c": []}]
    return [row | {"annotations": each} for row, each in zip(answers(), votes, strict=True)]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("val.model-aware.json", datapoints(["1", "2", "3", "4", "5", "six"])),
        ("val.frank.json", summaries()),
        ("val.en.json", voted_answers()),
    ],
    ids=["binary", "words", "spans"],
)
def test_a_split_as_parquet_opens_in_pandas_and_imports_as_its_json_does(db, name, rows):
    load({name: rows}, open=True)
    person, split = Person("someone"), Split.objects.get()
    url = f"{API}data/val/{split.track.slug}"
    response = person.get(url + "?format=parquet")
    assert f"{split}.parquet" in response["Content-Disposition"]
    content = b"".join(response)
    assert len(pd.read_parquet(io.BytesIO(content))) == len(rows)
    assert "format=parquet" in text(person.get(PAGES + "data/"))

    load({name: content}, "from-parquet")
    load({name: b"".join(person.get(url))}, "from-json")
    hashes = Split.objects.exclude(pk=split.pk).values_list("current__content_hash", flat=True)
    assert (len(hashes), len(set(hashes))) == (2, 1)


def test_parquet_has_no_hidden_gold(cast):
    response = cast.owner.get(API + "data/test/model-aware?format=parquet")
    columns = set(pd.read_parquet(io.BytesIO(b"".join(response))).columns)
    assert "hyp" in columns
    assert columns.isdisjoint({"label", "labels", "p(Hallucination)"})
