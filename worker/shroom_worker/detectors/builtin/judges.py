"""Detectors that have another model grade the output: COMET, or an instruction-tuned model."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence

from shroom_scoring.kinds.baselines import Example
from shroom_scoring.problems import refusal
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context
from shroom_worker.models import endpoint


class Comet(Detector):
    name = "comet"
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


class Judge(Detector):
    name = "llm-judge"
    method = (
        "Asks an instruction-tuned model whether the reference supports the output, and takes the "
        'probability of "no" against "yes" at the first token of its answer.'
    )
    needs = Needs.MODEL
    models = ("Qwen/Qwen2.5-7B-Instruct",)
    free_options = {"prompt": PROMPT}
    is_large = True
    flag_at = 0.5
    chunk_size = 64

    def score(self, examples: Sequence[Example], context: Context) -> Sequence[float | None]:
        template = context.options["prompt"]
        if "{output}" not in template:
            text = "The prompt needs {output}, and may have {reference}, {source} and {target}."
            raise refusal("bad-option", text)
        if context.model.startswith(endpoint.PREFIX):
            prompts = [_filled(template, example) for example in examples]
            return endpoint.probabilities_of_no(context.model, prompts)
        from shroom_worker.models.judge import JudgeModel

        judge = context.load(JudgeModel)
        prompts = [_fitted(template, example, judge.fits, context) for example in examples]
        return judge.probabilities_of_no(prompts)


def _filled(template: str, example: Example, longest: int | None = None) -> str:
    """Put the texts in the template in one pass, so that braces in a text stay text."""
    return _PLACES.sub(lambda place: getattr(example, place[1])[:longest], template)


def _fitted(template: str, example: Example, fits: Callable[[str], bool], context: Context) -> str:
    """Return the prompt. If it is too long, its texts are cut and its question stays whole."""
    if fits(whole := _filled(template, example)):
        return whole
    context.count("The longer text was cut to fit the model")
    lengths = range(len(whole))
    too_long = bisect_left(lengths, True, key=lambda n: not fits(_filled(template, example, n)))
    if too_long == 0:
        raise refusal("bad-option", f"The prompt alone is too long for {context.model}.")
    return _filled(template, example, too_long - 1)


DETECTORS = [Comet(), CometQe(), Judge()]
