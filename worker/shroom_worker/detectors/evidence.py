"""Judging an output against a document: each sentence against the evidence that bears on it.

A model that reads a document whole misses whatever doesn't fit, and overlooks one false sentence
among several true ones.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from shroom_scoring.kinds.baselines import Example
from shroom_worker.models.claims import PREMISE_SENTENCES, Claim, is_document, sentences_of

EVIDENCE_OPTIONS = {"evidence": (str(PREMISE_SENTENCES), "1", "5", "all")}
"""How many of a document's sentences each sentence is judged against. `all` reads both whole."""


def parts_of(example: Example, options: Mapping[str, str]) -> list[Example]:
    """Return the example itself or, for a document, each output sentence with its evidence."""
    if options["evidence"] == "all" or not is_document(example.reference):
        return [example]
    pairs = (
        Claim(sentence, example.reference).as_pair(int(options["evidence"]))
        for sentence in _statements(example.output)
    )
    return [replace(example, reference=evidence, output=sentence) for evidence, sentence in pairs]


def _statements(output: str) -> list[str]:
    """Return an output's sentences, without those that have no letter, such as a list's numbers."""
    return [each for each in sentences_of(output) if any(map(str.isalpha, each))] or [output]


def mean_over_parts(
    examples: Sequence[Example],
    options: Mapping[str, str],
    score: Callable[[list[Example]], Sequence[Any]],
) -> list[Any]:
    """Score all the examples' parts in one call, and return the mean of each example's scores.

    A score is a number or a vector. An example gets None if any of its parts does.
    """
    parts = [parts_of(example, options) for example in examples]
    scores = iter(score([part for each in parts for part in each]))
    grouped = [list(islice(scores, len(each))) for each in parts]
    return [None if None in each else np.mean(each, axis=0).tolist() for each in grouped]
