"""Encoder-decoder checkpoints: T5, BART, Marian, Pegasus, NLLB and their like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
import transformers
from torch import Tensor

from shroom_scoring.kinds.baselines import Span
from shroom_worker.models.batches import padded
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.runtime import Model, load_tokenizer, longest_input
from shroom_worker.models.traces import Tokens


@dataclass(frozen=True)
class Pair:
    """The tokens of a source and its output. Its length is their number together."""

    source: Tokens
    output: Tokens
    fallbacks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.source.ids) + len(self.output.ids)


class Seq2Seq(Model):
    """An encoder-decoder checkpoint with its tokenizer."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        self.network = self.pretrained(transformers.AutoModelForSeq2SeqLM)
        self.tokenizer = load_tokenizer(name)
        self.longest = longest_input(self.network.config, self.tokenizer)
        self.start_id = _start_id(self.network)
        self.network.generation_config.decoder_start_token_id = self.start_id
        # NLLB is known by its tags, as some versions of transformers give it a generic tokenizer.
        english = self.tokenizer.convert_tokens_to_ids("eng_Latn")
        self.is_tagged = english not in (None, self.tokenizer.unk_token_id)
        wrapped = self.tokenizer("").input_ids
        self._leading = wrapped[:1] if self.is_tagged else wrapped[:-1]
        if not self.is_tagged and wrapped[-1:] != [self.tokenizer.eos_token_id]:
            raise ValueError("its tokenizer doesn't close a text with an end token")

    def pair(self, source: str, output: str) -> Pair:
        """Tokenize a source and an output, each cut to fit. Language tags are set later."""
        sides, fallbacks = [], []
        for side, text in (("source", source), ("output", output)):
            tokens, is_cut = self._tokens(text, is_output=side == "output")
            sides.append(tokens)
            if is_cut:
                fallbacks.append(f"The {side} was cut to {self.longest:,} tokens")
        return Pair(sides[0], sides[1], tuple(fallbacks))

    def _tokens(self, text: str, *, is_output: bool) -> tuple[Tokens, bool]:
        """Return a text's tokens with the special tokens around them, and whether it was cut."""
        has_offsets = self.tokenizer.is_fast
        options = {"add_special_tokens": False, "return_offsets_mapping": has_offsets}
        if is_output:
            encoded = self.tokenizer(text_target=text, **options)
        else:
            encoded = self.tokenizer(text, **options)
        room = self.longest - len(self._leading) - 1
        own = encoded.input_ids[:room]
        ids = [*self._leading, *own, self.tokenizer.eos_token_id]
        pieces = self.tokenizer.convert_ids_to_tokens(ids)
        first, end = len(self._leading), len(ids) - 1
        own_pieces = pieces[first:end]
        offsets = encoded.offset_mapping[:room] if has_offsets else _find_offsets(own_pieces, text)
        spans: list[Span] = [(0, 0)] * len(ids)
        spans[first:end] = [
            _without_leading_space(span, piece, text)
            for span, piece in zip(offsets, own_pieces, strict=True)
        ]
        tokens = Tokens(ids, pieces, spans, first, end)
        return tokens, len(encoded.input_ids) > room

    def with_tags(self, pair: Pair, source: str, output: str) -> Pair:
        """Return the pair with these language tags as the first token of each side."""

        def tagged(tokens: Tokens, tag: str) -> Tokens:
            ids = [self.tokenizer.convert_tokens_to_ids(tag), *tokens.ids[1:]]
            return replace(tokens, ids=ids, pieces=[tag, *tokens.pieces[1:]])

        return replace(pair, source=tagged(pair.source, source), output=tagged(pair.output, output))

    def inputs(self, pairs: Sequence[Pair]) -> dict[str, Any]:
        """Return the inputs of a pass in which decoder position i predicts output token i."""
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


def _start_id(network: Any) -> int:
    """Return the token that the decoder starts with. Older checkpoints name it in other places."""
    for name in ("decoder_start_token_id", "bos_token_id"):
        for config in (network.generation_config, network.config):
            if (token := getattr(config, name, None)) is not None:
                return int(token)
    raise ValueError("it doesn't name the token that its decoder starts with")


def step_logits(logits: Tensor, output: Tokens) -> Tensor:
    """Return one example's logits for the output's own tokens and its end token."""
    return logits[output.first : len(output.ids)].float()


def log_probs(logits: Tensor, output: Tokens) -> Tensor:
    """Return the log-probability of each of the output's own tokens and of its end token."""
    steps = step_logits(logits, output)
    wanted = torch.tensor(output.ids[output.first :], device=steps.device)
    return steps.gather(1, wanted[:, None]).squeeze(1) - steps.logsumexp(dim=1)


def _without_leading_space(span: Span, piece: str, text: str) -> Span:
    """Return a token's span without the space before it.

    Some tokenizers include that space, or give a token that is only a space the next letter.
    """
    start, end = span
    if not piece.lstrip("▁"):
        return start, start
    return end - len(text[start:end].lstrip()), end


def _find_offsets(pieces: Sequence[str], text: str) -> list[Span]:
    """Find each piece's span in the text, for a tokenizer that gives no offsets.

    A piece that is not in the text gets an empty span.
    """
    spans: list[Span] = []
    position = 0
    for piece in pieces:
        word = piece.lstrip("▁")
        start = text.find(word, position, position + len(word) + 20) if word else -1
        spans.append((start, start + len(word)) if start >= 0 else (position, position))
        position = spans[-1][1]
    return spans
