"""A detector that compares the output with samples generated under Monte Carlo dropout."""

import re
from collections.abc import Sequence
from statistics import fmean

from shroom_scoring.kinds.datapoints import text_digest
from shroom_scoring.kinds.examples import Example
from shroom_worker.detectors.base import Detector, Needs
from shroom_worker.detectors.context import Context

SAMPLES = 10


class _NoSynonyms:
    """A stand-in for WordNet, which would have to be downloaded."""

    def synsets(self, word: str) -> list[None]:
        return []


def meteor(output: str, sample: str) -> float:
    """Return the sample's METEOR score against the output, with exact and stem matches."""
    from nltk.translate.meteor_score import single_meteor_score

    words = [re.findall(r"\w+|[^\w\s]", text) for text in (output, sample)]
    return float(single_meteor_score(*words, wordnet=_NoSynonyms()))


def seed_of(example: Example) -> int:
    """Derive a seed from an example's texts, so that it is the same in any chunk or worker."""
    return int(text_digest([example.source, example.output]), 16) >> 1


class DropoutSimilarity(Detector):
    name = "mc-dsim"
    version = f"1,samples={SAMPLES},search=greedy,meteor=exact+stem"
    method = (
        "The mean METEOR between the output and ten that the checkpoint generates with dropout on. "
        "An output that doesn't come back is suspicious. The samples are seeded, but repeat only "
        "on the same device and precision. From Guerreiro, Voita and Martins (2023)."
    )
    needs = Needs.CHECKPOINT
    suspicious = "low"
    chunk_size = 16
    is_sampled = True

    def score(self, examples: Sequence[Example], context: Context) -> list[float]:
        from shroom_worker.models.sampling import dropout_samples
        from shroom_worker.models.seq2seq import Seq2Seq

        model = context.load(Seq2Seq)
        scores = []
        for example in examples:
            samples = dropout_samples(model, example, SAMPLES, seed_of(example), context.count)
            scores.append(fmean(meteor(example.output, sample) for sample in samples))
        return scores


DETECTORS = [DropoutSimilarity()]
