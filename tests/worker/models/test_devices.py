"""Errors of devices, injected where a GPU would raise them."""

import os
import signal
import subprocess
import sys

import pytest
import torch
from celery.exceptions import SoftTimeLimitExceeded
from typer.testing import CliRunner

from shroom_platform.cli import app
from shroom_scoring import Refused
from shroom_worker.detectors.context import Machine
from shroom_worker.models import hardware, runtime
from shroom_worker.models.batches import in_batches
from shroom_worker.models.faults import PassingFault
from shroom_worker.models.seq2seq import Seq2Seq
from shroom_worker.runs.choices import RunChoices
from shroom_worker.transport import process, protocol, tasks
from tests.worker.helpers import EXACT, EXAMPLES, chunk, example
from tests.worker.tiny_models import ARCHITECTURES

pytestmark = pytest.mark.model

OUT_OF_MEMORY = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB"),
    RuntimeError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("cuDNN error: CUDNN_STATUS_ALLOC_FAILED"),
    RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
    RuntimeError("Invalid buffer size: 18.00 GB"),
]
ILLEGAL_ACCESS = RuntimeError("CUDA error: an illegal memory access was encountered")


def raising(error):
    def raise_it(*arguments, **options):
        raise error

    return raise_it


@pytest.fixture(autouse=True)
def _no_models():
    runtime.loaded.clear()
    tasks._recent.clear()


@pytest.fixture
def work(monkeypatch, tiny):
    """Score a chunk as a worker does, and return its last report and whether its process ended."""
    reports, exits = [], []
    monkeypatch.setattr(tasks, "send", lambda *arguments: reports.append(arguments[-2:]) or True)
    monkeypatch.setattr(tasks.os, "_exit", exits.append)

    def work():
        choices = RunChoices(model=tiny("t5"))
        assignment = protocol.Assignment(1, 1, 1, 60, ["seq-logprob"], choices, EXAMPLES)
        tasks.score_assignment(assignment.as_json())
        return *reports[-1], bool(exits)

    return work


@pytest.mark.parametrize("error", OUT_OF_MEMORY, ids=str)
def test_each_failed_allocation_halves_the_batch(error):
    def run(batch):
        if len(batch) > 2:
            raise error
        return [len(batch)] * len(batch)

    assert in_batches(range(4), lambda _: 10, 40, run) == [2] * 4


def test_the_other_model_makes_room_for_one_that_is_loading(tiny):
    class Large(runtime.Model):
        def __init__(self, name, chosen):
            if runtime.loaded or name == "huge":
                raise OSError("Unable to load weights") from OUT_OF_MEMORY[0]

    runtime.load(Seq2Seq, tiny("t5"), EXACT.hardware)
    assert [runtime.load(Large, "large", EXACT.hardware)] == list(runtime.loaded.values())
    with pytest.raises(PassingFault, match=r"^Can't load the model huge: out of memory\."):
        runtime.load(Large, "huge", EXACT.hardware)


def test_the_other_model_makes_room_for_a_single_example(tiny):
    _, used = (runtime.load(Seq2Seq, tiny(name), EXACT.hardware) for name in ("t5", "bart"))

    def run(batch):
        if len(runtime.loaded) > 1:
            raise OUT_OF_MEMORY[0]
        return batch

    assert in_batches([7], int, 100, run) == [7]
    assert list(runtime.loaded.values()) == [used]


@pytest.mark.parametrize("step", ["__init__", "inputs"], ids=["loading", "scoring"])
@pytest.mark.parametrize(
    ("error", "words", "is_replaced"),
    [
        (SoftTimeLimitExceeded(), "took over 60 minutes", False),
        (OUT_OF_MEMORY[2], "ut of memory", False),
        (ILLEGAL_ACCESS, "The device failed: CUDA error: an illegal memory access", True),
    ],
    ids=["time", "memory", "device"],
)
def test_a_fault_that_can_pass_is_named_and_only_a_devices_ends_the_process(
    work, monkeypatch, step, error, words, is_replaced
):
    monkeypatch.setattr(Seq2Seq, step, raising(error))
    event, reason, has_ended = work()
    assert (event, has_ended) == (protocol.CRASHED, is_replaced)
    assert words in reason
    assert "Hugging Face" not in reason


@pytest.fixture
def old_card(monkeypatch):
    """A card that torch lists, but has no code for."""
    ones = torch.ones

    def ones_on_the_cpu(*size, device):
        if device.type == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available for execution")
        return ones(*size)

    monkeypatch.setattr(hardware, "_device_counts", lambda: {"cuda": 1, "cpu": 1})
    monkeypatch.setattr(torch, "ones", ones_on_the_cpu)


def test_a_worker_whose_device_doesnt_work_exits_with_the_reason(old_card, monkeypatch):
    monkeypatch.setattr(process, "run_worker", raising(AssertionError("It announced itself.")))
    done = CliRunner().invoke(app, ["worker", "--queue", "gpu", "--device", "cuda"])
    assert done.exit_code == 1
    assert "The device cuda doesn't work: CUDA error: no kernel image" in done.stderr


def test_auto_falls_back_from_a_card_that_doesnt_work_and_says_so(old_card, caplog):
    assert hardware.pick_hardware().device.type == "cpu"
    assert "no kernel image is available for execution. Models run on the CPU" in caplog.text


def test_the_probe_survives_a_driver_that_crashes(monkeypatch):
    monkeypatch.setattr(hardware, "pick_hardware", lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(Refused, match="The device cuda crashed the process that tried it"):
        process.probe_device(Machine("cuda"))


@pytest.mark.parametrize(
    ("built_for", "words"),
    [(None, "is built without CUDA"), ("13.0", "CUDA 13.0, and can't start it: The driver is old")],
)
def test_a_missing_gpu_is_blamed_on_the_build_or_the_driver(monkeypatch, built_for, words):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", built_for)
    monkeypatch.setattr(torch.cuda, "init", raising(RuntimeError("The driver is old.")))
    with pytest.raises(Refused, match=words):
        hardware.pick_hardware("cuda")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_on_mps_dropout_samples_avoid_fused_attention(tiny, monkeypatch, architecture):
    on_mps = hardware.Hardware(torch.device("mps"), "fp32").attention_for_dropout
    monkeypatch.setattr(hardware.Hardware, "attention_for_dropout", on_mps)
    network = runtime.load(Seq2Seq, tiny(architecture), EXACT.hardware).network
    usual = [stack.config._attn_implementation for stack in (network, network.get_encoder())]
    refusal = raising(NotImplementedError("MPS does not support dropout"))
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", refusal)
    item = [example("It opens at eight.", "Early.", source_language="eng_Latn")]
    assert chunk(["mc-dsim"], item, model=tiny(architecture)).scores["mc-dsim"] != [None]
    assert [s.config._attn_implementation for s in (network, network.get_encoder())] == usual


def test_torch_is_told_to_compile_nothing_before_it_is_imported():
    """Or a GPU host without a C compiler would fail at T5's first generated token."""
    script = (
        "import os, sys, shroom_worker; assert 'torch' not in sys.modules; "
        "assert os.environ['TORCH_DISABLE_NATIVE_JIT'] == '1'"
    )
    env = {name: value for name, value in os.environ.items() if not name.startswith("TORCH_")}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
    assert pytest.importorskip("torch._native.common_utils").check_native_jit_disabled()
