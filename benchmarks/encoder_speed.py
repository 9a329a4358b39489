"""The speed of `nli` beside transformers and OpenVINO, and the time of a second run.

On a CPU it needs `pip install onnx openvino`.
"""

import os
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks.encoder_rivals import Rivals
from benchmarks.models import accuracy_of, our_scores, parser_for, sample_of
from benchmarks.report import Report, timed
from shroom_scoring.datasets.dataset import Dataset
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.models.encoders import PackedLinear
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.offline import score_split
from shroom_worker.runs.outcomes import examples_of

TARGETS = {"transformers": 1.3, "OpenVINO": 1.0}
ROUNDS = 3


def best_of_rounds(ways: dict[str, Callable[[], Any]]) -> dict[str, tuple[Any, float]]:
    """Return each way's result and least time. They take turns, so that all meet the same noise."""
    rounds = [{name: timed(way) for name, way in ways.items()} for _ in range(ROUNDS)]
    return {name: min((each[name] for each in rounds), key=lambda run: run[1]) for name in ways}


def matrix_throughput(dtype: torch.dtype) -> float:
    """Return the most operations a second that torch or oneDNN reaches on large matrices."""
    size = 2048
    layer = torch.nn.Linear(size, size, dtype=dtype).requires_grad_(False)
    matrix = torch.randn(size, size, dtype=dtype)
    ways = layer, PackedLinear(layer)
    return 2 * size**3 / min(timed(partial(way, matrix))[1] for way in ways for _ in range(30))


def needed_operations(rivals: Rivals, pairs: Sequence[tuple[str, str]]) -> float:
    """Return the operations in the linear layers for the pairs' tokens, with no padding.

    The last layer needs only the keys and values of the tokens after the first.
    """
    config, tokens = rivals.config, sum(rivals.lengths(pairs))
    width = config.hidden_size
    in_a_layer = 4 * width**2 + 2 * width * config.intermediate_size
    return float(2 * tokens * ((config.num_hidden_layers - 1) * in_a_layer + 2 * width**2))


def time_second_run(report: Report, data: Dataset, model: str, machine: Machine) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SHROOM_SCORE_CACHE_DIR"] = folder
        arguments = [detector_named("nli")], ("", data), RunChoices(model=model), machine
        for run in ("first", "second"):
            seconds = timed(lambda: score_split(*arguments, cached=True))[1]
            report.figure(f"With the cache, the {run} run", seconds, "s")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path, help="a labelled binary split")
    parser.add_argument("fit", type=Path, help="another, to fit the threshold on")
    parser.add_argument("--items", type=int, default=400, help="the size of the seeded sample")
    parser.add_argument("--model", default=detector_named("nli").models[0])
    arguments = parser.parse_args()
    machine, model = Machine(arguments.device, arguments.precision), arguments.model
    hardware = machine.hardware
    is_cpu = hardware.device.type == "cpu"
    data, fit = (sample_of(path, arguments.items) for path in (arguments.data, arguments.fit))
    report = Report(f"nli on {len(data.items)} items, {hardware.name} in {hardware.precision}")
    pairs = [(example.reference, example.output) for example in examples_of(data)]
    [known] = our_scores(["nli"], fit, model, machine)

    rivals = Rivals(model, hardware)
    runtimes = {"transformers": rivals.in_transformers()}
    if is_cpu:
        runtimes["OpenVINO"] = rivals.in_openvino()
    ways: dict[str, Callable[[], Any]] = {
        "ours": lambda: our_scores(["nli"], data, model, machine)[0]
    }
    sizes = (8, 32) if is_cpu else (64, 256)
    for name, runtime in runtimes.items():
        for size in sizes:
            ways[f"{name}, {size} at a time"] = partial(rivals.entailment, runtime, pairs, size)
    results = best_of_rounds(ways)
    for name, (_, seconds) in results.items():
        report.figure(name, seconds, "s")

    ours, our_time = results["ours"]
    for name in runtimes:
        runs = [run for way, run in results.items() if way.startswith(name)]
        theirs, their_time = min(runs, key=lambda run: run[1])
        ratio, title = their_time / our_time, f"Times as fast as {name} at its best"
        if is_cpu:
            report.at_least(title, ratio, TARGETS[name])
        else:
            report.figure(title, ratio)
        first, second = (accuracy_of("nli", data, each, fit, known) for each in (ours, theirs))
        report.at_most(f"  accuracy {first:.4f}, theirs {second:.4f}", abs(first - second), 0.005)
    if is_cpu:
        peak, reached = (
            matrix_throughput(hardware.dtype),
            needed_operations(rivals, pairs) / our_time,
        )
        report.figure("The CPU's matrix throughput", peak / 1e9, "GFLOP/s")
        report.figure("  the share that ours reaches", reached / peak)
    time_second_run(report, data, model, machine)
    report.end()


if __name__ == "__main__":
    main()
