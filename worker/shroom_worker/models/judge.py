"""Asking a causal or an encoder-decoder model a yes-or-no question, in one forward pass."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch
import transformers
from torch import Tensor

from shroom_worker.models.batches import in_batches, padded
from shroom_worker.models.endpoint import Answer
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.runtime import Model, load_tokenizer, longest_input

LONGEST_PROMPT = 8_192
"""Models that take more than this many tokens seldom have the memory for it."""


class JudgeModel(Model):
    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        self.is_causal = not config.is_encoder_decoder
        if self.is_causal:
            self.network = self.pretrained(transformers.AutoModelForCausalLM)
        else:
            self.network = self.pretrained(transformers.AutoModelForSeq2SeqLM)
        self.tokenizer = load_tokenizer(name)
        if self.is_causal and getattr(config, "max_position_embeddings", None):
            self.longest = min(config.max_position_embeddings, LONGEST_PROMPT)
        else:
            self.longest = min(longest_input(config, self.tokenizer), LONGEST_PROMPT)
        yes, no = self._first_tokens("yes"), self._first_tokens("no")
        # A token that starts both, such as a lone space, says nothing.
        self.yes, self.no = sorted(yes - no), sorted(no - yes)
        if not self.yes or not self.no:
            raise ValueError('its tokenizer starts "yes" and "no" with the same token')

    def _first_tokens(self, word: str) -> set[int]:
        spellings = [start + form for start in ("", " ") for form in (word, word.title())]
        return {self.tokenizer.encode(each, add_special_tokens=False)[0] for each in spellings}

    def encode(self, prompt: str) -> list[int]:
        """Return the prompt's tokens, as a user's turn if the model has a chat template."""
        if not self.tokenizer.chat_template:
            return list(self.tokenizer.encode(prompt))
        turns = [{"role": "user", "content": prompt}]
        # A model that can reason aloud would otherwise do so before its answer.
        text = self.tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def answers(self, questions: Sequence[Iterable[str]]) -> list[Answer | None]:
        """Ask each question by its first prompt that fits the model, or give None if none fits."""
        chosen = [self._first_that_fits(prompts) for prompts in questions]
        rows = [ids for _, ids in filter(None, chosen)]
        answers = iter(in_batches(rows, len, self.hardware.token_budget, self._run))
        return [each and replace(next(answers), is_shortened=each[0] > 0) for each in chosen]

    def _first_that_fits(self, prompts: Iterable[str]) -> tuple[int, list[int]] | None:
        """Return the place and the tokens of the first prompt that the model takes whole."""
        encoded = enumerate(map(self.encode, prompts))
        return next(((place, ids) for place, ids in encoded if len(ids) <= self.longest), None)

    def _run(self, batch: list[list[int]]) -> list[Answer]:
        logits = self._causal_logits(batch) if self.is_causal else self._decoder_logits(batch)
        return [
            Answer(
                yes=row[self.yes].sum().item(),
                no=row[self.no].sum().item(),
                likeliest=self.tokenizer.decode([int(row.argmax())]),
            )
            for row in logits.cpu().double().softmax(dim=1)
        ]

    def _causal_logits(self, batch: list[list[int]]) -> Tensor:
        """Pad on the left, so that the logits of only one position have to be computed."""
        backwards = padded([row[::-1] for row in batch], 0, self.hardware.device)
        ids, mask = (each.flip(1) for each in backwards)
        output = self.network(
            input_ids=ids,
            attention_mask=mask,
            position_ids=(mask.cumsum(1) - 1).clamp(min=0),
            logits_to_keep=1,
            use_cache=False,
        )
        logits: Tensor = output.logits[:, -1]
        return logits

    def _decoder_logits(self, batch: list[list[int]]) -> Tensor:
        ids, mask = padded(batch, self.tokenizer.pad_token_id, self.hardware.device)
        start = torch.full_like(ids[:, :1], self.network.generation_config.decoder_start_token_id)
        output = self.network(input_ids=ids, attention_mask=mask, decoder_input_ids=start)
        logits: Tensor = output.logits[:, 0]
        return logits
