"""What needs a real NVIDIA GPU. `make test-cuda` runs these."""

import json

import numpy as np
import pytest
import torch

from shroom_scoring import Refused
from shroom_worker import summarize
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.diagnostics import check_detector
from shroom_worker.models import runtime
from shroom_worker.models.batches import in_batches
from shroom_worker.models.hardware import pick_hardware
from shroom_worker.models.pairs import FrozenEncoder
from tests.worker.helpers import EXAMPLES, chunk
from tests.worker.models.test_comet import save_comet
from tests.worker.rivals import SOURCES, train, word_rows, write_rows
from tests.worker.tiny_models import ARCHITECTURES

pytestmark = pytest.mark.cuda

GIGABYTE = 2**30


def assert_as_on_the_cpu(name, model):
    check = check_detector(detector_named(name), str(model), "", Machine("cuda"))
    assert (check.status, check.gigabytes > 0) == ("ok", True), check


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("name", ["seq-logprob", "attn-ign-src", "attn-to-eos", "bart-gbp"])
def test_a_checkpoint_gives_the_cpus_scores(tiny, name, architecture):
    assert_as_on_the_cpu(name, tiny(architecture))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_dropout_samples_repeat_on_one_device(tiny, architecture):
    runs = [
        chunk(["mc-dsim"], EXAMPLES[:2], Machine("cuda"), model=tiny(architecture)) for _ in "ab"
    ]
    assert runs[0].scores == runs[1].scores


def test_comet_gives_the_cpus_scores(tmp_path):
    save_comet(tmp_path, 3)
    assert_as_on_the_cpu("comet", tmp_path)


@pytest.mark.parametrize("name", ["nli", "nli-probe", "nli-words", "span-probe"])
def test_an_encoder_gives_the_cpus_scores(tiny, name):
    assert_as_on_the_cpu(name, tiny("nli"))


def test_the_frozen_encoder_gives_the_cpus_vectors(tiny):
    """`check_detector` sees only their lengths."""
    pairs, words = zip(*(((e.source, e.output), e.words) for e in EXAMPLES), strict=True)

    def vectors(device):
        encoder = runtime.load(FrozenEncoder, tiny("nli"), pick_hardware(device, "fp32"))
        return np.concatenate(encoder.vectors(pairs, words, lambda *fallback: None))

    assert vectors("cuda") == pytest.approx(vectors("cpu"), abs=1e-4)


def test_the_judge_gives_the_cpus_scores(tiny):
    assert_as_on_the_cpu("llm-judge", tiny("t5"))


def test_feqa_gives_the_cpus_scores(tiny, parser):
    assert_as_on_the_cpu("feqa", f"{tiny('t5')},{tiny('reader')}")


@pytest.mark.parametrize("name", ["dae", "tagger"])
def test_training_takes_the_gpu_and_its_model_gives_the_cpus_scores(name, tiny, parser, tmp_path):
    train(name, write_rows(tmp_path / "train.jsonl", word_rows(SOURCES)), tmp_path / "model", tiny)
    record = json.loads((tmp_path / "model/training.json").read_text())
    assert record["device"] == torch.cuda.get_device_name()
    assert_as_on_the_cpu(name, tmp_path / "model")


def test_summarize_writes_the_cpus_summary(tiny):
    options = {"model": tiny("bart"), "precision": "fp32"}
    on_gpu, on_cpu = (summarize(SOURCES[0], device=each, **options) for each in ("cuda", "cpu"))
    assert on_gpu.text == on_cpu.text


@pytest.fixture
def one_gigabyte():
    """The GPU, of which this process may take only one gigabyte."""
    runtime.evict(keep=0)
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(GIGABYTE / total)
    yield pick_hardware("cuda")
    torch.cuda.set_per_process_memory_fraction(1.0)
    runtime.evict(keep=0)


def filling(gigabytes):
    return torch.empty(int(gigabytes * GIGABYTE), dtype=torch.uint8, device="cuda")


def test_a_batch_that_fills_the_gpu_is_halved(one_gigabyte):
    def run(batch):
        filling(0.3 * len(batch))
        return [len(batch)] * len(batch)

    assert in_batches(range(8), lambda _: 1, 8, run) == [2] * 8


def test_a_model_that_fills_the_gpu_takes_the_others_place(one_gigabyte):
    class Filler(runtime.Model):
        def __init__(self, name, hardware):
            self.halves = [filling(float(name) / 2) for _ in range(2)]

    runtime.load(Filler, "0.5", one_gigabyte)
    assert [runtime.load(Filler, "0.7", one_gigabyte)] == list(runtime.loaded.values())
    with pytest.raises(Refused, match="Can't load the model 2: out of memory"):
        runtime.load(Filler, "2", one_gigabyte)
