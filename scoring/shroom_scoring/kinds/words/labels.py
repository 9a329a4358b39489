"""Which words of an output are labelled, and the labels of all datapoints as flat arrays."""

from collections.abc import Iterator, Sequence

import numpy as np

from shroom_scoring.kinds.analysis import Mask, Numbers
from shroom_scoring.kinds.baselines import Span, word_spans
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.metrics.counts import Indices

TYPES = ("intrinsic", "extrinsic")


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


def scores(predictions: Sequence[Fields]) -> Numbers:
    return np.array([number for each in predictions for number in each["word_probs"]], dtype=float)


def sizes(gold: Sequence[Fields]) -> Indices:
    return np.array([len(item[TYPES[0]]) for item in gold])


def label_sets(gold: Sequence[Fields]) -> Iterator[tuple[str, Mask, Mask]]:
    """Yield the metrics' prefix, the labels and the words that count.

    Both types together come first. Each type follows, without the words of only the other type.
    """
    intrinsic, extrinsic = (
        np.array([label for item in gold for label in item[name]], dtype=bool) for name in TYPES
    )
    yield "", intrinsic | extrinsic, np.ones_like(intrinsic)
    for name, own, other in zip(TYPES, (intrinsic, extrinsic), (extrinsic, intrinsic), strict=True):
        yield f"{name}_", own, own | ~other


def either_type(labels: Fields) -> Mask:
    """Return which words have either type of hallucination, in a datapoint's gold or a vote."""
    return np.asarray(np.any([labels[name] for name in TYPES if name in labels], axis=0))


def shares(gold: Fields) -> Numbers:
    """Return the share of annotators who marked each word, or the gold's 0 or 1 without votes."""
    annotators = gold.get("votes", {}).values() or [gold]
    means: Numbers = np.mean([either_type(labels) for labels in annotators], axis=0)
    return means
