"""Running a frozen encoder for the vectors of a text's pieces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import transformers
from numpy.typing import NDArray

from shroom_scoring.kinds.examples import Span
from shroom_worker.models.batching import padded_inputs
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.pair_encoding import PairModel, probed_layer
from shroom_worker.models.runtime import Count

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
