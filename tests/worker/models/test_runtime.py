import shutil

import pytest
import torch

from shroom_scoring import Refused
from shroom_worker.detectors import context
from shroom_worker.models import runtime
from shroom_worker.models.batches import in_batches
from shroom_worker.models.hardware import pick_hardware
from shroom_worker.models.seq2seq import Seq2Seq
from tests.worker.helpers import EXACT, chunk

pytestmark = pytest.mark.model


def test_batches_hold_similar_lengths_within_the_budget_and_results_keep_their_order():
    batches = []

    def run(batch):
        batches.append(batch)
        return [-length for length in batch]

    assert in_batches([5, 40, 200, 38, 39, 6], int, 100, run) == [-5, -40, -200, -38, -39, -6]
    assert batches == [[200], [40, 39], [38], [6, 5]]


def test_a_batch_is_halved_until_it_fits_in_memory():
    sizes = []

    def run(batch, room=3):
        sizes.append(len(batch))
        if len(batch) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return batch

    assert in_batches(range(8), lambda _: 10, 80, run) == list(range(8))
    assert sizes == [8, 4, 2, 2, 2, 2]
    with pytest.raises(Refused, match="single example of 10 tokens"):
        in_batches(range(8), lambda _: 10, 80, lambda batch: run(batch, room=0))


def test_only_the_latest_models_stay_in_memory(tiny):
    first, second = (runtime.load(Seq2Seq, tiny(name), EXACT.hardware) for name in ("t5", "bart"))
    assert runtime.load(Seq2Seq, tiny("t5"), EXACT.hardware) is first
    runtime.load(Seq2Seq, tiny("pegasus"), EXACT.hardware)
    assert runtime.load(Seq2Seq, tiny("t5"), EXACT.hardware) is first
    assert runtime.load(Seq2Seq, tiny("bart"), EXACT.hardware) is not second


@pytest.mark.parametrize(
    ("features", "precision"), [({"avx512_bf16": True}, "bf16"), ({"avx2": True}, "fp32")]
)
def test_a_cpu_gets_bf16_only_if_it_has_the_instructions(monkeypatch, features, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    assert pick_hardware("cpu").precision == precision


def test_a_missing_device_model_or_extra_is_named(tmp_path, tiny, monkeypatch):
    with pytest.raises(Refused, match=r'No device "cuda:99" here\. It has: .*cpu'):
        pick_hardware("cuda:99")
    with pytest.raises(Refused, match=f"Can't load the model {tmp_path}"):
        chunk(["seq-logprob"], model=str(tmp_path))
    with pytest.raises(Refused, match="no weights for classification_head"):
        chunk(["nli"], model=tiny("bart"))
    monkeypatch.setattr(context, "find_spec", lambda _: None)
    with pytest.raises(Refused, match=r"\[baselines\]"):
        chunk(["nli"], machine=context.Machine())


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return type(self.path).touch, (self.path,)


def test_a_checkpoints_pickles_and_code_are_never_run(tiny, tmp_path):
    folder, witness = shutil.copytree(tiny("t5"), tmp_path / "model"), tmp_path / "ran"
    (folder / "model.safetensors").unlink()
    torch.save({"shared.weight": Touch(witness)}, folder / "pytorch_model.bin")
    with pytest.raises(Refused, match="more than tensors"):
        chunk(["seq-logprob"], model=str(folder))
    (folder / "own.py").write_text(f"open({str(witness)!r}, 'w')")
    (folder / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}'
    )
    with pytest.raises(Refused, match="custom code"):
        chunk(["seq-logprob"], model=str(folder))
    assert not witness.exists()


def test_no_compiled_kernels_are_fetched_from_the_hub(tiny):
    network = runtime.load(Seq2Seq, tiny("bart"), EXACT.hardware).network
    assert network.use_kernels is False
