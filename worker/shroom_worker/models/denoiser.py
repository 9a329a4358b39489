"""Filling in the masked words of a sentence with a masked language model."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from shroom_worker.models.batches import in_batches, padded_inputs
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.runtime import Model, load_tokenizer, longest_input

CANDIDATES = 10


class Denoiser(Model):
    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        self.network = self.pretrained(transformers.AutoModelForMaskedLM)
        self.tokenizer = load_tokenizer(name)
        self.longest = longest_input(self.network.config, self.tokenizer)
        self.mask: str = self.tokenizer.mask_token

    def fill(self, sentences: Sequence[str], seed: int) -> list[str]:
        """Return the sentences with each `mask` replaced by a word, drawn from the likeliest."""
        encoded = [
            self.tokenizer(text, truncation=True, max_length=self.longest) for text in sentences
        ]
        torch.manual_seed(seed)
        budget = self.hardware.token_budget
        drawn = in_batches(encoded, lambda inputs: len(inputs.input_ids), budget, self._draw)
        filled = []
        for sentence, words in zip(sentences, drawn, strict=True):
            for word in words:
                sentence = sentence.replace(self.mask, word, 1)
            # Masks beyond the model's length got no word, and are dropped.
            filled.append(sentence.replace(self.mask, ""))
        return filled

    def _draw(self, batch: list[Any]) -> list[list[str]]:
        """Return a word for each mask of each sentence."""
        inputs = padded_inputs(batch, self.tokenizer, self.hardware.device)
        is_mask = inputs["input_ids"] == self.tokenizer.mask_token_id
        logits, ids = self.network(**inputs).logits[is_mask].topk(CANDIDATES)
        # Sorting by logits with Gumbel noise is drawing without replacement.
        noisy = logits.float().cpu() - torch.empty(logits.shape).exponential_().log()
        drawn = ids.cpu().gather(1, noisy.argsort(dim=1, descending=True))
        rows = drawn.split(is_mask.sum(dim=1).tolist())
        return [[self._first_word(candidates) for candidates in row.tolist()] for row in rows]

    def _first_word(self, ids: list[int]) -> str:
        """Return the first of the tokens that is a word and not punctuation, or "" if none is."""
        texts = (self.tokenizer.decode([each]).strip() for each in ids)
        return next((text for text in texts if text.isalnum()), "")
