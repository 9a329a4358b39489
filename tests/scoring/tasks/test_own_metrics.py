"""A task's own metric, offline."""

import json

import pytest
import tomli_w

import shroom_scoring as shroom
from shroom_scoring.tasks import read_task
from shroom_scoring.uncertainty import resamples
from tests.metric_examples import CODE, TASK, answers, doing, guesses, with_code
from tests.task_examples import REVIEWS, captions, review_guesses, reviews, span


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(resamples, "RESAMPLES", 40)
    resamples.draw_counts.cache_clear()
    yield
    resamples.draw_counts.cache_clear()


@pytest.fixture
def task_file(tmp_path):
    def write(code=CODE, task=TASK):
        (tmp_path / "mine.py").write_bytes(code.encode())
        (tmp_path / "task.toml").write_text(tomli_w.dumps(task))
        return tmp_path / "task.toml"

    return write


def warned(result):
    return {warning.code: warning.text for warning in result.warnings}


def test_islamicevals_official_score_holds(corpus):
    folder = corpus / "other-tasks"
    [case] = [
        each
        for each in json.loads((folder / "expected.json").read_text())
        if "question_f1" in each["metrics"]
    ]
    files = folder / case["predictions"], folder / case["gold"]
    result = shroom.score(*files, task=folder / case["task"])
    assert result.metrics == pytest.approx(case["metrics"], abs=1e-9)
    low, high = result.intervals["question_f1"]
    assert low < result.metrics["question_f1"] < high


@pytest.mark.parametrize("name_of", [str, lambda name: int(name[1:])])
@pytest.mark.parametrize("most", [40, 24])
def test_each_copy_of_a_group_counts_on_its_own(task_file, monkeypatch, name_of, most):
    """With groups of one size the metric is the accuracy, in resamples too if copies stay apart."""
    monkeypatch.setattr(resamples, "MOST_RESAMPLED", most)
    monkeypatch.setattr(resamples, "FEWEST_SAMPLED_GROUPS", 2)
    gold = [row | {"asked": name_of(row["asked"])} for row in answers()]
    result = shroom.score(guesses(21)[::-1], gold, task=task_file())
    assert (result.metrics["by_question"], result.warnings) == (pytest.approx(21 / 40), ())
    assert result.intervals["by_question"] == pytest.approx(result.intervals["accuracy"])


def test_the_signature_follows_the_code_and_not_its_line_endings(task_file):
    first, windows, other = (
        shroom.score(guesses(), answers(), task=task_file(code)).signature
        for code in (CODE, "\ufeff" + CODE.replace("\n", "\r\n"), doing("pass"))
    )
    assert first == windows != other


def test_code_inside_a_task_never_runs_offline(tmp_path):
    mark = tmp_path / "ran"
    inside = with_code(f"open({str(mark)!r}, 'w')\n{CODE}")
    (tmp_path / "task.toml").write_text(tomli_w.dumps(inside))
    for task in (inside, read_task(inside), tmp_path / "task.toml", TASK):
        result = shroom.score(guesses(), answers(), task=task)
        assert result.metrics == {"by_question": None, "accuracy": 0.7}
        assert list(warned(result)) == ["undefined"]
    assert not mark.exists()
    (tmp_path / "mine.py").write_text(inside["metric"]["by_question"]["code"])
    assert shroom.score(guesses(), answers(), task=tmp_path / "task.toml").metrics["by_question"]
    assert mark.exists()


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("raise KeyError('SECRET')", "KeyError"),
        ("raise SystemExit('SECRET')", "SystemExit"),
        ("return 'SECRET'", "TypeError"),
        ("return float('nan')", "finite"),
    ],
)
def test_a_failure_is_undefined_and_names_only_its_type(task_file, statement, named):
    result = shroom.score(guesses(), answers(), task=task_file(doing(statement)))
    assert result.metrics == {"by_question": None, "accuracy": 0.7}
    assert named in warned(result)["undefined"]
    assert "SECRET" not in warned(result)["undefined"]


def test_a_slow_metric_has_its_score_and_says_why_it_has_no_interval(task_file):
    result = shroom.score(guesses(), answers(), task=task_file(doing("time.sleep(0.04)")))
    assert (result.metrics["by_question"], result.intervals["by_question"]) == (1, None)
    assert list(warned(result)) == ["no-interval"]


def test_it_gets_every_criterion_and_private_column_and_ranks_before_the_criteria(task_file):
    check = (
        "assert set(gold['remark']) == {'SECRET-REMARK'} and gold['factual'].dtype == int; "
        "return (gold['fluency'] + predictions['p(factual)']).sum()"
    )
    task = task_file(doing(check), REVIEWS | {k: TASK[k] for k in ("metric", "metrics")})
    result = shroom.score(review_guesses(), reviews(), task=task)
    assert list(result.metrics) == ["by_question", "factual_accuracy", "fluency_accuracy"]
    assert result.metrics["by_question"] == 2 + 3


def test_spans_come_as_lists_of_dicts(task_file):
    code = doing("return predictions['spans'][0][0]['end'] + gold['spans'][0][1]['prob']")
    visions = read_task("shroom-visions").as_dict()
    task = task_file(code, visions | {"metric": TASK["metric"], "metrics": ["by_question"]})
    run = [{"id": "c0", "labels": [span(0, 3, "ocr")]}, {"id": "c1", "labels": []}]
    assert shroom.score(run, captions(), task=task).metrics == {"by_question": 3.25}


@pytest.mark.parametrize(
    ("name", "function", "code"),
    [
        ("mine", "../mine.py:by_question", CODE),
        ("mine", "mine.py", CODE),
        ("mine", "starter.py:by_question", CODE),
        ("mine", "absent.py:by_question", CODE),
        ("mine", "mine.py:misspelled", CODE),
        ("mine", "mine.py:by_question", "def by_question(:"),
        ("f1", "mine.py:by_question", CODE),
        ("two words", "mine.py:by_question", CODE),
    ],
)
def test_a_metric_that_cannot_work_is_refused_with_its_task(task_file, name, function, code):
    with pytest.raises(shroom.Refused):
        read_task(
            task_file(code, TASK | {"metrics": [name], "metric": {name: {"function": function}}})
        )
