"""Encoders that read two texts in one pass: for inference, and for the vectors of their pieces."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from shroom_scoring.kinds.baselines import Span
from shroom_worker.models.batches import in_batches, padded, padded_inputs
from shroom_worker.models.claims import passage_about
from shroom_worker.models.encoders import quicken
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.runtime import Count, Model, load_tokenizer, longest_input


def encode_with_source(
    tokenizer: Any, longest: int, text: str, source: str, reference: str = ""
) -> tuple[Any, str]:
    """Return the tokens of a text and of the passage of its source that fits, and that passage.

    The tokens have their offsets. A reference stands between the text and the passage.
    """

    def sizes_of(texts: list[str]) -> list[int]:
        return [len(ids) for ids in tokenizer(texts, add_special_tokens=False).input_ids]

    prefix = f"{reference} {tokenizer.sep_token} " if reference else ""
    room = longest - tokenizer.num_special_tokens_to_add(pair=True) - sum(sizes_of([text, prefix]))
    passage = passage_about(text, source, room, sizes_of)
    encoded = tokenizer(
        text, prefix + passage, truncation=True, max_length=longest, return_offsets_mapping=True
    )
    return encoded, passage


R = TypeVar("R")


def probed_layer(layers: int) -> int:
    """Return the layer whose vectors tell a probe most, which is at five sixths of the depth.

    Later ones have been reduced to the classes that the network was trained for.
    """
    return layers * 5 // 6


class PairModel(Model):
    def set_up(self, network: Any, *, first_token_only: bool = False) -> None:
        quicken(network, first_token_only=first_token_only)
        self.network, self.tokenizer = network, load_tokenizer(self.name)
        self.longest = longest_input(network.config, self.tokenizer)

    def encoded(self, pairs: Sequence[tuple[str, str]], count: Count) -> list[Any]:
        """Return each pair's tokens, cut to what the model takes."""
        encoded = [
            self.tokenizer(*pair, truncation=True, max_length=self.longest) for pair in pairs
        ]
        for pair, inputs in zip(pairs, encoded, strict=True):
            is_full = len(inputs.input_ids) == self.longest
            if is_full and len(self.tokenizer(*pair).input_ids) > self.longest:
                count(f"The longer text was cut to fit {self.longest} tokens")
        return encoded

    def for_each(self, encoded: Sequence[Any], run: Callable[[list[Any]], list[R]]) -> list[R]:
        budget = self.hardware.token_budget
        return in_batches(encoded, lambda inputs: len(inputs.input_ids), budget, run)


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
        return joined.cpu().tolist()


Vectors = NDArray[np.float32]


class FrozenEncoder(PairModel):
    """Any encoder, without its head and without the layers after the probed one."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.is_encoder_decoder:
            raise ValueError("it has a decoder, and only an encoder such as BERT will do")
        config.num_hidden_layers = probed_layer(config.num_hidden_layers)
        self.set_up(self.pretrained(transformers.AutoModel, unused="pooler", config=config))

    def vectors(
        self, pairs: Sequence[tuple[str, str]], pieces: Sequence[Sequence[Span]], count: Count
    ) -> list[Vectors]:
        """Return a vector for each piece of each hypothesis: the mean of its tokens' vectors.

        A piece that has no token, or was cut off, gets zeros.
        """
        encoded = self.encoded(pairs, count)
        states = self.for_each(encoded, self._states)
        return list(map(_pooled, encoded, states, pieces))

    def _states(self, batch: list[Any]) -> list[Vectors]:
        inputs = padded_inputs(batch, self.tokenizer, self.hardware.device)
        return list(self.network(**inputs).last_hidden_state.float().cpu().numpy())


def _pooled(inputs: Any, states: Vectors, pieces: Sequence[Span]) -> Vectors:
    tokens = np.flatnonzero([text == 1 for text in inputs.sequence_ids()])
    starts, ends = np.array(inputs.encodings[0].offsets)[tokens].T
    spans = np.array(pieces).reshape(-1, 2)
    overlaps = ((starts < spans[:, 1:]) & (ends > spans[:, :1])).astype(np.float32)
    pooled: Vectors = overlaps @ states[tokens] / overlaps.sum(axis=1, keepdims=True).clip(min=1)
    return pooled
