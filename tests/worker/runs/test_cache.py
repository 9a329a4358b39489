"""Scores that are kept on disk. The detector is `seq-logprob`, on a tiny checkpoint."""

import shutil
from dataclasses import replace

import pytest

from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import score_chunk
from tests.worker.helpers import EXACT, EXAMPLES, chunk, example

NAME = "seq-logprob"


@pytest.fixture
def model(tiny, tmp_path):
    return str(shutil.copytree(tiny("t5"), tmp_path / "model"))


@pytest.fixture
def scored(monkeypatch, tmp_path):
    """Turns the cache on, and lists the outputs that the model is then run on."""
    monkeypatch.setenv("SHROOM_SCORE_CACHE_MB", "10")
    monkeypatch.setenv("SHROOM_SCORE_CACHE_DIR", str(tmp_path / "cache"))
    outputs, detector = [], type(detector_named(NAME))
    score = detector.score

    def counted(self, examples, context):
        outputs.extend(each.output for each in examples)
        return score(self, examples, context)

    monkeypatch.setattr(detector, "score", counted)
    return outputs


def cached(model, examples=EXAMPLES, machine=EXACT, names=(NAME,)):
    detectors = list(map(detector_named, names))
    result = score_chunk(detectors, examples, RunChoices(model=model), machine, cached=True)
    return replace(result, seconds=0)


def test_a_text_is_scored_once_whatever_its_id_or_its_neighbours(model, scored):
    first = cached(model, EXAMPLES[:3])
    assert cached(model, EXAMPLES[:3]) == first
    later = cached(model, [replace(each, key="other") for each in EXAMPLES[::-1]])
    assert sorted(scored) == sorted(each.output for each in EXAMPLES)
    assert later.scores[NAME][:1:-1] == first.scores[NAME]


def test_detectors_that_share_a_pass_may_lack_different_texts(model, scored):
    names = (NAME, "attn-to-eos")
    cached(model, EXAMPLES[:2])
    found, plain = cached(model, names=names), chunk(names, model=model)
    for name in names:
        assert found.scores[name] == pytest.approx(plain.scores[name], abs=1e-5)


def test_a_second_run_reports_the_same_fallbacks(model, scored):
    examples = [example("word " * 500, "Too long."), EXAMPLES[0], example("Source", "")]
    first = cached(model, examples)
    assert len(first.fallbacks[NAME]) == 2
    assert (cached(model, examples), len(scored)) == (first, 2)


def test_other_weights_or_another_precision_are_scored_anew(model, scored, tmp_path):
    cached(model, EXAMPLES[:1])
    cached(model, EXAMPLES[:1], Machine("cpu", "bf16"))
    (tmp_path / "model" / "model.safetensors").touch()
    cached(model, EXAMPLES[:1])
    assert len(scored) == 3


def test_another_version_of_a_library_scores_anew(model, scored, tmp_path, monkeypatch):
    cached(model, EXAMPLES[:1])
    installed = tmp_path / "site" / "transformers-5.3.0.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: transformers\nVersion: 5.3.0\n")
    monkeypatch.syspath_prepend(installed.parent)
    cached(model, EXAMPLES[:1])
    assert len(scored) == 2


def test_a_damaged_or_lost_cache_loses_nothing(model, scored, tmp_path, caplog):
    first = cached(model)
    (tmp_path / "cache" / "cache.db").write_bytes(b"damaged" * 1000)
    assert cached(model) == first
    assert "cache of scores can't be used" in caplog.text
    shutil.rmtree(tmp_path / "cache")
    assert cached(model) == first
