import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

from shroom_scoring import Refused
from shroom_scoring.kinds.spans.display import shaded
from shroom_scoring.metrics.detection import detection_metrics
from tests.examples import WORD_PROBS, answers, changed, span_guesses, summaries
from tests.scoring.datasets.test_datasets import exported, load
from tests.scoring.forms import lines, workbook
from tests.scoring.predictions.test_properties import json_values


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=2, max_size=40))
def test_word_metrics_equal_scikit_learns_and_their_definitions(case):
    gold, scores = map(np.array, zip(*case, strict=True))
    assume(0 < gold.sum() < len(gold))
    precision, recall, _ = precision_recall_curve(gold, scores)
    levels = np.unique(recall)
    best = [precision[recall >= level].max() for level in levels[1:]]
    assert detection_metrics(gold, scores) == pytest.approx(
        {
            "pr_auc": np.diff(levels) @ best,
            "best_f1": (2 * precision * recall / np.maximum(precision + recall, 1e-9)).max(),
            "roc_auc_strict": (scores[gold][:, None] > scores[~gold]).mean(),
            "average_precision": average_precision_score(gold, scores),
            "roc_auc": roc_auc_score(gold, scores),
        }
    )


@pytest.mark.parametrize("form", [lines, workbook, lambda rows: pd.DataFrame(rows).to_csv()])
def test_words_are_pooled_and_each_type_is_scored_without_the_other(score, form):
    metrics = score(form(WORD_PROBS[::-1]), form(summaries())).metrics
    assert (metrics["roc_auc_strict"], metrics["roc_auc"], metrics["pr_auc"]) == (
        6 / 8,
        6.5 / 8,
        0.75,
    )
    assert (metrics["extrinsic_roc_auc_strict"], metrics["intrinsic_roc_auc_strict"]) == (1, 0.5)


def test_a_wrong_number_of_words_names_the_id_and_both_numbers(problems):
    rows = changed(changed(WORD_PROBS, 0, word_probs=[0.1]), 1, word_probs=[0.1, None])
    assert [problem.examples for problem in problems(rows, summaries())] == [
        ("row 2 (id b, null)",),
        ("id a (expected 4, found 1)",),
    ]


@pytest.mark.parametrize(
    ("first", "iou", "characters"),
    [
        ({"hard_labels": [[12, 17], [-1, -1]]}, 1, [0] * 12 + [1] * 5),
        ({"hard_labels": [[7, 14]]}, 0.2, [0] * 7 + [1] * 7 + [0] * 3),
        (
            {
                "soft_labels": [
                    {"start": 0, "end": 17, "prob": 0.5},
                    {"start": 15, "end": 17, "prob": 0.6},
                ]
            },
            0.4,
            [0.5] * 15 + [0.6] * 2,
        ),
        (
            {
                "soft_labels": [{"start": 12, "end": 17, "prob": 1.2}, {"start": 3, "end": 3}],
                "hard_labels": [],
            },
            0,
            [0] * 12 + [1.2] * 5,
        ),
    ],
)
def test_absent_labels_are_derived_and_empty_spans_dropped(score, first, iou, characters):
    cor = spearmanr([0] * 9 + [0.3] * 3 + [0.9] * 5, characters).statistic
    metrics = score(lines(span_guesses(**first)), lines(answers())).metrics
    assert metrics == pytest.approx({"iou": (iou + 1) / 2, "cor": (cor + 1) / 2})


@pytest.mark.parametrize(
    ("first", "words"),
    [
        ({"hard_labels": [[12, 18]]}, "id EN-1 (expected 0 ≤ start < end ≤ 17, found [12, 18])"),
        ({"hard_labels": [[5, 2]]}, "found [5, 2]"),
        ({"hard_labels": [1, 2]}, "not a list of [start, end] pairs"),
        ({"soft_labels": [{"start": 1, "end": 2}]}, 'a finite "prob"'),
        ({"hard_labels": None}, "Rows with neither"),
    ],
)
def test_a_bad_span_names_its_id(problems, first, words):
    [problem] = problems(span_guesses(**first), answers())
    assert words in problem.message
    assert "EN-1" in problem.message


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (
            changed(summaries(), 1, intrinsic_hallucinations=[1]),
            "row 2 (id b, expected 2, found 1)",
        ),
        (changed(summaries(), 1, sentence="Dogs chase."), "sentence that is not in"),
        (changed(answers(), 1, hard_labels=[[0, 99]]), "gold span outside the text"),
    ],
)
def test_a_bad_dataset_row_is_named(rows, words):
    with pytest.raises(Refused) as refused:
        load(rows)
    assert words in str(refused.value)


def test_a_released_file_survives_export_and_import(corpus):
    for path in (*corpus.glob("cnndm-words/*"), *corpus.glob("mu-shroom-2025/*.ca-*")):
        dataset = load(path.read_bytes())[0]
        again = load(exported(dataset, "release"))[0]
        assert [(i.inputs, i.gold) for i in again.items] == [
            (i.inputs, i.gold) for i in dataset.items
        ]


def test_shading_never_tears_a_vowel_sign_from_its_consonant():
    runs = shaded("कि ताब", {"hard_labels": [[1, 2]], "soft_labels": [[1, 2, 1.0]]})
    assert [(run["text"], run["is_hard"]) for run in runs] == [("कि", True), (" ताब", False)]


@settings(max_examples=300)
@given(st.data())
def test_no_odd_cell_gives_a_traceback(score, data):
    files = data.draw(st.sampled_from([(WORD_PROBS, summaries()), (span_guesses(), answers())]))
    files, side = list(files), data.draw(st.integers(0, 1))
    field = data.draw(
        st.sampled_from([*files[side][0], "annotations", "soft_labels", "aligned_to"])
    )
    files[side] = changed(
        files[side], data.draw(st.integers(0, 1)), **{field: data.draw(json_values)}
    )
    try:
        result = score(*files)
    except Refused as refused:
        result = refused.problems[0]
    assert result
