"""The shapes that organizers' files come in, and the keys of a task that describe them."""

import io
from collections import Counter

import pandas
import pytest

from shroom_scoring.datasets.splits import read_splits
from shroom_scoring.offline import score
from shroom_scoring.problems import Refused
from shroom_scoring.tasks import parse_task, read_task


def task_with(fields=(), **keys):
    plain = {"kind": "binary", "metrics": ["accuracy"], "criteria": [{"name": "label"}]}
    return read_task(plain | {"fields": {"output": "answer", **dict(fields)}} | keys)


def dataset_of(source, task):
    [split] = read_splits(source, task)
    return split.dataset


def refusal_codes(function, *arguments, **options):
    with pytest.raises(Refused) as refused:
        function(*arguments, **options)
    return {problem.code for problem in refused.value.problems}


ROWS = [
    {"id": n, "q": f"Q{n // 2}", "meta": {"topic": n // 2}, "Part": part, "answer": f"A {n}"}
    | {"label": n % 2}
    for n, part in enumerate(["public", "Public", "private", "private"])
]


@pytest.mark.parametrize("roles", [{}, {"question": "q"}])
@pytest.mark.parametrize("column", ["q", "meta.topic"])
def test_a_group_or_a_portion_changes_no_hash_and_makes_nothing_public(roles, column):
    plain = dataset_of(ROWS, task_with(roles))
    grouped = dataset_of(ROWS, task_with(roles | {"group": column, "portion": "part"}))
    assert (plain.groups, plain.portions) == (None, None)
    assert grouped.content_hash == plain.content_hash
    assert grouped.groups[0] == grouped.groups[1] != grouped.groups[2] == grouped.groups[3]
    assert grouped.portions == ["public", "public", "private", "private"]
    item = plain.items[0]
    shown = [
        each.kind.schema.public_inputs(item.inputs, model_aware=True, extra=item.extra)
        for each in (plain, grouped)
    ]
    assert shown[0] == shown[1]


def test_a_portion_is_public_or_private_and_is_never_given_out():
    assert refusal_codes(dataset_of, ROWS, task_with({"portion": "q"})) == {"bad-portion"}
    assert refusal_codes(task_with, {"portion": "part"}, public=["Part"]) == {"bad-task"}
    assert refusal_codes(task_with, {"portion": "meta.part", "source": "meta"}) == {"bad-task"}


def accuracy(predictions, gold, task):
    result = score(predictions, gold, task=task)
    return result.metrics["accuracy"], {warning.code for warning in result.warnings}


def downloaded(dataset):
    schema = dataset.kind.schema
    return [
        dataset.kind.export(schema.public_inputs(i.inputs, model_aware=True, extra=i.extra), i.gold)
        for i in dataset.items
    ]


NESTED = [
    {
        "Meta": {"key": f"k{n}", "title": "T", "secret": n},
        "passages": [{"text": "a"}, {"text": "b"}],
    }
    | {"reply": {"choices": [{"text": f"A {n}"}]}, "scores": {"bad": n % 2}}
    for n in range(4)
]
NESTED_TASK = task_with(
    {"id": "meta.key", "source": "passages.text", "output": "reply.choices.0.text"},
    criteria=[{"name": "wrong", "field": "scores.bad"}],
    public=["meta.title"],
)


@pytest.mark.parametrize("form", [list, lambda rows: io.StringIO(pandas.DataFrame(rows).to_csv())])
def test_nested_columns_are_read_and_only_the_named_ones_are_given_out(form):
    dataset = dataset_of(form(NESTED), NESTED_TASK)
    assert downloaded(dataset)[1] == {
        "meta.key": "k1",
        "passages.text": "a\nb",
        "reply.choices.0.text": "A 1",
        "meta.title": "T",
        "scores.bad": 1,
    }
    assert downloaded(dataset_of(downloaded(dataset), NESTED_TASK)) == downloaded(dataset)
    for predictions in (NESTED[::-1], downloaded(dataset)[::-1]):
        assert accuracy(predictions, NESTED, NESTED_TASK) == (1, set())


def test_a_column_with_the_very_name_wins_over_a_nested_one():
    rows = [row | {"scores.bad": 1} for row in NESTED]
    assert {row["scores.bad"] for row in downloaded(dataset_of(rows, NESTED_TASK))} == {1}


def test_ids_of_several_columns_match_in_any_order_and_are_all_needed():
    task = task_with({"id": ["doc", "n"], "group": "doc"})
    assert read_task(task.as_dict()) == task == parse_task(task.as_toml())
    ids = [("a/1", "2"), ("a", "1/2"), ("007", "2"), ("a", "3")]
    gold = [{"doc": d, "n": n, "answer": "A", "label": k % 2} for k, (d, n) in enumerate(ids)]
    dataset = dataset_of(gold, task)
    assert [(row["doc"], str(row["n"])) for row in downloaded(dataset)] == ids
    assert dataset.groups == ["a/1", "a", "007", "a"]
    assert accuracy(gold[::-1], gold, task) == (1, set())
    partial = [{"doc": row["doc"], "label": row["label"]} for row in gold]
    assert "id-columns" in refusal_codes(score, partial, gold, task=task)


PARENTS = [
    {
        "doc": n,
        "article": f"S {n}",
        "parts": [{"text": f"A {n} {k}", "label": k % 2} for k in range(3)],
    }
    for n in range(2)
]


@pytest.mark.parametrize("ids", [{}, {"id": "doc"}, {"id": ["doc", "parts.text"]}])
def test_each_entry_of_rows_is_a_datapoint_in_its_parents_group(ids):
    fields = ids | {"source": "article", "output": "parts.text"}
    task = task_with(fields, rows="parts", criteria=[{"name": "bad", "field": "parts.label"}])
    dataset = dataset_of(PARENTS, task)
    assert list(Counter(dataset.groups).values()) == [3, 3]
    again = dataset_of(downloaded(dataset), task)
    assert (again.groups, again.gold) == (dataset.groups, dataset.gold)
    own = [row | {"parts": [p | {"bad": 0} for p in row["parts"]]} for row in PARENTS]
    assert accuracy(own, PARENTS, task)[0] == 4 / 6
    for predictions in (PARENTS[::-1], downloaded(dataset)[::-1]):
        assert accuracy(predictions, PARENTS, task)[0] == 1


@pytest.mark.parametrize("ids", ["id", ""])
def test_a_skipped_row_is_left_out_and_a_prediction_for_it_is_ignored(ids):
    task = task_with({"id": ids}, skip={"label": ["N/A"], "meta": {"topic": [9]}})
    gold = [ROWS[0], ROWS[1] | {"label": "n/a"}, ROWS[2] | {"meta": {"topic": 9}}, ROWS[3]]
    assert len(dataset_of(gold, task).items) == 2
    assert accuracy(gold, gold, task) == (1, {"skipped"})
    assert accuracy([gold[0], gold[3]], gold, task)[0] == 1


def test_a_folder_of_inputs_and_labels_is_joined_whatever_its_files_are_called():
    task = task_with(skip={"label": [-5]})
    labels = [{"id": n, "label": label} for n, label in enumerate([1, 0, -5, 1])]
    inputs = [{"id": row["id"], "answer": row["answer"]} for row in ROWS]
    dataset = dataset_of({"answers.json": labels[::-1], "texts.json": inputs}, task)
    assert (list(dataset.gold), dataset.has_texts) == (["0", "1", "3"], True)


def test_a_name_matches_with_its_accents_apart_or_in_full_width_letters():
    task = task_with(criteria=[{"name": "label", "yes": ["bịa"], "no": ["ok"]}])
    gold = [{"answer": "A", "label": "bịa"}, {"answer": "B", "label": "ok"}]
    assert accuracy([{"label": "bi\u0323a"}, {"label": "ｏｋ"}], gold, task) == (1, set())
