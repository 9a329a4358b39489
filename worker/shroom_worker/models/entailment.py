"""Running a model for natural language inference."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from shroom_worker.models.batching import padded, padded_inputs
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.pair_encoding import PairModel, probed_layer
from shroom_worker.models.runtime import Count


class EntailmentModel(PairModel):
    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        network = self.pretrained(transformers.AutoModelForSequenceClassification)
        self.set_up(network, first_token_only=True)
        labels = {text.lower(): index for index, text in network.config.id2label.items()}
        if "entailment" not in labels:
            raise ValueError(f"none of its labels ({', '.join(labels)}) is entailment")
        self.label = labels["entailment"]

    def entailment(self, pairs: Sequence[tuple[str, str]], count: Count) -> list[float]:
        """Return for each pair the probability that its premise entails its hypothesis."""
        return self.for_each(self.encoded(pairs, count), self._probabilities)

    def features(self, pairs: Sequence[tuple[str, str]], count: Count) -> list[list[float]]:
        """Return for each pair what a probe reads: the logits and two of the network's vectors.

        They are the last layer's first token, and the mean of the hypothesis's tokens in an
        earlier layer.
        """
        return self.for_each(self.encoded(pairs, count), self._features)

    def _probabilities(self, batch: list[Any]) -> list[float]:
        inputs = padded_inputs(batch, self.tokenizer, self.hardware.device)
        logits = self.network(**inputs).logits.cpu().double()
        return torch.softmax(logits, dim=-1)[:, self.label].tolist()

    def _features(self, batch: list[Any]) -> list[list[float]]:
        device = self.hardware.device
        inputs = padded_inputs(batch, self.tokenizer, device)
        result = self.network(**inputs, output_hidden_states=True)
        *earlier, last = result.get("hidden_states") or result.decoder_hidden_states
        probed = earlier[probed_layer(len(earlier))]
        is_hypothesis = [[int(text == 1) for text in each.sequence_ids()] for each in batch]
        weights = padded(is_hypothesis, 0, device)[0].float()
        weights /= weights.sum(dim=1, keepdim=True).clamp(min=1)
        hypothesis = torch.einsum("bt,btd->bd", weights, probed.float())
        joined = torch.cat([result.logits.float(), last[:, 0].float(), hypothesis], dim=1)
        # Four decimals keep the JSON that a worker sends small.
        return joined.cpu().double().round(decimals=4).tolist()
