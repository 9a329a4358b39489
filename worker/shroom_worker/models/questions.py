"""FEQA's two models: one writes a question for an answer, and one answers it from a source."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers
from torch import Tensor

from shroom_worker.models.batches import in_batches, padded, padded_inputs
from shroom_worker.models.hardware import Hardware
from shroom_worker.models.pairs import encode_with_source
from shroom_worker.models.runtime import Count, Model, load_tokenizer, longest_input
from shroom_worker.models.seq2seq import Seq2Seq

PROMPT = (
    "Generate a question that has the following answer: {answer} "
    "for the following movie plot: {sentence}"
)
"""FLAN-T5 heeds the answer best under this wording, whatever the sentence is about."""
QUESTION_TOKENS = 24
ANSWER_TOKENS = 15
GENERATION_BUDGET = 4_096
"""The fewest tokens in a batch. A step of generation reads one token of each, so it needs many."""


def write_questions(model: Seq2Seq, asked: Sequence[tuple[str, str]]) -> list[str]:
    """Return a question for each sentence and answer, by greedy search."""
    prompts = [PROMPT.format(sentence=sentence, answer=answer) for sentence, answer in asked]

    def run(batch: list[list[int]]) -> list[str]:
        ids, mask = padded(batch, model.tokenizer.pad_token_id, model.hardware.device)
        generated = model.network.generate(
            input_ids=ids,
            attention_mask=mask,
            max_new_tokens=QUESTION_TOKENS,
            num_beams=1,
            do_sample=False,
        )
        return list(model.tokenizer.batch_decode(generated, skip_special_tokens=True))

    encoded = [model.pair(prompt, "").source.ids for prompt in prompts]
    return in_batches(encoded, len, max(model.hardware.token_budget, GENERATION_BUDGET), run)


class Reader(Model):
    """An extractive model for question answering."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        super().__init__(name, hardware)
        self.network = self.pretrained(transformers.AutoModelForQuestionAnswering)
        self.tokenizer = load_tokenizer(name)
        self.longest = longest_input(self.network.config, self.tokenizer)

    def answers(self, asked: Sequence[tuple[str, str]], tokens: int, count: Count) -> list[str]:
        """Return, for each question and source, the likeliest answer in that source.

        Of a long source, it reads the passage that fits in `tokens` beside the question.
        """
        longest = min(tokens, self.longest)
        encoded = [encode_with_source(self.tokenizer, longest, *each) for each in asked]
        pairs = zip(asked, encoded, strict=True)
        shortened = sum(passage != source for (_, source), (_, passage) in pairs)
        text = f"Questions answered from a passage of the source, to fit {longest} tokens"
        count(text, shortened)
        budget = self.hardware.token_budget
        return in_batches(encoded, lambda each: len(each[0].input_ids), budget, self._read)

    def _read(self, batch: list[tuple[Any, str]]) -> list[str]:
        tokens = [inputs for inputs, _ in batch]
        result = self.network(**padded_inputs(tokens, self.tokenizer, self.hardware.device))
        starts, ends = result.start_logits.float().cpu(), result.end_logits.float().cpu()
        return [_best_span(*each, starts[row], ends[row]) for row, each in enumerate(batch)]


def _best_span(inputs: Any, passage: str, starts: Tensor, ends: Tensor) -> str:
    """Return the short span of the passage whose first and last tokens have the highest logits."""
    places = [place for place, number in enumerate(inputs.sequence_ids()) if number == 1]
    if not places:
        return ""
    scores = starts[places, None] + ends[None, places]
    allowed = torch.ones_like(scores, dtype=torch.bool).triu().tril(ANSWER_TOKENS - 1)
    best = int(scores.masked_fill(~allowed, -torch.inf).argmax())
    first, last = (inputs.offset_mapping[places[index]] for index in divmod(best, len(places)))
    return passage[first[0] : last[1]]
