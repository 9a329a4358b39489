"""Encoder-decoder checkpoints: T5, BART, Marian, Pegasus, NLLB and their like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
import transformers
from torch import Tensor

from shroom_scoring.kinds.examples import Span
from shroom_worker.models.batching import padded
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.runtime import Model, load_tokenizer, longest_input
from shroom_worker.models.traces import Tokens


@dataclass(frozen=True)
class Pair:
    source: Tokens
    output: Tokens
    fallbacks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.source.ids) + len(self.output.ids)


class Seq2Seq(Model):
    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        self.network = self.pretrained(transformers.AutoModelForSeq2SeqLM)
        self.tokenizer = load_tokenizer(name)
        self.longest = longest_input(self.network.config, self.tokenizer)
        self.start_id = self.network.generation_config.decoder_start_token_id
        if self.start_id is None:
            raise ValueError("it doesn't name the token that its decoder starts with")
        self.is_tagged = "nllb" in type(self.tokenizer).__name__.lower()
        wrapped = self.tokenizer("").input_ids
        self._leading = wrapped[:1] if self.is_tagged else wrapped[:-1]
        if not self.is_tagged and wrapped[-1:] != [self.tokenizer.eos_token_id]:
            raise ValueError("its tokenizer doesn't close a text with an end token")

    def pair(self, source: str, output: str) -> Pair:
        """Tokenize both, each cut to the model's length. Language tags are yet to be set."""
        sides, fallbacks = [], []
        for side, text in (("source", source), ("output", output)):
            tokens, is_cut = self._tokens(text, is_output=side == "output")
            sides.append(tokens)
            fallbacks += [f"The {side} was cut to {self.longest:,} tokens"] * is_cut
        return Pair(sides[0], sides[1], tuple(fallbacks))

    def _tokens(self, text: str, *, is_output: bool) -> tuple[Tokens, bool]:
        has_offsets = self.tokenizer.is_fast
        encoded = self.tokenizer(
            **{"text_target" if is_output else "text": text},
            add_special_tokens=False,
            return_offsets_mapping=has_offsets,
        )
        room = self.longest - len(self._leading) - 1
        own = encoded.input_ids[:room]
        ids = [*self._leading, *own, self.tokenizer.eos_token_id]
        pieces = self.tokenizer.convert_ids_to_tokens(ids)
        first, end = len(self._leading), len(ids) - 1
        spans = encoded.offset_mapping[:room] if has_offsets else _find(pieces[first:end], text)
        spans = [_trimmed(*each, text) for each in zip(spans, pieces[first:end], strict=True)]
        tokens = Tokens(ids, pieces, [*[(0, 0)] * first, *spans, (0, 0)], first, end)
        return tokens, len(encoded.input_ids) > room

    def with_tags(self, pair: Pair, source: str, output: str) -> Pair:
        def tagged(tokens: Tokens, tag: str) -> Tokens:
            ids = [self.tokenizer.convert_tokens_to_ids(tag), *tokens.ids[1:]]
            return replace(tokens, ids=ids, pieces=[tag, *tokens.pieces[1:]])

        return replace(pair, source=tagged(pair.source, source), output=tagged(pair.output, output))

    def inputs(self, pairs: Sequence[Pair]) -> dict[str, Any]:
        """For a pass in which position i of the decoder predicts token i of the output."""
        filler, device = self.tokenizer.pad_token_id, self.hardware.device
        ids, mask = padded([pair.source.ids for pair in pairs], filler, device)
        fed, _ = padded([[self.start_id, *pair.output.ids[:-1]] for pair in pairs], filler, device)
        # The decoder needs no mask: its padding comes last, where no real position looks.
        return {
            "input_ids": ids,
            "attention_mask": mask,
            "decoder_input_ids": fed,
            "use_cache": False,
        }


def step_logits(logits: Tensor, output: Tokens) -> Tensor:
    return logits[output.first : len(output.ids)].float()


def log_probs(logits: Tensor, output: Tokens) -> Tensor:
    """Of the output's own tokens and its end token, from one example's logits."""
    steps = step_logits(logits, output)
    wanted = torch.tensor(output.ids[output.first :], device=steps.device)
    return steps.gather(1, wanted[:, None]).squeeze(1) - steps.logsumexp(dim=1)


def _trimmed(span: Span, piece: str, text: str) -> Span:
    """Some tokenizers count the space before a word, or give a bare space the next letter."""
    start, end = span
    return (end - len(text[start:end].lstrip()), end) if piece.lstrip("▁") else (start, start)


def _find(pieces: Sequence[str], text: str) -> list[Span]:
    """Offsets for a tokenizer that gives none. A piece not in the text gets an empty span."""
    spans: list[Span] = []
    position = 0
    for piece in pieces:
        word = piece.lstrip("▁")
        start = text.find(word, position, position + len(word) + 20) if word else -1
        spans.append((start, start + len(word)) if start >= 0 else (position, position))
        position = spans[-1][1]
    return spans
