from dataclasses import replace

import pytest
import torch

from shroom_worker import diagnostics
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.models.hardware import Hardware
from tests.worker.helpers import shroom


def test_the_check_reports_each_baseline_and_fails_if_one_cant_run(tiny, tmp_path):
    names = [each.name for each in diagnostics.checkable_detectors() if not each.models]
    options = ["--device", "cpu", "--precision", "bf16", "--checkpoint", tiny("bart")]
    names.remove("mc-dsim")  # it is slow in bf16 on most CPUs
    said = shroom(
        "baseline", "check", *names, "nli", *options, "--model", f"nli={tmp_path}", status=1
    )
    checks = {each["name"]: each for each in said["baselines"]}
    unusual = {name: each["status"] for name, each in checks.items() if each["status"] != "ok"}
    assert unusual == {"dae": "skipped", "tagger": "skipped", "nli": "failed"}
    assert f"Can't load the model {tmp_path}" in checks["nli"]["note"]
    figures = checks["seq-logprob"]
    assert figures["difference_in_fp32"] == 0 < figures["difference"] < 1
    assert min(figures[name] for name in ("items_per_second", "gigabytes")) > 0


@pytest.mark.parametrize(
    ("spoil", "status"),
    [(lambda s: s + 1e-5, "ok"), (lambda s: s + 0.01, "differs"), (lambda s: None, "differs")],
)
def test_a_device_that_gives_other_scores_is_caught(tiny, monkeypatch, spoil, status):
    """The device is played by `cpu:0`, whose first score is spoilt."""
    score_chunk = diagnostics.score_chunk

    def spoilt(detectors, examples, choices, machine):
        result = score_chunk(detectors, examples, choices, machine)
        first, *rest = result.scores["seq-logprob"]
        if machine.hardware == Hardware(torch.device("cpu", 0), "fp32"):
            return replace(result, scores={"seq-logprob": [spoil(first), *rest]})
        return result

    monkeypatch.setattr(diagnostics, "score_chunk", spoilt)
    detector, machine = detector_named("seq-logprob"), Machine("cpu:0", "fp32")
    assert diagnostics.check_detector(detector, "", tiny("t5"), machine).status == status
