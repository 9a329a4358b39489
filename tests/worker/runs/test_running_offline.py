import csv
import json
import os
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

from shroom_worker import Detector
from shroom_worker.detectors import registry
from shroom_worker.detectors.builtin.checkpoint import meteor
from shroom_worker.detectors.builtin.overlap import longest_runs
from shroom_worker.runs.choices import RunChoices
from shroom_worker.transport import protocol, tasks
from tests.examples import IDS, NO, YES, changed, codes, datapoints, without
from tests.worker.helpers import EXAMPLES, chunk, example, shroom


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    looped = "a b c d " * 3
    rows = changed(changed(changed(datapoints(), 0, hyp=looped), 1, hyp="Output 2"), 5, hyp="")
    Path("test.json").write_text(json.dumps(rows))
    Path("val.json").write_text(json.dumps(datapoints(None, [0, 1, 4], src="Other")))
    Path("inputs.json").write_text(json.dumps(without(rows, "labels")))


def run(name, *options, data="test.json", status=0):
    return shroom("baseline", "run", name, data, "--output", "out.json", *options, status=status)


def written(field):
    return [row[field] for row in json.loads(Path("out.json").read_text())]


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("name", "scores"), [("tng", [3, 0, 0, 0, 0, None]), ("rt", [1, 2, 2, 1, 1, None])]
)
def test_the_output_is_a_valid_submission_that_keeps_the_raw_scores(name, scores):
    assert run(name)["warnings"][0]["message"] == "No score: the output is empty: 1."
    assert (written("id"), written("score")) == (IDS, scores)
    assert written("label") == [YES if (score or 0) >= 2 else NO for score in scores]
    assert shroom("validate", "out.json", "--data", "test.json")["warnings"] == []


@pytest.mark.usefixtures("files")
def test_the_gold_of_the_predicted_split_is_never_read():
    run("chrf", "--fit", "val.json")
    with_gold = Path("out.json").read_text()
    run("chrf", "--fit", "val.json", data="inputs.json")
    assert Path("out.json").read_text() == with_gold


@pytest.mark.model
@pytest.mark.usefixtures("files")
def test_another_model_than_the_datapoints_own_is_a_proxy(tiny):
    Path("own.json").write_text(json.dumps(datapoints(model=tiny("t5"))))
    assert not run("seq-logprob", "--limit", 2, data="own.json")["proxy"]
    assert written("id") == IDS[:2]
    assert (
        "|proxy:yes|" in run("seq-logprob", "--model", tiny("bart"), data="own.json")["signature"]
    )


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["nope"], "no-detector"),
        (["majority"], "no-fit"),
        (["chrf", "--fit", "inputs.json"], "no-gold"),
        pytest.param(["seq-logprob"], "no-checkpoint", marks=pytest.mark.model),
        (["mark-all"], "wrong-kind"),
        (["chrf", "--option", "a=b"], "bad-option"),
        (["chrf", "--output", "test.json"], "unwritable"),
        (["chrf", "--output", "no/folder.json"], "unwritable"),
        (["ensemble", "--member", "chrf", "--fit", "val.json"], "no-fit"),
        (["ensemble", "--member", "text-features", "--fit", "val.json"], "bad-option"),
    ],
)
def test_a_run_that_cannot_work_says_why_and_writes_nothing(arguments, code):
    assert codes(run(*arguments, status=1)["problems"]) == [code]
    assert not Path("out.json").exists()


PLUG_INS = """
import numpy
from shroom_worker import Detector

class Length(Detector):
    name, method = "length", "Long outputs are suspicious."

    def score(self, examples, context):
        return numpy.array([len(each.output) for each in examples])

class Misspelt(Detector):
    name, method = "misspelt", "Its author named the method wrongly."

    def scores(self, examples, context):
        return [1] * len(examples)
"""
ENTRY_POINTS = """
[shroom.detectors]
length = mine:Length
misspelt = mine:Misspelt
broken = mine:Missing
"""
NO_SCORE = (
    "The baseline misspelt can't run: its class Misspelt defines no "
    "method score(examples, context)."
)


@pytest.fixture
def plug_ins(files, tmp_path, monkeypatch):
    Path("mine.py").write_text(PLUG_INS)
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)
    registry.all_detectors.cache_clear()
    yield
    registry.all_detectors.cache_clear()


@pytest.mark.usefixtures("plug_ins")
def test_another_package_adds_a_detector_through_an_entry_point():
    assert "length" in [each["name"] for each in shroom("baseline", "list")["baselines"]]
    run("length")
    assert written("score") == [24, 8, 8, 8, 8, None]


@pytest.mark.usefixtures("plug_ins")
@pytest.mark.parametrize(
    "arguments", [["misspelt"], ["ensemble", "--member", "misspelt", "--fit", "val.json"]]
)
def test_a_detector_that_defines_no_score_is_refused_and_writes_nothing(arguments):
    [problem] = run(*arguments, status=1)["problems"]
    assert (problem["code"], problem["message"]) == ("bad-detector", NO_SCORE)
    assert not Path("out.json").exists()


@pytest.mark.usefixtures("plug_ins")
def test_a_worker_reports_a_detector_that_defines_no_score(monkeypatch):
    reports = []

    def send(*arguments):
        reports.append(arguments[-2:])
        return True

    monkeypatch.setattr(tasks, "send", send)
    tasks.score_assignment(
        protocol.Assignment(1, 1, 1, 60, ["misspelt"], RunChoices(), EXAMPLES).as_json()
    )
    assert reports == [(protocol.STARTED, None), (protocol.REFUSED, NO_SCORE)]


def test_every_built_in_detector_defines_score():
    detectors = registry.all_detectors()
    assert {"chrf", "bart-gbp"} <= detectors.keys()
    assert [name for name, each in detectors.items() if type(each).score is Detector.score] == []


def test_meteor_matches_stems():
    assert meteor("The cats were running", "the cat were runs") == pytest.approx(1 - 0.5 / 4**3)


def test_lexical_runs_are_the_longest_then_the_first():
    assert longest_runs("abcdab", "xabyabcz", 1) == [(0, 4, 3), (4, 1, 2)]
    assert longest_runs("abcdab", "xabyabcz", 3) == [(0, 4, 3)]


@pytest.mark.parametrize(
    ("name", "track", "expected"),
    [
        ("majority", "agnostic", (0.5927, None)),
        ("majority", "aware", (0.6327, None)),
        ("chrf", "agnostic", (0.673, 0.358)),
        ("chrf", "aware", (0.689, 0.377)),
    ],
)
def test_the_known_figures_on_the_real_test_sets(shroom_2024, tmp_path, name, track, expected):
    test, out = shroom_2024 / f"test.model-{track}.json", tmp_path / "out.json"
    [val] = shroom_2024.glob(f"val.model-{track}*")
    shroom("baseline", "run", name, test, "--fit", val, "--output", out)
    metrics = shroom("score", out, "--gold", test)["metrics"]
    assert metrics["accuracy"] == pytest.approx(
        expected[0], abs=0.01 if name == "chrf" else 0.00005
    )
    assert metrics["spearman"] == pytest.approx(expected[1], abs=0.0005)


def test_the_known_figures_on_the_translations_of_guerreiro_et_al(corpus):
    with (corpus / "wmt18-de-en/annotated_corpus.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if None not in row]
    gold = [
        any(row[k] == "1" for k in ("repetitions", "strong-unsupport", "full-unsupport"))
        for row in rows
    ]
    examples = [example(row["src"], row["mt"], reference=row["ref"]) for row in rows]
    assert (len(rows), sum(gold)) == (3_414, 324)
    assert sum(score >= 2 for score in chunk(["tng"], examples).scores["tng"]) == 23
    overlaps = chunk(["chrf"], examples).scores["chrf"]
    assert roc_auc_score(gold, [-each for each in overlaps]) == pytest.approx(0.7396, abs=0.00005)


def published():
    """Return the published cases, without BART-GBP's, which take minutes and have a benchmark."""
    if not os.environ.get("SHROOM_CORPUS"):
        return [pytest.param(None, id="all")]
    cases = json.loads((Path(os.environ["SHROOM_CORPUS"]) / "expected-baselines.json").read_text())
    return [
        pytest.param(c, id=f"{c['baseline']} {c['gold']}")
        for c in cases
        if c["baseline"] != "bart-gbp"
    ]


@pytest.mark.parametrize("case", published())
def test_word_and_span_baselines_give_their_published_figures(corpus, tmp_path, case):
    gold, out = corpus / case["gold"], tmp_path / "out.jsonl"
    shroom("baseline", "run", case["baseline"], gold, "--output", out)
    metrics = shroom("score", out, "--gold", gold)["metrics"]
    parts = {f"{t}_{k}": v for t in ("intrinsic", "extrinsic") for k, v in case.get(t, {}).items()}
    expected = case["metrics"] | parts
    assert {name: metrics[name] for name in expected} == pytest.approx(
        expected, abs=case["tolerance"]
    )
