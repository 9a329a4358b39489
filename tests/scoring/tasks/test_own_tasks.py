"""Loading, scoring and exporting the data of tasks that organizers define."""

import json

import pytest

import shroom_scoring
from shroom_scoring import Limits, Refused
from shroom_scoring.datasets.files import load_datasets
from shroom_scoring.datasets.splits import locate, merge
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import optional_task, read_task
from tests.examples import changed, codes, datapoints, encoded, without, zipped
from tests.scoring.forms import delimited, lines
from tests.task_examples import (
    FLUENCY,
    REVIEW_SCORES,
    REVIEWS,
    SOURCES,
    captions,
    responses,
    review_guesses,
    reviews,
    span,
)

TEXTS = ("asked", "answer", "system", "topic", "remark")


def load(content, task=REVIEWS, name="data.json"):
    findings = Findings()
    loaded = load_datasets(encoded(content), name, Limits(), findings, task=optional_task(task))
    findings.refuse_if_faulty()
    return loaded[0][1]


def exported(dataset):
    kind = dataset.kind
    return [
        kind.export(
            kind.schema.public_inputs(item.inputs, model_aware=True, extra=item.extra),
            item.gold,
            "release",
        )
        for item in dataset.items
    ]


def test_the_official_scorers_figures_hold(corpus):
    cases = json.loads((corpus / "expected-tasks.json").read_text())
    assert cases
    for case in cases:
        for task in (case["task"], None):
            files = corpus / case["predictions"], corpus / case["gold"]
            result = shroom_scoring.score(*files, task=task)
            assert result.metrics == pytest.approx(case["metrics"], abs=1e-9)
            assert {warning.code for warning in result.warnings} <= {"no-groups"}


@pytest.mark.parametrize("gold", [reviews(), delimited(reviews()), without(reviews(), *TEXTS)])
def test_each_criterion_has_its_own_metrics_and_intervals(score, gold):
    result = score(review_guesses()[::-1], gold, task=REVIEWS)
    assert result.metrics == pytest.approx(REVIEW_SCORES)
    assert list(result.metrics) == list(REVIEW_SCORES)
    assert result.intervals["fluency_macro_f1"] == (1, 1)
    assert result.intervals["factual_macro_f1"][0] < 0.5
    assert result.signature.startswith("kind:binary|factual_macro_f1:1|fluency_macro_f1:1|")


def test_a_column_named_after_the_criterion_wins_over_copied_gold(score):
    rows = [
        {**row, "factual": guess["wrong"] == "y", "fluency": fluency}
        for row, guess, fluency in zip(reviews(), review_guesses(), FLUENCY, strict=True)
    ]
    result = score(rows, reviews(), task=REVIEWS | {"metrics": ["macro_f1"]})
    assert list(result.metrics.values()) == pytest.approx([2 / 3, 1])
    assert result.warnings == ()


def test_one_criterions_view_takes_the_same_gold_and_predictions():
    dataset = load(reviews())
    fluency = dataset.kind.analysis(dataset.kind.criteria[1])
    gold = list(dataset.gold.values())
    predictions = [{"factual": (0, 0.0), "fluency": (n, float(n))} for n in FLUENCY]
    scores = fluency.metrics.evaluate(gold, predictions, Findings())
    assert scores == {"fluency_macro_f1": 1, "fluency_brier": 0}
    assert not fluency.judge(gold, predictions).wrong.any()
    assert dataset.kind.analysis().judge(gold, predictions).wrong.sum() == 3


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (
            changed(reviews(), 2, wrong="?"),
            '"wrong" is not one of "y", "n" (1): row 3 (id r2',
        ),
        (changed(reviews(), 2, wrong=""), 'without a label in "wrong"'),
        (without(reviews(), "reads_well"), 'no field "reads_well". It has "key"'),
        (without(reviews(), "answer"), 'no field "answer", only "key", "asked"'),
        (without(reviews(), "topic", "key"), 'no field "key", "topic"'),
        (changed(reviews(), 2, key="r0"), "Repeated ids (1): r0"),
    ],
)
def test_a_dataset_that_doesnt_fit_its_task_is_refused_in_the_tasks_own_words(rows, words):
    with pytest.raises(Refused) as refused:
        load(rows)
    assert words in str(refused.value)


def test_a_misnamed_output_is_not_taken_for_labels_alone():
    with pytest.raises(Refused, match='no field "reply", only'):
        load(reviews(), REVIEWS | {"public": [], "fields": {"output": "reply"}})


def test_a_misnamed_label_is_named_when_scoring(problems):
    task = REVIEWS | {"criteria": [{"name": "factual", "field": "wong"}]}
    [problem] = problems([{"key": f"r{n}", "factual": 1} for n in range(6)], reviews(), task=task)
    assert '"wong"' in problem.message
    assert '"wrong"' in problem.message


def test_a_number_is_refused_in_a_column_where_it_could_mean_either(problems):
    [problem] = problems(changed(review_guesses(), 0, reads_well=1), reviews(), task=REVIEWS)
    assert '"reads_well" is not one of "badly", "well", "fairly"' in problem.message


def test_a_gold_column_in_which_one_means_no_keeps_its_meaning(score):
    criterion = {"name": "wrong", "field": "faithful", "yes": [0], "no": [1]}
    task = {"kind": "binary", "fields": {"output": "text"}, "criteria": [criterion]}
    gold = [{"text": "a", "faithful": 1}, {"text": "b", "faithful": 0}]
    for guesses in (without(gold, "text"), [{"wrong": 0}, {"wrong": 1}]):
        assert score(guesses, gold, task=task).metrics == {"accuracy": 1, "macro_f1": 1}


def test_any_of_several_columns_can_say_yes(score):
    criteria = [{"name": "bad", "field": ["loops", "invents"]}]
    task = {"kind": "binary", "fields": {"output": "mt"}, "criteria": criteria}
    gold = [{"mt": f"t{n}", "loops": n % 2, "invents": n // 2} for n in range(4)]
    assert exported(load(gold, task)) == gold
    assert score(without(gold, "mt"), gold, task=task).metrics["accuracy"] == 1
    assert score([{"bad": n > 1} for n in range(4)], gold, task=task).metrics["accuracy"] == 0.75


def test_an_empty_id_ignores_a_column_of_repeated_ids(score):
    task = {"kind": "binary", "fields": {"id": "", "output": "t"}, "criteria": [{"name": "bad"}]}
    gold = [{"ID": 1, "t": "a", "bad": "yes"}, {"ID": 1, "t": "b", "bad": "no"}]
    assert exported(load(gold, task)) == without(gold, "ID")
    assert score([{"bad": 1}, {"bad": 0}], gold, task=task).metrics["accuracy"] == 1


def test_a_download_has_the_tasks_columns_and_no_other():
    dataset = load(reviews())
    assert exported(dataset) == without(reviews(), "remark")
    assert load(exported(dataset)).gold == dataset.gold


@pytest.mark.parametrize(
    ("rows", "task", "labels"),
    [(reviews(), REVIEWS, ("wrong", "reads_well")), (captions(), "shroom-visions", ("labels",))],
)
def test_inputs_and_labels_join_in_either_order(rows, task, labels):
    [key] = kind_of(read_task(task)).schema.id_columns
    inputs = load(without(rows, *labels), task)
    gold = load([{name: row[name] for name in (key, *labels)} for row in rows], task)
    for first, second in ((inputs, gold), (gold, inputs)):
        findings = Findings()
        assert merge(first, second, findings).content_hash == load(rows, task).content_hash
        assert findings.fault.gathered() == findings.warnings == ()


def test_nlg_tasks_are_free_text():
    rows = changed(changed(datapoints(), 0, task="Data to text"), 1, task="dm")
    assert [item.inputs["task"] for item in load(rows, None).items[:2]] == ["Data to text", "DM"]


def test_a_span_keeps_its_class_from_import_to_export():
    rows = exported(load(captions(), None))
    assert rows[0]["labels"] == [span(0, 3, "miscounting", prob=0.5), span(0, 7, "OCR", prob=0.25)]
    assert rows[1] == captions()[1]


def test_overlapping_spans_add_up_in_the_gold_and_overwrite_in_a_prediction(score):
    spans = [span(0, 7, "OCR", prob=0.1), span(0, 3, "other", prob=0.9)]
    result = score([{"id": "c0", "labels": spans}, {"id": "c1", "labels": []}], captions())
    mean = (1 / 3 + 1) / 2  # only OCR is on both sides, and the second has no span
    assert result.metrics == pytest.approx({"cor_summed": 1, "cor_by_class": mean, "iou_any": 1})


@pytest.mark.parametrize("bad", [span(0, 3, "typo"), {"start": 0, "end": 3}])
def test_a_span_needs_a_known_class(problems, bad):
    [problem] = problems([{"id": "c0", "labels": [bad]}, {"id": "c1", "labels": []}], captions())
    assert '"label" is not one of "invention", "mischaracterization"' in problem.message


def test_spans_alone_give_the_metrics_that_need_no_text(score):
    gold = [{"id": row["id"], "labels": row["labels"]} for row in captions()]
    result = score(gold, gold, task="shroom-visions")
    assert result.metrics == {"cor_summed": None, "cor_by_class": None, "iou_any": 1}
    assert "needs the texts" in result.warnings[0].message


def test_ragtruth_is_scored_by_response_and_by_character_on_the_split_that_was_predicted(score):
    guesses = [
        {"id": 0, "labels": [{"start": 21, "end": 24}]},
        {"id": 1, "labels": [[0, 3]]},
        {"id": 2, "labels": []},
    ]
    assert score(guesses, lines(responses())).metrics == pytest.approx(
        {
            "response_f1": 1 / 2,
            "response_precision": 1 / 2,
            "response_recall": 1 / 2,
            "char_precision": 2 / 6,
            "char_recall": 2 / 10,
            "char_f1": 4 / 16,
        }
    )


def test_ragtruth_is_joined_to_its_sources_and_divided_by_its_split_column():
    files = {"source_info.jsonl": lines(SOURCES), "response.jsonl": lines(responses())}
    dataset = load(zipped(files), None, "data.zip")
    first = exported(dataset)[0]
    assert (first["source_info"], first["task_type"]) == ('{"opened": 1921}', "QA")
    assert first["labels"] == responses()[0]["labels"]
    assert "quality" not in first
    places = locate("response.jsonl", dataset)
    assert {place.split: len(place.dataset.items) for place in places} == {"test": 3, "train": 1}

    with pytest.raises(Refused) as refused:
        load(zipped(files | {"source_info.jsonl": lines(SOURCES[:1])}), None, "data.zip")
    assert codes(refused.value.problems) == ["unknown-source"]
    with pytest.raises(Refused, match="Import it together with those rows"):
        load(lines(SOURCES), None)


def test_words_take_their_own_columns(score):
    fields = {"output": "summary", "source": "document", "extrinsic": "tags"}
    task = {"kind": "words", "metrics": ["roc_auc"], "fields": fields}
    gold = [{"summary": "Snow fell today", "document": "Snow fell.", "tags": [0, 0, 1]}]
    assert score([{"word_probs": [0.1, 0.2, 0.9]}], gold, task=task).metrics["roc_auc"] == 1
    assert load(exported(load(gold, task)), task).gold == load(gold, task).gold


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("en_valid_data.jsonl", ("val", "en")),
        ("cap.zip/HI_train2_label.jsonl", ("train2", "hi")),
        ("test.es.jsonl", ("test", "es")),
        ("data.jsonl", (None, None)),
    ],
)
def test_a_tasks_patterns_give_split_and_track(name, place):
    [found] = locate(name, load([{"index": "a", "output_text": "b"}], None))
    assert (found.split, found.track) == place
