"""The base of the models that read two texts at once, as a premise and a hypothesis."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from shroom_worker.models.batching import in_batches
from shroom_worker.models.encoders import quicken
from shroom_worker.models.runtime import Count, Model, load_tokenizer, longest_input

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
