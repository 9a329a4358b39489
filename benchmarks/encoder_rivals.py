"""What a skilled user would run an inference model with, in place of `nli`."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from shroom_worker.models.hardware import Hardware

Inputs = dict[str, torch.Tensor]
Runtime = Callable[[Inputs], Any]
"""A function from a padded batch to its logits."""


class Rivals:
    """One network, to run in transformers or to convert for another runtime."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        self.name, self.hardware = name, hardware
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.config = transformers.AutoConfig.from_pretrained(name)

    def entailment(
        self, runtime: Runtime, pairs: Sequence[tuple[str, str]], batch_size: int
    ) -> list[float]:
        """Score the pairs in batches that are sorted by their length in tokens."""
        order = sorted(range(len(pairs)), key=self.lengths(pairs).__getitem__)
        scores: dict[int, float] = {}
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            logits = torch.as_tensor(runtime(self._inputs([pairs[place] for place in batch])))
            entailed = logits.cpu().double().softmax(-1)[:, self.config.label2id["entailment"]]
            scores.update(zip(batch, entailed.tolist(), strict=True))
        return [scores[place] for place in range(len(pairs))]

    def lengths(self, pairs: Sequence[tuple[str, str]]) -> list[int]:
        return list(
            map(len, self.tokenizer(list(pairs), truncation=True, max_length=512).input_ids)
        )

    def in_transformers(self) -> Runtime:
        device = self.hardware.device
        network = self._network(self.hardware.dtype).to(device)

        @torch.inference_mode()
        def run(inputs: Inputs) -> Any:
            return network(**{name: value.to(device) for name, value in inputs.items()}).logits

        return run

    def in_openvino(self) -> Runtime:
        import openvino

        network = self._network(torch.float32)
        example = self._inputs([("A text.", "Another text."), ("One more.", "The last.")])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.onnx")
            axes = {name: {0: "text", 1: "token"} for name in example}
            torch.onnx.export(
                network,
                (),
                path,
                kwargs=example,
                input_names=list(example),
                dynamic_axes=axes,
                dynamo=False,
            )
            precision = {"fp32": "f32", "bf16": "bf16"}[self.hardware.precision]
            compiled = openvino.compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": precision})
        return lambda inputs: compiled({name: value.numpy() for name, value in inputs.items()})[0]

    def _network(self, dtype: torch.dtype) -> Any:
        auto_class = transformers.AutoModelForSequenceClassification
        return auto_class.from_pretrained(self.name, dtype=dtype)

    def _inputs(self, pairs: Sequence[tuple[str, str]]) -> Inputs:
        encoded = self.tokenizer(
            list(pairs), padding=True, truncation=True, max_length=512, return_tensors="pt"
        )
        return {name: encoded[name] for name in ("input_ids", "attention_mask")}
