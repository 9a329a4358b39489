import pandas as pd
import pytest

from shroom_scoring import Refused, validate
from tests.examples import (
    IDS,
    NO,
    PROBABILITIES,
    SCORES,
    YES,
    P,
    changed,
    codes,
    datapoints,
    predictions,
    without,
    zipped,
)
from tests.scoring.forms import delimited, lines, mapped

GOOD = predictions()


def with_texts(gold):
    return [
        {"src": g["src"], "hyp": g["hyp"]} | p for g, p in zip(gold, predictions(None), strict=True)
    ]


def copied_gold():
    rows = []
    for item, guess in zip(datapoints(), GOOD, strict=True):
        share = item["labels"].count(YES) / 5
        gold = {"label": YES if share > 0.5 else NO, P: share}
        rows.append(item | gold | {"predicted": guess["label"], "predicted_p": guess[P]})
    return rows


@pytest.mark.parametrize(
    ("content", "gold", "warnings"),
    [
        (predictions(None), datapoints(), ["by-position"]),
        (predictions(None), datapoints(None), []),
        (predictions(range(6)), datapoints(None), []),
        (GOOD, datapoints(None), ["by-position"]),
        (with_texts(datapoints())[::-1], datapoints(None), ["by-text"]),
        (
            mapped(with_texts(datapoints()), hyp=lambda text: text + " ."),
            datapoints(None),
            ["other-text"],
        ),
        (pd.DataFrame(predictions(None))[::-1].to_json(), datapoints(None), ["by-index"]),
        (pd.DataFrame(GOOD).set_index("id")[::-1].to_json(), datapoints(), []),
        (without(GOOD, "label"), datapoints(), ["derived-label"]),
        (
            P + "\n" + "\n".join(f"{p}".replace(".", ",") for p in PROBABILITIES),
            datapoints(None),
            ["derived-label"],
        ),
        (mapped(GOOD, p=lambda p: f"{p * 100:.0f} %"), datapoints(), []),
        (mapped(GOOD, p=lambda p: p * 100), datapoints(), ["out-of-range"]),
        (mapped(GOOD, p=lambda p: p / 100 + 0.6), datapoints(), []),
        ([row | {"pred_raw": 1} for row in GOOD], datapoints(), ["maybe-gold"]),
        (delimited(GOOD) + delimited(GOOD).splitlines()[0], datapoints(), []),
        (zipped({"run.json": GOOD, "config.json": {"seed": 1}}), datapoints(), ["ignored"]),
    ],
)
def test_ordinary_files_get_the_score_and_the_warnings_due(score, content, gold, warnings):
    result = score(content, gold)
    assert (result.metrics, codes(result.warnings)) == (pytest.approx(SCORES), warnings)


def test_a_missing_probability_is_one_or_zero(score):
    result = score(without(GOOD, P))
    assert result.metrics == pytest.approx({"accuracy": 5 / 6, "spearman": (24 / 35) ** 0.5})
    assert codes(result.warnings) == ["derived-probability"]


def test_exactly_one_half_is_not_a_hallucination(score):
    rows = without(predictions(IDS, [0.5, 0.5, 0.5, 0.51, 0.6, 0.7]), "label")
    assert score(rows).metrics["accuracy"] == 1


def test_probabilities_are_not_clipped(score):
    result = score(predictions(IDS, [0, 0.1, 0.2, 0.6, 1, 1.0000000000000002]))
    assert (result.metrics["spearman"], result.warnings) == (1, ())


def test_inverted_probabilities_are_scored_as_they_are(score):
    result = score(mapped(GOOD, p=lambda p: 1 - p))
    assert result.metrics == pytest.approx({"accuracy": 5 / 6, "spearman": -31 / 35})
    assert codes(result.warnings) == ["inverted"]


def test_constant_probabilities_leave_spearman_undefined(score):
    result = score(mapped(GOOD, p=lambda _: 0.5))
    assert result.metrics == {"accuracy": 5 / 6, "spearman": None}
    assert "every probability is the same" in result.warnings[0].message


def test_all_faults_come_at_once_with_their_rows(problems):
    rows = changed(changed(GOOD, 0, label="maybe"), 1, **{P: float("nan")})
    rows = changed(changed(changed(rows, 2, id=3), 3, id=99), 4, **{P: None})
    assert [problem.message for problem in problems(rows)] == [
        'run.json: Rows whose "label" is not one of "Hallucination", 1, "yes", '
        '"Not Hallucination", 0, "no" (1): row 1 (id 3, "maybe").',
        'run.json: Rows whose "p(Hallucination)" is not a finite number (2): '
        "row 2 (id 7, nan), row 5 (id 20, null).",
        "run.json: Repeated ids (1): 3 (row 1 and row 3).",
        "run.json: Ids that are not in this split (1): 99 (row 4).",
        "run.json: Missing ids (2): 10, 11.",
    ]


def test_many_faults_are_counted_and_the_first_few_shown(problems):
    [problem] = problems(GOOD[:1], datapoints(list(range(3, 103)), [1] * 100))
    assert (problem.count, problem.examples) == (99, ("4", "5", "6", "7", "8"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (predictions(None)[:5], "Expected 6 rows and found 5"),
        (changed(GOOD, 2, **{P: "inf"}), 'row 3 (id 10, "inf")'),
        (changed(GOOD, 2, label=2), "row 3 (id 10, 2)"),
        (changed(GOOD, 2, id=None), "without a usable id (1): row 3"),
        (
            [{"id": i, "score": 1} for i in IDS],
            '"id", "score". Pick the one to score. Use --label-field or --probability-field.',
        ),
        ('[\n{"id": 3 "label": 1}]', "line 2, column 10"),
        ('[{"id": 3, "label": 1}', "ends too early"),
        (str(GOOD), "needs double quotes"),
        ('{"id": 3}\n{"id": \n{"id": 7}\n{nope}', "not JSON (2): line 2"),
        ([0.1, 0.2], "not objects with named fields (2)"),
        (
            f"id,label,{P}\n3,1,0,5\n7,1,0.5",
            "more cells than the header's 3; check for an unquoted separator (1): line 2",
        ),
        ('id,label\n3,"1,0\n7,1', "Broken quoting at line 2"),
        ("id,label,label\n3,1,0", 'Two columns are named "label"'),
        ("3,0.1\n7,0.2", "No header row"),
        ("", "no rows"),
        (b"%PDF-1.7", "application/pdf"),
        (zipped({"a.json": GOOD})[:-30], "damaged or cut short"),
        (zipped({"README.md": "x"}), "holds no data file"),
        (zipped({"a.json": GOOD, "b.json": GOOD}), "Can't tell which"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(problems, content, words):
    assert words in problems(content)[0].message


def test_texts_in_another_order_are_refused_when_repeats_leave_doubt(problems, score):
    gold = changed(datapoints(None), 1, src="Source 0", hyp="Output 0")
    rows = with_texts(gold)[::-1]
    assert codes(problems(rows, gold)) == ["order"]
    assert score(changed(rows, 4, **{P: 0.1}), gold).metrics["accuracy"] == 5 / 6


def test_the_source_tells_equal_outputs_apart(score):
    gold = datapoints(None, hyp="Same")
    assert score(with_texts(gold)[::-1], gold).metrics == pytest.approx(SCORES)


@pytest.mark.parametrize("rows", [copied_gold(), without(copied_gold(), "labels", P)])
def test_copied_gold_is_refused_naming_both_fields(problems, rows):
    [problem] = problems(rows)
    assert '"predicted", "predicted_p" beside "label"' in problem.message
    assert {"label", "predicted"} < set(problem.fields)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"label_field": "predicted", "probability_field": "Predicted_P"}, SCORES),
        ({"probability_field": "predicted_p"}, SCORES),
        ({"label_field": "predicted"}, {"accuracy": 5 / 6, "spearman": (24 / 35) ** 0.5}),
        ({"label_field": "label"}, {"accuracy": 1, "spearman": 1}),
    ],
)
def test_choosing_one_field_never_scores_the_other_copied_one(score, options, expected):
    assert score(copied_gold(), **options).metrics == pytest.approx(expected)


def test_a_derived_value_names_the_fields_that_might_hold_it(score):
    [warning] = score([{"id": r["id"], "guess": r["label"], P: r[P]} for r in GOOD]).warnings
    assert warning.message.endswith('If one of "guess" holds it, pick that. Use --label-field.')


def test_a_broken_line_hides_no_other_fault(problems):
    content = lines(changed(GOOD, 0, label="?")[:5]) + "{nope}"
    assert codes(problems(content)) == ["syntax", "bad-label", "missing-id"]


def test_an_index_from_one_gives_the_order_and_a_named_one_a_warning(score):
    frame = pd.DataFrame(predictions(None), index=range(1, 7))[::-1]
    assert score(frame.to_csv(), datapoints(None)).metrics == pytest.approx(SCORES)
    for content in (frame.to_json(orient="table"), frame.reset_index().to_csv()):
        assert codes(score(content, datapoints(None)).warnings) == ["maybe-reordered"]


def test_keys_that_are_not_the_splits_ids_are_not_matched_by_position(problems):
    keyed = dict(zip([*IDS[:5], 77], predictions(None), strict=True))
    assert codes(problems(keyed)) == ["unknown-id", "missing-id"]


def test_another_splits_outputs_are_not_matched_by_position(problems):
    assert codes(problems(with_texts(datapoints(hyp="Else")))) == ["other-texts"]


def test_validating_a_zip_checks_each_of_its_files(tmp_path):
    names, others = ("test.model-aware.json", "test.model-agnostic.json"), range(50, 56)
    data, run = tmp_path / "data.zip", tmp_path / "run.zip"
    data.write_bytes(zipped({names[0]: datapoints(), names[1]: datapoints(others)}))
    run.write_bytes(zipped({names[0]: GOOD, names[1]: predictions(others)}))
    assert validate(run, data) == ()
    run.write_bytes(zipped({names[0]: GOOD, names[1]: predictions(others)[1:]}))
    with pytest.raises(Refused, match=r"agnostic\.json: Missing ids"):
        validate(run, data)


def test_a_chosen_field_must_exist(problems):
    assert 'no field "nope". Its fields are "id"' in problems(GOOD, label_field="nope")[0].message


@pytest.mark.parametrize("gold_name", ["test.model-aware.json", "gold.json"])
def test_a_zip_for_both_tracks_is_scored_on_the_one_that_the_gold_is_for(score, gold_name):
    both = zipped(
        {"test.model-agnostic.json": predictions(range(50, 56)), "test.model-aware.json": GOOD}
    )
    assert score(both, gold_name=gold_name).metrics == pytest.approx(SCORES)
