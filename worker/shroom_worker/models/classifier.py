"""The network of `dae` and `tagger`: an encoder, and a linear layer that judges a claim's parts.

A linear layer over the joined vectors of an arc's head and child is a sum of one term for each.
So both networks are ordinary token classifiers, with an output for each role that a span can have
in a part, and a part's logit is the sum over its spans.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch import Tensor

from shroom_scoring.kinds.datapoints import text_digest
from shroom_worker.models.batching import in_batches, padded_inputs
from shroom_worker.models.claims import Claim
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.pairs import encode_with_source
from shroom_worker.models.records import RECORD_FILE, TrainingRecord
from shroom_worker.models.runtime import Count, Model, load_tokenizer


@dataclass(frozen=True)
class EncodedClaim:
    """A claim's tokens. Its length is their number."""

    inputs: Any
    shares: Tensor
    """For each part, role and token, the token's share in the span that has this role."""
    has_whole_source: bool

    def __len__(self) -> int:
        return len(self.inputs.input_ids)

    @property
    def is_read(self) -> Tensor:
        """Whether each part has tokens, which one in the cut end of a long sentence has not."""
        return self.shares.any(dim=2).all(dim=1)


def encode_claim(tokenizer: Any, longest: int, claim: Claim) -> EncodedClaim:
    """Tokenize a claim that has at least one part, and find its parts' tokens."""
    inputs, passage = encode_with_source(
        tokenizer, longest, claim.sentence, claim.source, claim.reference
    )
    starts, ends = torch.tensor(inputs.offset_mapping).T
    in_sentence = torch.tensor([number == 0 for number in inputs.sequence_ids()])
    spans = torch.tensor(claim.parts)
    inside = in_sentence & (starts < spans[..., 1:]) & (ends > spans[..., :1])
    shares = inside / inside.sum(dim=2, keepdim=True).clamp(min=1)
    return EncodedClaim(inputs, shares, passage == claim.source)


def part_logits(network: Any, tokenizer: Any, batch: Sequence[EncodedClaim]) -> list[Tensor]:
    """Return, for each claim, the logit of each of its parts being hallucinated."""
    inputs = padded_inputs([claim.inputs for claim in batch], tokenizer, network.device)
    logits = network(**inputs).logits.float().cpu()
    return [
        (claim.shares * row[: len(claim)].T).sum(dim=(1, 2))
        for claim, row in zip(batch, logits, strict=True)
    ]


class Classifier(Model):
    """A model that `shroom baseline train` made, with the record of its training."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        try:
            self._record_text = self.file(RECORD_FILE).read_text()
        except FileNotFoundError as error:
            text = f"it has no {RECORD_FILE}, so `shroom baseline train` hasn't finished it"
            raise ValueError(text) from error
        self.record = TrainingRecord.from_json(json.loads(self._record_text))
        self.network = self.pretrained(transformers.AutoModelForTokenClassification)
        self.tokenizer = load_tokenizer(name)

    @property
    def revision(self) -> str:
        """A digest of the record, which tells apart two models that were kept in one folder."""
        return text_digest([self._record_text])[:12]

    def probabilities(self, claims: Sequence[Claim], count: Count) -> list[list[float | None]]:
        """Return how likely each claim's parts are to be hallucinated, or None for a cut one."""
        longest = self.record.tokens
        encoded = [encode_claim(self.tokenizer, longest, claim) for claim in claims]
        shortened = sum(not claim.has_whole_source for claim in encoded)
        count(f"Sentences judged on a passage of the source, to fit {longest} tokens", shortened)
        cut = sum(not claim.is_read.all() for claim in encoded)
        count(f"Sentences whose end was cut, to fit {longest} tokens", cut)
        return in_batches(encoded, len, self.hardware.token_budget, self._run)

    def _run(self, batch: list[EncodedClaim]) -> list[list[float | None]]:
        results = []
        all_logits = part_logits(self.network, self.tokenizer, batch)
        for claim, logits in zip(batch, all_logits, strict=True):
            pairs = zip(logits.double().sigmoid().tolist(), claim.is_read.tolist(), strict=True)
            results.append([probability if is_read else None for probability, is_read in pairs])
        return results
