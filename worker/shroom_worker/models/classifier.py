"""The network of `dae` and `tagger`, and its training, in steps that can be resumed exactly.

The network is an encoder, and a linear layer that judges the parts of a claim.

A linear layer over the joined vectors of an arc's head and child is a sum of one term for each.
So both networks are ordinary token classifiers, with an output for each role that a span can have
in a part, and a part's logit is the sum over its spans.
"""

import json
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from shroom_scoring.datasets.files import Tracker
from shroom_scoring.kinds.datapoints import text_digest
from shroom_scoring.problems import refusal
from shroom_worker.models.batches import in_batches, padded_inputs
from shroom_worker.models.claims import Claim, LabelledClaim
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.pairs import encode_with_source
from shroom_worker.models.records import RECORD_FILE, TrainingRecord
from shroom_worker.models.runtime import (
    SAFELY,
    Count,
    Model,
    load_or_refuse,
    load_tokenizer,
    longest_input,
)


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


SAVING_SECONDS = 60
WARM_UP_SHARE = 0.06


class Trainer:
    """Fine-tunes a pretrained encoder with AdamW, at a rate that rises and then falls linearly."""

    def __init__(self, record: TrainingRecord, roles: Sequence[str], hardware: Hardware) -> None:
        self.record, self.hardware = record, hardware
        torch.manual_seed(record.seed)
        self.network, self.tokenizer = load_or_refuse(record.encoder, lambda: self._load(roles))
        longest = longest_input(self.network.config, self.tokenizer)
        if record.tokens > longest:
            text = f"{record.encoder} reads at most {longest} tokens, not {record.tokens}."
            raise refusal("bad-option", text, options=("tokens",))
        self.optimizer = torch.optim.AdamW(self.network.parameters(), fused=True)

    def _load(self, roles: Sequence[str]) -> tuple[Any, Any]:
        network = transformers.AutoModelForTokenClassification.from_pretrained(
            self.record.encoder,
            id2label=dict(enumerate(roles)),
            label2id={role: number for number, role in enumerate(roles)},
            ignore_mismatched_sizes=True,  # an encoder may come with a head for another task
            dtype=torch.float32,
            attn_implementation=self.hardware.attention_for_dropout,
            **SAFELY,
        )
        return network.to(self.hardware.device).train(), load_tokenizer(self.record.encoder)

    def train(
        self, data: Sequence[LabelledClaim], checkpoint: Path, tracker: Tracker
    ) -> list[float]:
        """Take the steps that the checkpoint file lacks, and return the loss of every step."""
        batches = self._batches(data)
        losses = self._restore(checkpoint) if checkpoint.exists() else []
        saved_at = time.monotonic()
        remaining = range(len(losses), len(batches))
        for step in tracker(remaining, len(remaining), f"Training {self.record.baseline}"):
            rising = (step + 1) / max(WARM_UP_SHARE * len(batches), 1)
            falling = 1 - step / len(batches)
            for group in self.optimizer.param_groups:
                group["lr"] = self.record.learning_rate * min(rising, falling)
            # With a seed for each step, a resumed run has the dropout of an unbroken one.
            torch.manual_seed(self.record.seed * len(batches) + step)
            losses.append(self._step(batches[step]))
            if time.monotonic() - saved_at >= SAVING_SECONDS:
                self._keep(checkpoint, losses)
                saved_at = time.monotonic()
        return losses

    def _batches(self, data: Sequence[LabelledClaim]) -> list[list[LabelledClaim]]:
        """Return the batches of all epochs, each epoch in a seeded order of its own."""
        order, size = random.Random(self.record.seed), self.record.batch_size
        batches = []
        for _ in range(self.record.epochs):
            shuffled = order.sample(data, len(data))
            batches += [shuffled[start : start + size] for start in range(0, len(data), size)]
        return batches

    def _step(self, batch: Sequence[LabelledClaim]) -> float:
        """Update the weights on one batch, and return its loss."""
        encoded = [encode_claim(self.tokenizer, self.record.tokens, each.claim) for each in batch]
        labels = torch.tensor([float(label) for each in batch for label in each.labels])
        is_read = torch.cat([claim.is_read for claim in encoded])
        is_mixed = self.hardware.precision == "bf16"
        with torch.autocast(self.hardware.device.type, torch.bfloat16, enabled=is_mixed):
            logits = torch.cat(part_logits(self.network, self.tokenizer, encoded))
        loss = torch.binary_cross_entropy_with_logits(logits, labels, is_read.float()).mean()
        if not loss.isfinite():
            text = "The training has diverged. Start again in a new folder, at a lower rate."
            raise refusal("diverged", text, options=("learning_rate",))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.item()

    def _keep(self, checkpoint: Path, losses: list[float]) -> None:
        """Write the checkpoint, so that an interruption leaves the old one or the new one whole."""
        state = {
            "network": self.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "losses": losses,
        }
        draft = checkpoint.with_suffix(".part")
        torch.save(state, draft)
        draft.replace(checkpoint)

    def _restore(self, checkpoint: Path) -> list[float]:
        """Load the checkpoint, and return the losses of the steps that it has taken."""
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        return list(state["losses"])

    def save(self, folder: Path) -> None:
        """Write the network and its tokenizer, in transformers' layout."""
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
