"""Downloads and bundles give back the label values that came in."""

import csv
import io
import json
import zipfile

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from shroom_platform.datasets.downloads import FORMATS
from shroom_platform.datasets.models import Gold, SplitVersion
from shroom_platform.reports.bundles.archive import write_bundle
from shroom_scoring import load as rows_of
from shroom_scoring.files.parquet import write_parquet
from shroom_scoring.tasks import read_task
from tests.platform.helpers import API, PAGES, Person, configure, load, plan, text
from tests.platform.reports.bundles.bundling import offer
from tests.scoring.forms import delimited, lines, workbook

VALUES = ["contra", "neutr", "entail", "unsure"]
OUTPUT = "one two three four"
TEXTS = ["@user (a)", ' a, space\tand\n"quotes" ', "'quoted", "- a dash, é"]
PARTS = ["007", "a/b", "x%2F", "@1"]
TYPES = ("intrinsic", "extrinsic")
FIELDS = {"id": "id", "output": "claim"}
RELATION = {"name": "wrong", "field": "relation", "yes": VALUES[:2], "no": VALUES[2:]}
NLI = {"kind": "binary", "fields": FIELDS, "criteria": [RELATION]}


def binary(**criterion):
    return NLI | {"criteria": [RELATION | criterion]}


def words(picks):
    bits = {"intrinsic": [pick % 2 for pick in picks], "extrinsic": [pick // 2 for pick in picks]}
    return {"article": "An article", **{name: [labels] for name, labels in bits.items()}}


def spans(picks):
    return {"marks": [{"start": n, "end": n + 2, "label": VALUES[p]} for n, p in enumerate(picks)]}


SHAPES = {
    "words as values": (NLI, lambda picks: {"relation": VALUES[picks[0]]}),
    "numbers as values": (binary(yes=[2, 3], no=[0, 1]), lambda picks: {"relation": picks[0]}),
    "votes": (
        binary(votes="votes"),
        lambda picks: {"votes": [VALUES[pick] for pick in picks[:3]]},
    ),
    "several columns": (
        binary(field=["first", "second"]),
        lambda picks: {"first": VALUES[picks[0]], "second": VALUES[picks[1]]},
    ),
    "two criteria": (
        NLI | {"criteria": [RELATION, RELATION | {"name": "odd", "field": "style"}]},
        lambda picks: {"relation": VALUES[picks[0]], "style": VALUES[picks[1]]},
    ),
    "classes": (
        NLI | {"kind": "classes", "criteria": [{"name": "relation", "classes": VALUES}]},
        lambda picks: {"relation": VALUES[picks[0]]},
    ),
    "ratings": (
        NLI | {"kind": "ratings", "criteria": [{"name": "stars"}]},
        lambda picks: {"stars": picks[0] / 2},
    ),
    "nested columns": (
        binary(field="gold.relation") | {"public": ["about.topic"]},
        lambda picks: {"gold.relation": VALUES[picks[0]], "about.topic": TEXTS[picks[1]]},
    ),
    "ids of several columns": (
        NLI | {"fields": FIELDS | {"id": ["id", "part"]}},
        lambda picks: {"part": PARTS[picks[1]], "relation": VALUES[picks[0]]},
    ),
    "a span's own keys": (
        {
            "kind": "spans",
            "span_rows": True,
            "start_key": "from",
            "end_key": "to",
            "probability_key": "sure",
            "fields": FIELDS,
        },
        lambda picks: {
            "claim": TEXTS[picks[1]],
            "spans": [{"from": 0, "to": 1 + picks[0], "sure": 0.75}],
        },
    ),
    "words": (
        {
            "kind": "words",
            "fields": FIELDS | {"source": "article"} | {name: name for name in TYPES},
        },
        words,
    ),
    "spans": (
        {
            "kind": "spans",
            "probabilities": False,
            "classes": VALUES,
            "fields": FIELDS | {"spans": "marks"},
        },
        spans,
    ),
}
"""For each shape of gold, its task and a function that makes a row's labels from four numbers."""
WRITERS = {
    "json": json.dumps,
    "jsonl": lines,
    "csv": delimited,
    "tsv": lambda rows: delimited(rows, "\t"),
    "xlsx": lambda rows: workbook(rows, index=False),
    "parquet": write_parquet,
}


def test_a_table_holds_no_formula_and_leaves_other_texts_alone():
    risky = ["=1+1", " @SUM(A1)", "+cmd|x", "-2+3", "- 1+SUM(A1)"]
    rows = [{"text": each} for each in [*risky, "- a point", "-1.5", "'quoted'"]]
    written = b"".join(FORMATS["csv"].write(rows)).decode("utf-8-sig")
    cells = [row["text"] for row in csv.DictReader(io.StringIO(written))]
    assert cells == [*(f"'{each}" for each in risky), "- a point", "-1.5", "'quoted'"]
    rows = [{"id": n, "claim": each} for n, each in enumerate([*risky, "'=1", "a\r\nb", "''-x"])]
    assert rows_of(io.BytesIO(b"".join(FORMATS["csv"].write(rows))), task=NLI) == rows


def download(reader, file_format="json"):
    return b"".join(reader.get(f"{API}data/val/main", {"format": file_format}))


@pytest.mark.parametrize("shape", SHAPES)
def test_four_label_values_come_back_from_downloads_and_the_bundle(shape):
    task, labels = SHAPES[shape]
    configure(title="Claims", task=task)
    reader = Person("reader", admin=True)

    @settings(max_examples=3)
    @given(st.lists(st.lists(st.integers(0, 3), min_size=4, max_size=4), min_size=2, max_size=6))
    def check(picks):
        rows = [{"id": n, "claim": OUTPUT, **labels(each)} for n, each in enumerate(picks)]

        def as_sent(found):
            return [{column: row[column] for column in rows[0]} for row in found]

        for ending, write in WRITERS.items():
            with transaction.atomic():
                competition = load({f"val.{ending}": write(rows)})
                assert as_sent(json.loads(download(reader))) == rows
                for file_format in FORMATS:
                    file = {f"val.{file_format}": io.BytesIO(download(reader, file_format))}
                    assert as_sent(rows_of(file, task=task)) == rows
                offer(competition, splits=["val"])
                bundle = zipfile.ZipFile(
                    io.BytesIO(b"".join(write_bundle(competition.bundles.get())))
                )
                assert as_sent(map(json.loads, bundle.open("data/val.main.jsonl"))) == rows
                transaction.set_rollback(True)

    check()


ROWS = [{"id": n, "claim": f"Claim {n}", "relation": value} for n, value in enumerate(VALUES)]
PLAIN = [
    {"id": n, "claim": f"Claim {n}", "wrong_yes_or_no": answer}
    for n, answer in enumerate(["yes", "yes", "no", "no"])
]


@pytest.fixture
def reader():
    configure(title="Claims", task=NLI)
    load({"val.json": ROWS})
    return Person("reader", admin=True)


def forget_the_values():
    """Leave the labels as annotation does, or an import that didn't store their values."""
    for gold in Gold.objects.all():
        del gold.data["criteria"]["wrong"]["given"]
        gold.save()


def test_labels_without_their_values_are_a_plain_column_until_the_file_comes_again(reader):
    forget_the_values()
    assert json.loads(download(reader)) == PLAIN
    [split] = plan({"val.json": ROWS}).splits
    assert (split.outcome, len(split.new_values)) == ("unchanged", 4)
    load({"val.json": ROWS})
    assert json.loads(download(reader)) == ROWS
    assert SplitVersion.objects.count() == 1
    assert not plan({"val.json": ROWS}).changes_anything


def test_the_plain_column_is_the_same_gold_and_wipes_no_values(reader):
    assert not plan({"val.json": PLAIN}).changes_anything


def test_another_value_with_the_same_meaning_changes_the_download_and_no_version(reader):
    rows = [ROWS[0] | {"relation": "neutr"}, *ROWS[1:]]
    load({"val.json": rows})
    assert json.loads(download(reader)) == rows
    assert SplitVersion.objects.count() == 1


def test_values_that_the_task_has_given_another_meaning_are_not_written(reader):
    configure(task=binary(yes=["neutr", "entail"], no=["contra", "unsure"]))
    first, second, *_ = json.loads(download(reader))
    assert (first, second) == (PLAIN[0], ROWS[1])


@pytest.mark.parametrize("name", ["wrong", "contains", "range"])
def test_datapoints_are_filtered_by_a_criterion_whatever_its_name(name):
    load({"val.json": ROWS}, task=read_task(binary(name=name)))
    page = Person("reader", admin=True).get(f"{PAGES}data/val/main/", {name: "yes"})
    assert [row["id"] in (0, 1) for row in ROWS] == [row["claim"] in text(page) for row in ROWS]
