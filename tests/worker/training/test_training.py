import json
import random

import pytest
import torch
from safetensors.torch import load_file

from shroom_scoring.tasks import builtin_task, read_task
from shroom_worker.models import classifier
from shroom_worker.models.claims import Claim
from shroom_worker.models.records import source_digest
from shroom_worker.training import examples
from shroom_worker.training.examples import changed_claims
from tests.worker.helpers import shroom
from tests.worker.rivals import SOURCES, train, word_rows, write_rows

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("parser")]

UNSEEN = ["The harbour opened in Leeds on Monday. She stayed two days."]


@pytest.fixture
def data(tmp_path):
    return write_rows(tmp_path / "train.news.jsonl", word_rows(SOURCES))


def predict(name, model, rows, folder, *options):
    target, output = write_rows(folder / "test.jsonl", rows), folder / "out.json"
    said = shroom("baseline", "run", name, target, "--model", model, "--output", output, *options)
    return (
        said,
        json.loads(output.read_text()),
        shroom("score", output, "--gold", target, *options)["metrics"],
    )


def test_an_alignment_labels_the_substituted_and_inserted_words():
    labels = examples.new_pieces("The old road closed in May.", "the road was closed in June.")
    assert labels == [False, False, True, False, False, True]


def test_noise_has_the_methods_rates_and_keeps_punctuation():
    chance = random.Random(0)
    words = " ".join(examples.noised("a " * 50 + '"b."', "M", ["R"], chance) for _ in range(400))
    shares = [words.count(letter) / (51 * 400) for letter in "MR"]
    assert shares == pytest.approx([0.3 + 0.2, 0.15], abs=0.02)
    assert words.count('."') == 400


def test_only_the_arcs_that_a_change_made_are_labelled():
    claims = [Claim(source.partition(" The")[0], source) for source in SOURCES] * 30
    made = set()
    for claim, example in zip(claims, changed_claims(claims, random.Random(0)), strict=True):
        sentence = example.claim.sentence
        children = [sentence[start:end] for _, (start, end) in example.claim.parts]
        labelled = {word for word, label in zip(children, example.labels, strict=True) if label}
        assert labelled == set(children) - set(claim.sentence[:-1].split())
        assert (sentence == claim.sentence) == (not labelled)
        assert not {"was", ".", "invited"} & set(children)
        made |= labelled
    assert made >= {"not", "Oslo", "nine", "We"}


@pytest.mark.parametrize("name", ["dae", "tagger"])
def test_a_trained_folder_works_as_a_model_and_records_its_data(name, data, tmp_path, tiny):
    held_out = write_rows(tmp_path / "held.jsonl", word_rows([SOURCES[0].upper()]))
    train(name, data, tmp_path / "model", tiny, "--exclude", held_out, "--examples", 10)
    record = json.loads((tmp_path / "model/training.json").read_text())
    assert (record["examples"], list(record["data"])) == (10, ["train.news.jsonl"])
    assert record["sources"] == sorted(map(source_digest, SOURCES[1:]))
    assert not (tmp_path / "model/unfinished").exists()

    said, rows, _ = predict(name, tmp_path / "model", word_rows(SOURCES[:2]), tmp_path)
    assert said["proxy"]
    assert [any(row["word_probs"]) for row in rows] == [True, False]
    assert [each["message"] for each in said["warnings"]] == [
        "Sentences left unmarked, as the model was trained on their source: 2."
    ]
    other = {"dae": "tagger", "tagger": "dae"}[name]
    options = ("--model", tmp_path / "model", "--output", tmp_path / "out.json")
    [problem] = shroom("baseline", "run", other, data, *options, status=1)["problems"]
    assert (problem["code"], name in problem["message"]) == ("wrong-model", True)


def test_a_tagger_learns_labelled_words(data, tmp_path, tiny):
    train("tagger", data, tmp_path / "m", tiny, "--labels", "--epochs", 20, "--learning-rate", 0.01)
    _, [row], metrics = predict("tagger", tmp_path / "m", word_rows(UNSEEN), tmp_path)
    assert [round(each) for each in row["word_probs"]] == [0, 0, 0, 0, 1, 0, 0, 0, 1]
    assert metrics["pr_auc"] == 1


def test_a_tagger_learns_labelled_spans(tmp_path, tiny):
    def rows(*questions):
        answer = {"model_output_text": "It opened. In New York 北京", "hard_labels": [[14, 22]]}
        return [{"id": each, "lang": "EN", "model_input": each, **answer} for each in questions]

    data = write_rows(tmp_path / "val.jsonl", rows("Where?", "Where is it?"))
    train("tagger", data, tmp_path / "m", tiny, "--labels", "--epochs", 40, "--learning-rate", 0.01)
    _, [row], metrics = predict("tagger", tmp_path / "m", rows("Where was it?"), tmp_path)
    assert (row["hard_labels"], metrics["iou"]) == ([[14, 22]], 1)
    assert [(span["start"], span["end"]) for span in row["soft_labels"][-2:]] == [
        (23, 24),
        (24, 25),
    ]


def test_a_reference_is_read_only_by_a_tagger_that_was_trained_for_one(data, tmp_path, tiny):
    described = builtin_task("frank").as_dict()
    described["fields"]["target"] = "reference"
    described["optional"].append("reference")
    task = tmp_path / "task.toml"
    task.write_text(read_task(described).as_toml())
    rows = word_rows(UNSEEN * 2)
    rows[0]["reference"] = "The harbour opened."
    for options, is_read in (((), False), (("--reference",), True)):
        model = tmp_path / str(is_read)
        train("tagger", data, model, tiny, "--task", task, "--epochs", 1, *options)
        said, (given, lacking), _ = predict("tagger", model, rows, tmp_path, "--task", task)
        assert (given["word_probs"] != pytest.approx(lacking["word_probs"], abs=1e-7)) == is_read
        assert ("without the reference" in str(said["warnings"])) == is_read


def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(
    data, tmp_path, tiny, monkeypatch
):
    for name, seed in (("whole", 0), ("other", 1)):
        train("tagger", data, tmp_path / name, tiny, "--seed", seed)
    steps, step = [], classifier.Trainer._step

    def interrupted(trainer, batch):
        steps.append(batch)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return step(trainer, batch)

    monkeypatch.setattr(classifier, "SAVING_SECONDS", 0)
    monkeypatch.setattr(classifier.Trainer, "_step", interrupted)
    with pytest.raises(json.JSONDecodeError):  # an interrupted command prints no result
        train("tagger", data, tmp_path / "broken", tiny, status=130)
    monkeypatch.setattr(examples, "rewritten_claims", None)
    for _ in range(2):
        train("tagger", data, tmp_path / "broken", tiny)
    assert len(steps) == 6 + 1
    whole, other, broken = (
        load_file(tmp_path / name / "model.safetensors") for name in ("whole", "other", "broken")
    )
    assert all(torch.equal(whole[name], broken[name]) for name in whole)
    assert not torch.equal(whole["classifier.weight"], other["classifier.weight"])


def test_a_training_that_diverges_makes_no_model(data, tmp_path, tiny, monkeypatch):
    logits = classifier.part_logits
    monkeypatch.setattr(
        classifier, "part_logits", lambda *each: [x * torch.nan for x in logits(*each)]
    )
    said = train("tagger", data, tmp_path / "m", tiny, "--labels", status=1)
    assert "diverged" in said["problems"][0]["message"]
    assert not (tmp_path / "m/training.json").exists()


def test_a_training_that_cant_work_is_refused_and_harms_no_folder(data, tmp_path, tiny):
    def refused(name, output, *options):
        return train(name, data, output, tiny, *options, status=1)["problems"][0]["code"]

    new = tmp_path / "new"
    assert refused("chrf", new) == "no-training"
    assert refused("dae", new, "--labels") == "bad-option"
    assert refused("dae", new, "--exclude", data) == "no-examples"
    [problem] = train("dae", data, new, tiny, "--tokens", 97, status=1)["problems"]
    assert "96" in problem["message"]
    assert refused("tagger", new, "--denoiser", tiny("t5")) == "no-model"
    assert not new.exists()
    assert refused("dae", tmp_path) == "unwritable"
    assert refused("dae", data / "below") == "unwritable"
    train("dae", data, new, tiny)
    [problem] = train("dae", data, new, tiny, "--seed", 1, "--epochs", 1, status=1)["problems"]
    assert (problem["code"], "epochs, seed" in problem["message"]) == ("other-training", True)
    for options, words in (
        ((), "needs a model that"),
        (("--model", tiny("masked")), "has no training.json"),
    ):
        said = shroom("baseline", "run", "dae", data, "--output", new / "o", *options, status=1)
        assert words in said["problems"][0]["message"]
