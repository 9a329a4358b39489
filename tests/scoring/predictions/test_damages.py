"""A damaged file gets the clean score, a warning or a refusal: never another score in silence."""

import copy
import io
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shroom_scoring import Refused, load, score
from shroom_scoring.datasets.files import load_datasets
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import parse_task, read_task
from tests.answer_examples import KINDS
from tests.scoring.forms import delimited, lines

SIZE = 12
CLASSES = ["name", "place"]
FIELDS = {"source": "source", "output": "text"}
SOFT = FIELDS | {"spans": "spans"}
TASKS = {
    "binary": {"metrics": ["accuracy", "roc_auc"], "criteria": [{"name": "label"}]},
    "classes": {"metrics": ["macro_f1"], "criteria": [{"name": "label", "classes": KINDS}]},
    "ratings": {"metrics": ["pearson", "mae"], "criteria": [{"name": "label", "range": [1, 5]}]},
    "words": {"metrics": ["pr_auc"], "fields": FIELDS | {"intrinsic": "label"}},
    "spans": {"metrics": ["iou", "cor_by_class"], "classes": CLASSES, "fields": SOFT},
    "hard spans": {"metrics": ["iou", "cor"], "fields": SOFT | {"hard_spans": "hard"}},
}
TASKS = {
    name: read_task({"kind": name.split()[-1], "fields": FIELDS, "public": ["topic"]} | keys)
    for name, keys in TASKS.items()
}


def answer(name, number, text, chance, is_gold):
    """A row's labels or predictions. The first rows make sure that no side is constant."""
    if name == "binary":
        share = [0.05, 0.6][number] if number < 2 else round(chance.random(), 3)
        return {"label": int(share > 0.5)} | ({} if is_gold else {"p(label)": share})
    if name == "classes":
        return {"label": chance.choice(KINDS)}
    if name == "ratings":
        return {"label": number + 1 if number < 2 else chance.randint(1, 5)}
    if name == "words":
        marks = [1, *(chance.randint(0, 1) for _ in text.split()[1:])]
        return {"label": marks} if is_gold else {"word_probs": [chance.random() for _ in marks]}
    places = [(0, 1), (5, chance.randint(7, 9)), (11, chance.randint(13, 16))]
    spans = [
        {"start": start, "end": end, "text": text[start:end], "label": chance.choice(CLASSES)}
        | {"prob": 0.9 if start == number == 0 else chance.choice([0.1, 0.4, 0.7, 0.9])}
        for start, end in places
    ]
    return {"spans": spans}


def files(name, seed):
    chance = random.Random(seed)
    inputs = [
        {"id": f"{1402935518827361042 + n * 10**14}", "source": f"Source {n}", "topic": f"t{n % 3}"}
        | {"text": f"A café by the mill {n}"}
        for n in range(SIZE)
    ]
    gold = [r | answer(name, n, r["text"], chance, True) for n, r in enumerate(inputs)]
    run = [
        {"id": r["id"]} | answer(name, n, r["text"], chance, False) for n, r in enumerate(inputs)
    ]
    return gold, run


def in_spans(change):
    def damage(rows, inputs):
        for row, own in zip(rows, inputs, strict=True):
            if "spans" in row:
                row["spans"] = [change(span, own["text"]) for span in row["spans"]]
        return rows

    return damage


def renamed(key):
    return in_spans(lambda span, _: {key if k == "prob" else k: v for k, v in span.items()})


def rescaled(scale):
    def damage(rows, inputs):
        for row in rows:
            if "p(label)" in row:
                row["p(label)"] = scale(row["p(label)"])
                del row["label"]
            if "word_probs" in row:
                row["word_probs"] = list(map(scale, row["word_probs"]))
        return in_spans(lambda span, _: span | {"prob": scale(span["prob"])})(rows, inputs)

    return damage


def in_rows(change):
    return lambda rows, inputs: [change(row) for row in rows]


def own_confidence(row):
    return row | {key: max(row[key], 1 - row[key]) for key in row.keys() & {"p(label)"}}


def reversed_beside(column):
    def damage(rows, inputs):
        pairs = zip(rows, inputs, strict=True)
        return [row | {"id": None, column: own[column]} for row, own in pairs][::-1]

    return damage


def appended(write):
    return lambda rows, _: io.StringIO(write(rows[:5]) + write(rows[5:]))


DAMAGES = {
    **{f"probability under {key}": renamed(key) for key in ("score", "Confidence", "weight")},
    "inclusive ends": in_spans(lambda span, _: span | {"end": span["end"] - 1, "text": None}),
    "offsets in bytes": in_spans(
        lambda span, text: span | {key: len(text[: span[key]].encode()) for key in ("start", "end")}
    ),
    "class before probability": in_spans(
        lambda s, _: [s["start"], s["end"], s["label"], s["prob"]]
    ),
    "no hard spans": in_rows(lambda row: row | {"hard": []}),
    "percentages": rescaled(lambda number: 100 * number),
    "logits": rescaled(lambda number: 8 * number - 4),
    "confidence in own label": in_rows(own_confidence),
    "padded ids": in_rows(lambda row: row | {"id": f"00{row['id']}"}),
    "ids in exponents": in_rows(lambda row: row | {"id": f"{int(row['id']):.5E}"}),
    "ids as floats": in_rows(lambda row: row | {"id": float(row["id"])}),
    "withheld labels": in_rows(lambda row: row | {"label": -1} if "text" in row else row),
    **{f"reordered beside {name}": reversed_beside(name) for name in ("text", "source", "topic")},
    "lists one after another": appended(json.dumps),
    "lines with no break between files": appended(lambda rows: lines(rows).strip()),
    "indented objects": appended(lambda rows: "".join(json.dumps(r, indent=1) for r in rows)),
}


def without_ids(rows):
    return [{key: value for key, value in row.items() if key != "id"} for row in rows]


def outcome(run, gold, task):
    """Return the metrics and the codes of all warnings, those about the gold too."""
    content = gold.getvalue() if isinstance(gold, io.StringIO) else json.dumps(gold)
    findings = Findings()
    load_datasets(content.encode(), "gold", Limits(), findings, task=task)
    result = score(run, io.StringIO(content), task=task)
    return result.metrics, {each.code for each in (*result.warnings, *findings.warnings)}


@pytest.mark.parametrize("name", TASKS)
@settings(max_examples=2)
@given(seed=st.integers(0, 1000))
def test_no_damage_changes_a_score_in_silence(name, seed):
    gold, run = files(name, seed)
    task = TASKS[name]
    clean, usual = outcome(run, gold, task)
    assert not usual
    for title, damage in DAMAGES.items():
        cases = [(damage(copy.deepcopy(run), gold), gold), (run, damage(copy.deepcopy(gold), gold))]
        if title.startswith("reordered"):  # a warning that they go by position would be no excuse
            cases = [(without_ids(cases[0][0]), without_ids(gold))]
        for case in filter(lambda case: case != (run, gold), cases):
            try:
                metrics, warnings = outcome(*case, task)
            except Refused:
                continue
            assert warnings or metrics == pytest.approx(clean), title
            if title.startswith(("reordered", "percentages", "logits")):
                assert metrics == pytest.approx(clean), title


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("title", ["padded ids", "reordered beside source", *list(DAMAGES)[-3:]])
def test_what_can_be_read_with_certainty_gets_the_clean_score(name, title):
    gold, run = files(name, 0)
    clean = outcome(run, gold, TASKS[name])[0]
    assert outcome(DAMAGES[title](run, gold), gold, TASKS[name])[0] == pytest.approx(clean)


def refusals(function, *arguments, **options):
    with pytest.raises(Refused) as refused:
        function(*arguments, **options)
    return {problem.code: problem.message for problem in refused.value.problems}


@pytest.mark.parametrize(
    ("name", "title", "code"),
    [
        ("binary", "percentages", "not-probabilities"),
        ("hard spans", "logits", "not-probabilities"),
        ("classes", "ids in exponents", "rounded-id"),
        ("ratings", "ids as floats", "rounded-id"),
        ("words", "reordered beside topic", "order"),
    ],
)
def test_a_refusal_names_the_cause(name, title, code):
    gold, run = files(name, 0)
    assert code in refusals(score, DAMAGES[title](run, gold), gold, task=TASKS[name])


def test_a_column_that_only_shares_an_inputs_name_is_no_evidence():
    gold, run = files("classes", 0)
    assert outcome([row | {"topic": "t1"} for row in without_ids(run)], gold, TASKS["classes"]) == (
        outcome(run, gold, TASKS["classes"])[0],
        {"by-position"},
    )


def test_numbers_on_any_scale_are_taken_where_only_their_order_counts():
    gold, run = files("binary", 0)
    task = TASKS["binary"].as_dict() | {"metrics": ["roc_auc"]}
    clean = score(run, gold, task=task).metrics
    assert score(DAMAGES["logits"](run, gold), gold, task=task).metrics == clean


@pytest.mark.parametrize("name", TASKS)
def test_withheld_labels_make_an_unlabelled_split(name):
    gold, _ = files(name, 0)
    column = "spans" if "spans" in name else "label"
    rows = load([row | {column: -1} for row in gold], task=TASKS[name])
    assert len(rows) == SIZE
    assert not any(column in row for row in rows)


def test_ids_stay_as_typed_and_match_without_their_zeros_only_where_that_is_certain():
    task = TASKS["classes"]
    gold = [row | {"id": f"{n:03}"} for n, row in enumerate(files("classes", 0)[0], start=95)]
    assert [row["id"] for row in load(io.StringIO(delimited(gold)), task=task)] == [
        row["id"] for row in gold
    ]
    stripped = [row | {"id": int(row["id"])} for row in gold]
    assert score(stripped[::-1], gold, task=task).metrics == {"macro_f1": 1}
    gold[1]["id"] = "0095"
    assert "unknown-id" in refusals(score, stripped[:1] + gold[1:], gold, task=task)


@pytest.mark.parametrize(
    "text",
    [
        "#\tSatz\tUrteil\n1\tDie\tja\n2\tDer\tnein\n3\tDas\tja\n",
        'Nr\tSatz\tUrteil\n1\t"Die\t1\n2\tDer\t0\n3\tDas\t1\n',
        "\tSatz\tUrteil\na\tDie\tja\nb\tDer\tnein\nc\tDas\tja\n",
        "Nr\tSatz\tUrteil\na\tDie\tja\nb\tDer\tnein\n3\tDas\t1\n",
    ],
)
def test_an_unfamiliar_header_is_still_a_header(text):
    assert '"Satz", "Urteil"' in refusals(load, io.StringIO(text))["not-a-dataset"]


def test_what_pasting_leaves_in_a_task_file_is_ignored_or_named():
    text = TASKS["classes"].as_toml()
    assert parse_task(f"```toml\n{text}```\n") == TASKS["classes"]
    for pasted, name in (
        (text.replace(" = ", "\u00a0= "), "U+00A0"),
        (text.replace('"', "“"), "U+201C"),
        (f"# A task\n```toml\n{text}```", "Markdown"),
    ):
        assert name in refusals(parse_task, pasted)["bad-syntax"]


def test_a_task_without_probabilities_is_never_told_to_give_them():
    task = TASKS["hard spans"].as_dict() | {"metrics": ["iou"], "probabilities": False}
    gold, _ = files("hard spans", 0)
    plain = in_spans(lambda span, _: {"start": span["start"], "end": span["end"]})(gold, gold)
    assert score(plain, plain, task=task).metrics == {"iou": 1}
    broken = [row | {"spans": [{"begin": 1}]} for row in plain]
    assert "prob" not in refusals(score, broken, plain, task=task)["bad-span"]


def test_yes_in_a_column_named_after_the_criterion_warns_if_the_task_reads_it_as_no():
    criterion = {"name": "unsupported", "votes": "supported", "yes": ["no"], "no": ["yes"]}
    task = {"kind": "binary", "fields": FIELDS, "criteria": [criterion]}
    votes = {1: "no", 0: "yes"}
    gold = [{"id": n, "source": "A", "text": "B", "supported": [votes[n]]} for n in votes]
    for answers, accuracy, codes in [((1, 0), 1, []), (("yes", "no"), 0, ["yes-or-no"])]:
        rows = [{"id": n, "unsupported": answer} for n, answer in zip(votes, answers, strict=True)]
        result = score(rows, gold, task=read_task(task | {"metrics": ["accuracy"]}))
        assert result.metrics["accuracy"] == accuracy
        assert [warning.code for warning in result.warnings] == codes
