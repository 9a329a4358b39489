import json

import pytest
from typer.testing import CliRunner

from shroom_platform.cli import app
from shroom_scoring import Refused, score
from tests.examples import answers, codes, encoded, span_guesses, zipped

# English has one more datapoint, so that the mean of the tracks isn't the pooled score.
GOLD = {"en": [*answers(), answers()[1] | {"id": "EN-3"}], "fi": answers("FI")}
GUESSES = {
    "en": [*span_guesses(), {"id": "EN-3", "hard_labels": []}],
    "fi": span_guesses("FI", hard_labels=[[0, 5]]),
}


def as_folder(path, parts):
    path.mkdir()
    for track, rows in parts.items():
        (path / f"{track}-tst.jsonl").write_bytes(encoded(rows))
    return path


def as_zip(path, parts):
    path.write_bytes(zipped({f"{track}-tst.jsonl": rows for track, rows in parts.items()}))
    return path


def as_one_file(path, parts):
    path.write_bytes(encoded([row for rows in parts.values() for row in rows]))
    return path


def shroom(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)))
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


@pytest.mark.parametrize("gold", [as_folder, as_zip, as_one_file])
@pytest.mark.parametrize("run", [as_folder, as_zip, as_one_file])
def test_each_track_gets_the_score_that_it_gets_alone(gold, run, tmp_path):
    result = score(run(tmp_path / "run", GUESSES), gold(tmp_path / "gold", GOLD))
    assert result.tracks == {track: score(GUESSES[track], GOLD[track]) for track in GOLD}
    assert [each.metrics["iou"] for each in (*result.tracks.values(), result)] == [1, 0.5, 0.75]
    assert result.intervals["iou"] == (0.5, 1)
    assert [row["track"] for row in result.by_datapoint()] == ["en"] * 3 + ["fi"] * 2


def test_a_mean_names_the_tracks_that_it_lacks(tmp_path):
    gold = as_folder(tmp_path / "gold", GOLD | {"de": answers("DE")})
    [warning] = score(as_zip(tmp_path / "run", GUESSES), gold).warnings
    assert warning.message.endswith('lack predictions: "de".')


def test_two_files_for_one_track_and_a_mean_over_splits_are_refused():
    gold = {"en-val.jsonl": GOLD["en"], "fi-tst.jsonl": GOLD["fi"]}
    for run, code in (
        ({"a": GUESSES["en"], "b": GUESSES["en"]}, "two-files"),
        (GUESSES, "which-split"),
    ):
        with pytest.raises(Refused) as refused:
            score(run, gold)
        assert codes(refused.value.problems) == [code]


def test_the_commands_give_a_row_for_each_track_and_the_mean(tmp_path):
    gold, run = as_folder(tmp_path / "gold", GOLD), as_zip(tmp_path / "run", GUESSES)
    lines = shroom("score", run, "--gold", gold).splitlines()
    assert [line.split()[:2] for line in lines[1:]] == [
        ["en", "1.0000"],
        ["fi", "0.5000"],
        ["Mean", "0.7500"],
    ]
    assert shroom("validate", run, "--data", gold, "--json")["tracks"] == {"en": 3, "fi": 2}

    for output in (tmp_path / "none", tmp_path / "none.zip"):
        ran = shroom("baseline", "run", "mark-none", gold, "--output", output, "--json")
        assert (ran["items"], list(ran["tracks"])) == (5, ["test.en", "test.fi"])
        compared = shroom("compare", run, output, "--gold", gold, "--json")
        differences = [
            each["pairs"][0]["difference"] for each in (*compared["tracks"].values(), compared)
        ]
        assert differences == pytest.approx([1 / 3, 0, 1 / 6])


def test_three_systems_are_compared_on_all_of_mu_shroom_by_one_command(corpus, tmp_path):
    gold, systems = corpus / "mu-shroom-2025", [tmp_path / name for name in ("all", "none", "gold")]
    for name, folder in zip(("mark-all", "mark-none"), systems, strict=False):
        shroom("baseline", "run", name, gold, "--split", "test", "--output", folder)
    systems[2].mkdir()
    for path in gold.glob("*-tst.*"):
        rows = map(json.loads, path.read_bytes().splitlines())
        perfect = [{"id": row["id"], "hard_labels": row["hard_labels"]} for row in rows]
        (systems[2] / path.name).write_bytes(encoded(perfect))
    compared = shroom("compare", *systems, "--gold", gold, "--json")
    assert len(compared["tracks"]) == 14
    marked_all, _, perfect = (system["metrics"]["iou"] for system in compared["systems"])
    assert (marked_all, perfect) == (pytest.approx(0.345, abs=5e-4), 1)  # the published mean


def test_labels_and_inputs_in_separate_files_are_joined(corpus):
    folder = corpus / "shroom-cap-2025"
    gold = {path.name: path for path in folder.glob("e?_test_*")}
    run = {path.name: path for path in folder.glob("predictions/*_test_label_selfcheck*")}
    alone = score(run["es_test_label_selfcheck.jsonl"], gold["es_test_label.jsonl"])
    assert score(run, gold).tracks["es"].metrics == alone.metrics
