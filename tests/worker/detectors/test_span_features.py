import json
import random

import pytest

from shroom_scoring import score
from shroom_worker import detect
from tests.examples import answers, summaries, without
from tests.worker.helpers import shroom


def dated(count, lang="EN", text="The {town} bridge opened in {year} after long delays."):
    """Answers in which the year, and nothing else, is hallucinated."""
    chance, rows = random.Random(f"{lang}{count}"), []
    for number in range(count):
        year = str(chance.randrange(1000, 2000))
        output = text.format(town="old " * chance.randrange(4) + "town", year=year)
        start = output.index(year)
        soft = [{"start": start, "end": start + 4, "prob": 1.0}]
        labels = {"soft_labels": soft, "hard_labels": [[start, start + 4]]}
        rows.append(answers(lang, output)[0] | {"id": f"{lang}-{count}-{number}", **labels})
    return rows


def test_it_learns_from_several_files_and_marks_a_language_that_none_has(tmp_path):
    unlabelled = without(dated(3, "ZH", "这座桥于{year}年开放。"), "soft_labels", "hard_labels")
    files = {"en": dated(15), "de": dated(15, "DE", "Seit {year} steht sie."), "zh": unlabelled}
    for name, rows in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(rows))
    fits = ["--fit", tmp_path / "en.json", "--fit", tmp_path / "de.json"]
    output = tmp_path / "out.json"
    said = shroom(
        "baseline", "run", "span-features", tmp_path / "zh.json", *fits, "--output", output
    )
    assert [row["hard_labels"] for row in json.loads(output.read_text())] == [[[4, 8]]] * 3
    assert len(said["signature"].partition("|fit:")[2].split(",")) == 2


def test_a_datapoint_is_never_predicted_from_its_own_labels():
    rows = dated(30)
    whole = [[0, len(rows[0]["model_output_text"])]]
    soft = [{"start": 0, "end": whole[0][1], "prob": 1.0}]
    relabelled = [rows[0] | {"hard_labels": whole, "soft_labels": soft}, *rows[1:]]
    first, second = (detect("span-features", rows[:1], fit=fit) for fit in (rows, relabelled))
    assert first == second


@pytest.mark.parametrize("text", ["", " \n", "?", "a\u0301 😀\u200d x", "ไทย\n\n<|end|>"])
def test_any_output_gets_a_valid_row(text):
    rows = [answers()[0], answers(text=text)[1]]
    assert score(detect("span-features", rows, fit=answers()), rows).metrics


def test_it_learns_words_too():
    def summary(number):
        new, words = number % 4, ["Rain", "fell", "on", "Leeds."]
        words[new] = f"zebra{number}"
        return {
            "id": str(number),
            "article": "Rain fell on Leeds.",
            "candidate_sentences": [" ".join(words)],
            "intrinsic_hallucinations": [[0] * 4],
            "extrinsic_hallucinations": [[int(place == new) for place in range(4)]],
        }

    fit = list(map(summary, range(40)))
    [row] = detect("span-features", [summary(42)], fit=fit)
    assert [p > 0.5 for p in row["word_probs"]] == [False, False, True, False]
    assert score(detect("span-features", summaries(), fit=fit), summaries()).metrics


def test_a_word_detector_marks_spans_only_where_the_task_has_a_source(tmp_path):
    task = tmp_path / "task.toml"
    task.write_text(
        'name = "Notes"\nkind = "spans"\n'
        '[fields]\nid = "id"\nsource = "record"\noutput = "note"\nspans = "errors"\n'
    )
    rows = [{"id": "a", "record": "Rain fell today.", "note": "Heavy snow fell today."}]
    [row] = detect("lexical-1", rows, task=task)
    marked = [rows[0]["note"][s["start"] : s["end"]] for s in row["errors"] if s.get("prob", 1)]
    assert "".join(marked) == "Heavy snow"

    (tmp_path / "answers.json").write_text(json.dumps(answers()))
    arguments = ["lexical-1", tmp_path / "answers.json", "--output", tmp_path / "out.json"]
    assert "is for words data" in json.dumps(shroom("baseline", "run", *arguments, status=1))
