"""Detectors that have another model grade the output: COMET, or an instruction-tuned model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from shroom_scoring.kinds.baselines import Example
from shroom_scoring.problems import quote, refusal
from shroom_worker.detectors.base import Detector, Family, Needs
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.evidence import EVIDENCE_OPTIONS, mean_over_parts
from shroom_worker.models.claims import passage_about
from shroom_worker.models.endpoint import Answer, ServedJudge, is_served

if TYPE_CHECKING:
    from shroom_worker.models.judge import JudgeModel


class Comet(Detector):
    name = "comet"
    title = "Translation quality"
    summary = "Flags outputs that COMET rates as poor translations, given a target."
    family = Family.GUERREIRO
    method = (
        "COMET's estimate of the output's quality, from the source, the output and the target. "
        "Low quality is suspicious. From Guerreiro, Voita and Martins (2023)."
    )
    needs = Needs.MODEL
    models: tuple[str, ...] = ("Unbabel/wmt22-comet-da", "Unbabel/wmt20-comet-da")
    suspicious = "low"
    chunk_size = 128

    def texts(self, example: Example, context: Context) -> tuple[str, ...]:
        """Return the texts that the model is given: the source, the output and a reference."""
        if example.target.strip():
            return example.source, example.output, example.target
        context.count("No target, so the source was used in its place")
        return example.source, example.output, example.source

    def score(self, examples: Sequence[Example], context: Context) -> list[float]:
        from shroom_worker.models.comet import CometModel

        rows = [self.texts(example, context) for example in examples]
        return context.load(CometModel).quality(rows, context.count)


class CometQe(Comet):
    name = "comet-qe"
    title = "Translation quality without a target"
    summary = "Flags outputs that COMET-QE rates as poor translations of the source."
    family = Family.GUERREIRO
    method = (
        "COMET-QE's estimate of the output's quality, from the source and the output alone. "
        "Low quality is suspicious. From Guerreiro, Voita and Martins (2023)."
    )
    models = ("Unbabel/wmt20-comet-qe-da",)

    def texts(self, example: Example, context: Context) -> tuple[str, ...]:
        return example.source, example.output


PROMPT = (
    "Reference: {reference}\n\nText: {output}\n\n"
    "Does the reference support everything that the text says? Answer yes or no."
)
_PLACES = re.compile(r"\{(reference|source|target|output)\}")
_SHORTEST_TEXT = 40

LEAST_ANSWER = 0.1
"""The probability that "yes" and "no" need together. Below it, their ratio is noise."""
_SHOP = "The shop is open."
_TRIAL = Example(key="", source=_SHOP, target=_SHOP, reference=_SHOP, output=_SHOP, words=())


class Judge(Detector):
    name = "llm-judge"
    title = "A language model as the judge"
    summary = "Asks a large model, or one on your server, if the output is supported."
    family = Family.STRONGEST
    version = "2"
    method = (
        "Asks an instruction-tuned model whether the reference supports the output, and takes the "
        'probability of "no" against "yes" at the first token of its answer. A document is read '
        "as by nli, one sentence of the output at a time."
    )
    needs = Needs.MODEL
    models = ("Qwen/Qwen2.5-7B-Instruct",)
    options = EVIDENCE_OPTIONS
    free_options = {"prompt": PROMPT}
    is_large = True
    flag_at = 0.5
    chunk_size = 64

    def score(self, examples: Sequence[Example], context: Context) -> Sequence[float | None]:
        template = context.options["prompt"]
        if "{output}" not in template:
            text = "The prompt needs {output}, and may have {reference}, {source} and {target}."
            raise refusal("bad-option", text)
        judge = _judge_for(context)
        _check_trial(judge.answers([_prompts(template, _TRIAL)])[0], context.model)

        def probabilities_of_no(parts: list[Example]) -> list[float | None]:
            answers = judge.answers([_prompts(template, part) for part in parts])
            shortened = sum(answer.is_shortened for answer in answers if answer)
            context.count("A prompt's texts were shortened to fit the model", shortened)
            return [_probability_of_no(answer) if answer else None for answer in answers]

        # A prompt without the reference asks about something else, such as the output's fluency.
        options = context.options if "{reference}" in template else {"evidence": "all"}
        return mean_over_parts(examples, options, probabilities_of_no)


def _judge_for(context: Context) -> "ServedJudge | JudgeModel":
    if is_served(context.model):
        return ServedJudge(context.model)
    from shroom_worker.models.judge import JudgeModel

    return context.load(JudgeModel)


def _check_trial(answer: Answer | None, model: str) -> None:
    """Refuse a model that doesn't answer even an easy question, before it is asked the others."""
    if answer is None:
        raise refusal("bad-option", f"The prompt alone is too long for {model}.")
    if _probability_of_no(answer) is None:
        text = (
            f"{model} doesn't answer yes or no: it starts with {quote(answer.likeliest)}. Use a "
            "model that doesn't think first, or a prompt that asks for one of those words."
        )
        raise refusal("no-answer", text)


def _probability_of_no(answer: Answer) -> float | None:
    total = answer.yes + answer.no
    return answer.no / total if total >= LEAST_ANSWER else None


def _prompts(template: str, example: Example) -> Iterator[str]:
    """Yield the whole prompt, and then ever shorter ones, in which the question stays whole.

    A text that is shortened keeps the sentences that bear on the output.
    """
    yield _filled(template, example)
    texts = {name: getattr(example, name) for name in _PLACES.findall(template)}
    room = max(map(len, texts.values()))
    while (room := room * 3 // 4) >= _SHORTEST_TEXT:
        for name, text in texts.items():
            if name != "output" and len(text) > room:
                text = passage_about(example.output, text, room, _lengths)
            texts[name] = text[:room]
        yield _filled(template, replace(example, **texts))


def _lengths(sentences: list[str]) -> list[int]:
    """Return each sentence's characters, with the space that joins it to the next."""
    return [len(sentence) + 1 for sentence in sentences]


def _filled(template: str, example: Example) -> str:
    """Put the texts in the template in one pass, so that braces in a text stay text."""
    return _PLACES.sub(lambda place: getattr(example, place[1]), template)


DETECTORS = [Comet(), CometQe(), Judge()]
