"""Reading and checking task files."""

import pickle
import tomllib

import pytest

from shroom_scoring import Refused
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.tasks import BUILT_IN, builtin_task, parse_task, read_task
from tests.task_examples import REVIEWS

FIELDS, (FACTUAL, FLUENCY) = REVIEWS["fields"], REVIEWS["criteria"]


@pytest.mark.parametrize("source", [*BUILT_IN, REVIEWS])
def test_a_task_passes_its_checks_and_comes_back_from_each_of_its_forms(source):
    task = read_task(source)
    assert read_task(task.as_dict()) == parse_task(task.as_toml()) == task
    assert parse_task('slug = "cup"\n' + task.as_toml(under="task")) == task
    assert pickle.loads(pickle.dumps(kind_of(task))) == kind_of(task)


def test_a_task_is_written_as_short_as_it_was_given():
    assert tomllib.loads(read_task(REVIEWS).as_toml()) == REVIEWS


def test_a_file_from_windows_reads_the_same(tmp_path):
    task = builtin_task("shroom-cap")
    (tmp_path / "task.toml").write_bytes(task.as_toml().replace("\n", "\r\n").encode("utf-16"))
    assert read_task(tmp_path / "task.toml") == task


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"metric": ["f1"]}, ["[metric.my_f1]", '"metrics"']),
        ({"metricks": ["f1"]}, ['"metricks" is not one of', '"metrics"']),
        ({"kind": "ternary"}, ['"ternary" is not one of "binary", "classes", "ratings"']),
        ({"metrics": ["f2"]}, ['"f2"', '"macro_f1"']),
        ({"metrics": ["iou"]}, ['"iou" can\'t score a binary task']),
        ({"metrics": ["spearman"]}, ['"spearman" needs votes', '"brier"']),
        ({"probabilities": False}, ['"brier" needs probabilities']),
        ({"metrics": 3}, ["metrics: 3 is not a list"]),
        ({"fields": FIELDS | {"outpt": "x"}}, ['"outpt" is not one of', '"output"']),
        ({"fields": {"id": "key"}}, ['needs "output"']),
        ({"fields": FIELDS | {"task": "Wrong"}}, ['task: "Wrong" holds gold']),
        ({"public": ["reads well"]}, ['"reads well" holds gold']),
        ({"public": ["p(factual)"]}, ['"p(factual)" holds gold']),
        ({"classes": ["a"]}, ["classes: A binary task doesn't take"]),
        ({"criteria": []}, ["at least one [[criteria]]"]),
        ({"criteria": [FACTUAL, FACTUAL]}, ['"factual" must differ']),
        ({"criteria": [FACTUAL | {"no": ["Y"]}]}, ['"y" is in both']),
        ({"criteria": [FACTUAL | {"yes": [""]}]}, ["yes: It needs a value"]),
        ({"criteria": [FACTUAL, FLUENCY | {"column": "x"}]}, ['number 2, "column" is not']),
        ({"criteria": [{"field": "x"}]}, ["name: This key is missing"]),
        ({"criteria": [FACTUAL | {"name": "a b"}]}, ['"a b" must be letters']),
        ({"file_names": [{"pattern": "("}]}, ["no regular expression"]),
    ],
)
def test_a_fault_is_named_with_what_there_is_instead(change, words):
    with pytest.raises(Refused) as refused:
        read_task(REVIEWS | change)
    assert [part for part in words if part not in str(refused.value)] == []


@pytest.mark.parametrize(
    ("source", "words"),
    [("shroom-caps", '"shroom-cap", "shroom-visions"'), ("absent.toml", "No such file")],
)
def test_a_task_that_isnt_there_is_refused(source, words):
    with pytest.raises(Refused, match=words):
        read_task(source)


def test_metrics_are_offered_only_where_the_task_has_what_they_need():
    def offered(name):
        return {metric.name for metric in kind_of(builtin_task(name)).metrics.offered()}

    needing_more = {"spearman", "pearson", "kendall", "roc_auc", "average_precision", "brier"}
    assert offered("shroom-2024") - offered("shroom-cap") == needing_more
    assert offered("shroom-visions") - offered("mu-shroom") == {"cor_by_class", "char_macro_f1"}


def test_shroom_caps_answers_say_that_yes_is_a_mistake():
    verdicts = [each.verdict(True) for each in kind_of(builtin_task("shroom-cap")).criteria]
    assert verdicts == ["Factual mistakes: yes", "Fluency mistakes: yes"]
