"""FEQA, which asks a question about each phrase of the output and answers it from the source."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from shroom_worker.detectors.base import Needs
from shroom_worker.detectors.context import Context
from shroom_worker.detectors.sentences import Judgement, SentenceDetector, parse
from shroom_worker.models.claims import Claim

ASKER, READER = "google/flan-t5-base", "distilbert/distilbert-base-cased-distilled-squad"


def token_f1(first: str, second: str) -> float:
    """Return the F1 of two answers' words, without case, punctuation or articles, as in SQuAD."""
    ours, theirs = _words_of(first), _words_of(second)
    total = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / total if total else 1.0


def _words_of(answer: str) -> Counter[str]:
    words = re.sub(r"[^\w\s]", "", answer.lower()).split()
    return Counter(word for word in words if word not in ("a", "an", "the"))


class Feqa(SentenceDetector):
    name = "feqa"
    method = (
        "Writes a question for each named entity and noun phrase of the output, and answers it "
        "from the source. A phrase is suspicious if the two answers share few words. The method of "
        "Durmus, He and Diab (2020), on other weights than theirs."
    )
    needs = Needs.MODEL
    models = (f"{ASKER},{READER}",)
    options = {"passage": ("384", "256", "128")}

    def combine(self, probabilities: list[float]) -> float:
        return fmean(probabilities)

    def judge(self, claims: Sequence[Claim], context: Context) -> list[list[Judgement]]:
        from shroom_worker.models.parsing import answer_spans
        from shroom_worker.models.questions import Reader, write_questions
        from shroom_worker.models.seq2seq import Seq2Seq

        asker, _, reader = (name.strip() for name in context.model.partition(","))
        spans = [answer_spans(sentence) for sentence in parse(claims, context)]
        phrases = [
            (claim, claim.sentence[start:end])
            for claim, of_claim in zip(claims, spans, strict=True)
            for start, end in of_claim
        ]
        questions = write_questions(
            context.load(Seq2Seq, asker), [(claim.sentence, phrase) for claim, phrase in phrases]
        )
        asked = [(q, claim.source) for q, (claim, _) in zip(questions, phrases, strict=True)]
        tokens = int(context.options["passage"])
        answers = context.load(Reader, reader or READER).answers(asked, tokens, context.count)
        agreements = map(token_f1, (phrase for _, phrase in phrases), answers)
        return [[(start, end, 1 - next(agreements)) for start, end in each] for each in spans]


DETECTORS = [Feqa()]
