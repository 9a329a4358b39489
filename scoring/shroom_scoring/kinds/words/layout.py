"""Which words of an output are labelled: those of all its sentences, or of just one."""

from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.examples import Span, word_spans


def labelled_sentences(inputs: Fields) -> list[str]:
    if "sentence" in inputs:
        return [inputs["sentence"]]
    return list(inputs.get("candidate_sentences", [inputs["candidate"]]))


def labelled_words(inputs: Fields) -> list[Span] | None:
    """Return the labelled words' spans in the output, or None if a sentence isn't in it."""
    words: list[Span] = []
    position = 0
    for sentence in labelled_sentences(inputs):
        start = inputs["candidate"].find(sentence, position)
        if start < 0:
            return None
        words += word_spans(sentence, start)
        position = start + len(sentence)
    return words


def sentence_lengths(inputs: Fields) -> list[int]:
    return [len(word_spans(sentence)) for sentence in labelled_sentences(inputs)]
