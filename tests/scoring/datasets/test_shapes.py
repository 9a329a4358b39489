"""The shapes that organizers' files come in, and the keys of a task that describe them."""

import pytest

from shroom_scoring.datasets.splits import read_splits
from shroom_scoring.problems import Refused
from shroom_scoring.tasks import read_task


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
