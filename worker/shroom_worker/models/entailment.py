"""Running a model for natural language inference."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
import transformers

from shroom_worker.models.batching import in_batches, padded, padded_inputs
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.runtime import Count, Model, load_tokenizer, longest_input

R = TypeVar("R")


class EntailmentModel(Model):
    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        self.network = self.pretrained(transformers.AutoModelForSequenceClassification)
        self.tokenizer = load_tokenizer(name)
        labels = {text.lower(): index for index, text in self.network.config.id2label.items()}
        if "entailment" not in labels:
            raise ValueError(f"none of its labels ({', '.join(labels)}) is entailment")
        self.label = labels["entailment"]
        self.longest = longest_input(self.network.config, self.tokenizer)
        if self.network.config.model_type == "deberta-v2":
            _trim_relative_positions(self.network.deberta.encoder)

    def entailment(self, pairs: Sequence[tuple[str, str]], count: Count) -> list[float]:
        """Return for each pair the probability that its premise entails its hypothesis."""
        return self._for_each(pairs, count, self._probabilities)

    def features(self, pairs: Sequence[tuple[str, str]], count: Count) -> list[list[float]]:
        """Return for each pair what a probe reads: the logits and two of the network's vectors.

        They are the last layer's first token, and the mean of the hypothesis's tokens at two
        thirds of the depth, where the network hasn't yet reduced the pair to three classes.
        """
        return self._for_each(pairs, count, self._features)

    def _for_each(
        self, pairs: Sequence[tuple[str, str]], count: Count, run: Callable[[list[Any]], list[R]]
    ) -> list[R]:
        encoded = [
            self.tokenizer(*pair, truncation=True, max_length=self.longest) for pair in pairs
        ]
        for pair, inputs in zip(pairs, encoded, strict=True):
            is_full = len(inputs.input_ids) == self.longest
            if is_full and len(self.tokenizer(*pair).input_ids) > self.longest:
                count(f"The longer text was cut to fit {self.longest} tokens")
        budget = self.hardware.token_budget
        return in_batches(encoded, lambda inputs: len(inputs.input_ids), budget, run)

    def _probabilities(self, batch: list[Any]) -> list[float]:
        inputs = padded_inputs(batch, self.tokenizer, self.hardware.device)
        logits = self.network(**inputs).logits.cpu().double()
        return torch.softmax(logits, dim=-1)[:, self.label].tolist()

    def _features(self, batch: list[Any]) -> list[list[float]]:
        device = self.hardware.device
        inputs = padded_inputs(batch, self.tokenizer, device)
        result = self.network(**inputs, output_hidden_states=True)
        layers = result.get("hidden_states") or result.decoder_hidden_states
        is_hypothesis = [[int(text == 1) for text in each.sequence_ids()] for each in batch]
        weights = padded(is_hypothesis, 0, device)[0].float()
        weights /= weights.sum(dim=1, keepdim=True).clamp(min=1)
        hypothesis = torch.einsum("bt,btd->bd", weights, layers[2 * len(layers) // 3].float())
        joined = torch.cat([result.logits.float(), layers[-1][:, 0].float(), hypothesis], dim=1)
        # Four decimals keep the JSON that a worker sends small.
        return joined.cpu().double().round(decimals=4).tolist()


def _trim_relative_positions(encoder: Any) -> None:
    """Make DeBERTa's layers look only at the relative positions that can occur in a batch.

    It would otherwise attend to all 512, even in a sentence of 20 tokens. The result is the same,
    in far less time.
    """
    if not encoder.relative_attention:
        return
    middle = encoder.rel_embeddings.num_embeddings // 2

    def trim(layer: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        reach = min(args[0].shape[1], middle)
        layer.attention.self.pos_ebd_size = reach
        reachable = kwargs["rel_embeddings"][middle - reach : middle + reach]
        return args, kwargs | {"rel_embeddings": reachable}

    for layer in encoder.layer:
        layer.register_forward_pre_hook(trim, with_kwargs=True)
