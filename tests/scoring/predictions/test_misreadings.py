"""Files in forms that people really produce, and that are easy to misread."""

import json

import numpy as np
import pandas as pd
import pytest

import shroom_scoring
from shroom_scoring import Limits, Refused
from shroom_scoring.annotation.votes import VotableItem, read_votes
from shroom_scoring.datasets.files import load_datasets
from shroom_scoring.problems import Findings
from tests.examples import (
    IDS,
    PROBABILITIES,
    SCORES,
    WORD_PROBS,
    P,
    answers,
    changed,
    codes,
    datapoints,
    encoded,
    predictions,
    span_guesses,
    summaries,
    without,
)
from tests.scoring.forms import delimited, lines

CLEAN = {"accuracy": 0.5, "spearman": 0.4}
CLEAN_SPANS = {"iou": 0.571429, "cor": 0.402212}
PERFECT, PERFECT_SPANS = {"accuracy": 1, "spearman": 1}, {"iou": 1, "cor": 1}
PICKED = {"label_field": "y_pred", "probability_field": "y_prob"}
PICKED_SPANS = {"label_field": "pred_hard_labels", "probability_field": "pred_soft_labels"}


def load(content, name="val.json"):
    findings = Findings()
    datasets = load_datasets(encoded(content), name, Limits(), findings)
    findings.refuse_if_faulty()
    return datasets[0][1], findings.warnings


def votes_on(dataset, content):
    findings = Findings()
    items = [VotableItem(n, each.key, "pool", each.inputs) for n, each in enumerate(dataset.items)]
    ballots = read_votes(
        encoded(content), "votes", dataset.kind.scheme(), items, Limits(), findings
    )
    findings.refuse_if_faulty()
    return [ballot.vote for ballot in ballots], findings.warnings


def messages(problems):
    return "\n".join(problem.message for problem in problems)


@pytest.fixture(scope="module")
def cases(corpus):
    return corpus / "file-cases"


@pytest.mark.parametrize(
    ("run", "gold", "options", "expected", "warned"),
    [
        ("binary.json", "binary-gold.json", {}, CLEAN, ""),
        ("spans.jsonl", "spans-gold.jsonl", {}, CLEAN_SPANS, ""),
        ("keyed-by-index.json", "keyed-by-index-gold.json", {}, PERFECT, 'matched by "index"'),
        ("copied-gold-y-pred.csv", "binary-gold.json", PICKED, CLEAN, ""),
        ("copied-gold-spans.jsonl", "spans-gold.jsonl", {}, PERFECT_SPANS, '"pred_hard_labels"'),
        ("copied-gold-spans.jsonl", "spans-gold.jsonl", PICKED_SPANS, CLEAN_SPANS, ""),
        ("copied-gold-share-only.json", "binary-gold.json", {}, {"spearman": 1}, "own votes"),
        ("spans-on-stripped-text.jsonl", "spans-gold.jsonl", {}, {"iou": 0.6}, "differs from"),
        ("spans.jsonl", "gold-null-annotators.jsonl", {}, CLEAN_SPANS, ""),
        ("spans.jsonl", "gold-annotations-as-list.jsonl", {}, CLEAN_SPANS, ""),
        ("spans-csv-numpy-cells.csv", "spans-gold.jsonl", {}, CLEAN_SPANS, ""),
        ("json-id-to-probability.json", "binary-gold.json", {}, CLEAN, "No label to score"),
        ("json-encoded-twice.json", "binary-gold.json", {}, CLEAN, ""),
    ],
)
def test_a_real_case_gets_its_score(cases, run, gold, options, expected, warned):
    result = shroom_scoring.score(cases / run, cases / gold, **options)
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert len(result.warnings) == bool(warned)
    assert warned in messages(result.warnings)


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ("copied-gold-y-pred.csv", '"y_pred" beside "label"'),
        ("csv-no-header.csv", "No header row"),
        ("json-trailing-comma.json", "a comma follows the last entry"),
    ],
)
def test_a_real_case_is_refused_with_its_cause(cases, run, words):
    with pytest.raises(Refused, match=words):
        shroom_scoring.score(cases / run, cases / "binary-gold.json")


def test_the_real_case_of_bare_quotes(cases):
    dataset, _ = load((cases / "tsv-bare-quotes.tsv").read_bytes())
    assert [
        (item.inputs["hyp"], item.gold["criteria"]["label"]["answer"]) for item in dataset.items
    ] == [
        ('"Come here, she said.', True),
        ("It is raining.", False),
        ('Go home now."', False),
        ("Thank you.", False),
    ]


def test_the_real_case_of_utf_16_offsets(cases):
    pool, _ = load((cases / "votes-pool.jsonl").read_bytes())
    votes, warnings = votes_on(pool, (cases / "votes-utf16-offsets.csv").read_bytes())
    assert (votes, codes(warnings)) == ([{"hard_labels": [[23, 33]]}], ["utf-16-offsets"])


QUOTING = ['"Stop', "plain", 'here."', '"Whole"', '5" disk', "plain"]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_quotes_are_text_whether_or_not_the_writer_quotes(separator):
    rows = [{"id": n, "src": "s", "hyp": hyp, "label": n % 2} for n, hyp in enumerate(QUOTING)]
    bare = "\n".join(separator.join(map(str, row)) for row in [rows[0], *map(dict.values, rows)])
    for content in (bare, delimited(rows, separator)):
        assert [item.inputs["hyp"] for item in load(content)[0].items] == QUOTING


def test_a_quoted_cell_may_still_hold_lines_and_tabs():
    rows = changed(datapoints(), 1, hyp='One "line"\nand\tanother')
    assert load(delimited(rows, "\t"))[0].content_hash == load(rows)[0].content_hash


@pytest.mark.parametrize(
    "content",
    [
        "a,yes,0.1\nb,no,0.2\nc,yes,0.3",
        "a\tyes\nb\tno\nc\tyes",
        "1;yes;0,1\n2;no;0,2",
        "yes\nno\nyes",
    ],
)
def test_a_missing_header_is_named(problems, content):
    assert codes(problems(content)) == ["header"]


@pytest.mark.parametrize("content", ['{"id": 3, "label": 1,}', '{"id": 3}\n{"id": [7, ]}'])
def test_a_trailing_comma_is_named(problems, content):
    assert "a comma follows the last entry" in messages(problems(content))


@pytest.mark.parametrize(
    ("rows", "field", "gold"),
    [
        (predictions(), P, datapoints()),
        (predictions(), "label", datapoints()),
        (WORD_PROBS, "word_probs", summaries()),
        (span_guesses(), "hard_labels", answers()),
        (answers(), "soft_labels", answers()),
    ],
)
def test_an_object_of_values_by_id_is_read_in_every_kind(score, rows, field, gold):
    ids = {row["id"]: f"item-{number}" for number, row in enumerate(gold)}
    gold = [row | {"id": ids[row["id"]]} for row in gold]
    clean = score([{"id": ids[row["id"]], field: row[field]} for row in rows], gold)
    for wrap in (lambda value: value, lambda value: {field: value}):
        found = score({ids[row["id"]]: wrap(row[field]) for row in rows[::-1]}, gold)
        assert (found.metrics, codes(found.warnings)) == (clean.metrics, codes(clean.warnings))


def test_values_by_row_number_are_put_in_order(score):
    by_number = dict(list(enumerate(PROBABILITIES))[::-1])
    assert score(by_number, datapoints(None)).metrics == pytest.approx(SCORES)


def test_a_column_that_the_split_has_gives_the_order(score):
    keys = [f"en-{n}" for n in range(8, 14)]
    rows = [row | {"uid": key} for row, key in zip(predictions(None), keys, strict=True)]
    private = [row | {"uid": key} for row, key in zip(datapoints(None), keys, strict=True)]
    for gold in (private, datapoints(keys)):
        found = score(rows[::-1], gold)
        assert (found.metrics, codes(found.warnings)) == (pytest.approx(SCORES), ["by-column"])
    assert codes(score(rows[::-1], datapoints(None)).warnings) == ["maybe-reordered"]
    assert score(rows, datapoints(None)).warnings == ()


def test_a_row_count_is_not_taken_for_shuffled_ids(score):
    rows = [row | {"index": number} for number, row in enumerate(predictions(None))]
    assert score(rows, datapoints([5, 3, 0, 1, 4, 2])).metrics == pytest.approx(SCORES)


def test_a_differing_text_is_a_warning_in_every_kind(score):
    shifted = [row | {"hyp": f"Output {n + 1}"} for n, row in enumerate(predictions())]
    [warning] = score(shifted).warnings
    assert (warning.code, warning.count) == ("other-text", 6)
    spaced = [row | {"hyp": f" Output  {n}\r\n"} for n, row in enumerate(predictions())]
    assert score(spaced).warnings == ()
    edited = changed(WORD_PROBS, 1, candidate="Well. Cats chase.")
    assert "other-text" in codes(score(edited, summaries()).warnings)
    stripped = changed(span_guesses(), 0, model_output_text="Paris is in Spain")
    [warning] = score(stripped, answers(text=" Paris is in Spain")).warnings
    assert 'from character 0: "Paris is in Spain"' in warning.message


def test_a_differing_text_in_a_vote_is_a_warning():
    vote = {"item": "EN-1", "annotator": "a", "label": [[0, 5]], "model_output_text": "Paris"}
    assert codes(votes_on(load(answers(text=" Paris is in Spain"))[0], [vote])[1]) == ["other-text"]


def voted():
    """A labelled split with votes, and predictions beside them that mark nothing."""
    votes = {"a": [[9, 17]], "b": [[12, 17]], "c": [[12, 17]]}
    soft = [{"start": 9, "end": 12, "prob": 0.33}, {"start": 12, "end": 17, "prob": 1.0}]
    first, second = answers()
    rows = [
        first | {"annotations": votes, "soft_labels": soft},
        second | {"annotations": {"a": []}},
    ]
    return [row | {"my_pred": [], "my_pred_soft": []} for row in rows]


def test_copied_spans_are_refused_and_never_scored_once_a_field_is_picked(score, problems):
    rows = voted()
    assert "majority of the file's own votes" in messages(problems(rows, rows))
    assert "no probability" in messages(problems(without(rows, "annotations", "soft_labels"), rows))
    for options in ({"label_field": "my_pred"}, {"probability_field": "my_pred_soft"}):
        assert score(rows, rows, **options).metrics == {"iou": 0.5, "cor": 0.5}
    shares_only = without(rows, "my_pred", "my_pred_soft")
    assert "share of the file's own votes" in messages(score(shares_only, rows).warnings)


def test_copied_gold_is_refused_with_several_criteria(problems):
    gold = [
        {"index": f"en-{n}", "has_factual_mistakes": "y", "has_fluency_mistakes": "n"} for n in "12"
    ]
    found = problems([row | {"factual_pred": "n"} for row in gold], gold)
    assert set(codes(found)) == {"copied-gold"}
    assert 'Put your predictions in "has_factual_mistakes"' in found[0].message


@pytest.mark.parametrize(
    "reshape",
    [
        lambda votes: votes | {"absent": None},
        lambda votes: [{"annotator_id": name, "labels": vote} for name, vote in votes.items()],
        lambda votes: {"annotator_id": list(votes), "labels": list(votes.values())},
    ],
    ids=["nulls", "a list", "lists by field"],
)
def test_votes_load_in_the_shapes_that_arrow_gives(reshape):
    spans = without(voted(), "my_pred", "my_pred_soft")
    reshaped = [row | {"annotations": reshape(row["annotations"])} for row in spans]
    assert load(reshaped)[0].content_hash == load(spans)[0].content_hash
    named = [
        row | {"labels": reshape(dict(zip("abcde", row["labels"], strict=True)))}
        for row in datapoints()
    ]
    padded = [row | {"labels": [*row["labels"], None]} for row in datapoints()]
    assert {load(rows)[0].content_hash for rows in (named, padded)} == {
        load(datapoints())[0].content_hash
    }


def test_spans_load_as_lists_by_field():
    by_field = [
        row
        | {"soft_labels": {k: [s[k] for s in row["soft_labels"]] for k in ("start", "end", "prob")}}
        for row in answers()
    ]
    assert load(by_field)[0].content_hash == load(answers())[0].content_hash


@pytest.mark.parametrize(
    "rows", [datapoints(), summaries()[:1], voted()], ids=["binary", "words", "spans"]
)
def test_a_dataset_is_the_same_after_parquet_and_pandas(rows, tmp_path):
    rows = without(rows, "my_pred", "my_pred_soft")
    pd.DataFrame(rows).to_parquet(tmp_path / "data")
    frame = pd.read_parquet(tmp_path / "data")
    saved = [
        (tmp_path / "data").read_bytes(),
        frame.to_csv(),
        frame.to_json(orient="records", lines=True),
    ]
    assert {load(each)[0].content_hash for each in saved} == {load(rows)[0].content_hash}


def test_word_probabilities_are_read_as_numpy_prints_them(score):
    printed = [row | {"word_probs": repr(np.array(row["word_probs"]))} for row in WORD_PROBS]
    assert score(delimited(printed), summaries()).metrics == score(WORD_PROBS, summaries()).metrics


def test_a_row_is_counted_once_however_many_of_its_votes_are_faulty():
    with pytest.raises(Refused) as refused:
        load(changed(answers(), 0, annotations={"a": 1, "b": 2, "c": 3}))
    assert [problem.count for problem in refused.value.problems] == [1]


EMOJI = "🚒🚒 is in Spain"
IN_UNITS, IN_CODE_POINTS = {"start": 11, "end": 16, "text": "Spain"}, [[9, 14]]


def marked_in_units(span=IN_UNITS):
    rows = without(answers(text=EMOJI), "soft_labels")
    return changed(rows, 0, hard_labels=[span], annotations={"a": [span]})


def test_utf_16_offsets_are_converted_in_gold_predictions_and_votes(score):
    dataset, warnings = load(marked_in_units())
    gold = dataset.items[0].gold
    assert gold["hard_labels"] == gold["annotations"]["a"] == IN_CODE_POINTS
    assert "utf-16-offsets" in codes(warnings)
    found = score(span_guesses(soft_labels=[IN_UNITS | {"prob": 0.9}]), marked_in_units())
    assert (found.metrics, codes(found.warnings)) == (PERFECT_SPANS, ["utf-16-offsets"])
    vote = {"item": "EN-1", "annotator": "a", "label": json.dumps([IN_UNITS])}
    assert votes_on(dataset, delimited([vote]))[0] == [{"hard_labels": IN_CODE_POINTS}]


def test_a_span_that_quotes_its_text_rightly_changes_nothing(score):
    span = {"start": 8, "end": 14, "text": "Spain"}
    assert load(marked_in_units(span))[0].items[0].gold["hard_labels"] == [[8, 14]]
    assert score(span_guesses(hard_labels=[span]), marked_in_units(span)).warnings == ()


def test_a_span_that_quotes_another_text_is_never_silent(score):
    span = {"start": 3, "end": 5, "text": "Spain"}
    dataset, warnings = load(marked_in_units(span))
    assert "span-text" in codes(warnings)
    [warning] = score(
        lines(span_guesses(hard_labels=[span])), answers(text=EMOJI.ljust(17))
    ).warnings
    assert '"Spain", but [3, 5] is "is"' in warning.message
    with pytest.raises(Refused, match='whose "text" is not what its offsets cover'):
        votes_on(dataset, [{"item": "EN-1", "annotator": "a", "label": [span]}])


def test_the_spans_of_one_datapoint_are_limited(score, problems):
    rows, limits = span_guesses(hard_labels=[[0, 1]] * 3), Limits(spans=2)
    assert codes(problems(rows, answers(), limits=limits)) == ["too-many-spans"]
    assert (
        score(span_guesses(hard_labels=[[12, 17]] * 2), answers(), limits=limits).metrics["iou"]
        == 1
    )


def test_rows_and_values_grow_with_the_split(score, problems):
    ids, tight = list(range(200)), Limits(spare_rows=1, spare_values=1)
    rows = predictions(ids, [0.1] * 200)
    assert score(rows, datapoints(ids, [0] * 200), limits=tight).metrics["accuracy"] == 1
    assert codes(problems(rows, datapoints(IDS), limits=tight)) == ["too-many-values"]
    assert codes(problems(delimited(rows), limits=tight)) == ["too-many-rows"]
