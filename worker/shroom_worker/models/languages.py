"""Choosing NLLB's language tags, which the data seldom gives."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import regex

from shroom_scoring.kinds.baselines import Example
from shroom_scoring.problems import quote, refusal
from shroom_worker.models.batches import in_batches
from shroom_worker.models.seq2seq import Pair, Seq2Seq, log_probs
from shroom_worker.models.traces import Tokens

OUTPUT_TAG = "eng_Latn"
SHORTLIST = 5
OPENING_TOKENS = 6

_LETTERS = {"Hans": r"\p{Han}", "Hant": r"\p{Han}", "Jpan": r"[\p{Han}\p{Hiragana}\p{Katakana}]"}


def prepared_pair(model: Seq2Seq, example: Example) -> Pair:
    """Tokenize an example, with language tags if the model takes them.

    If the example names no source language, the tag that makes the output likeliest is taken.
    """
    pair = model.pair(example.source, example.output)
    if not model.is_tagged:
        return pair
    tags = _tags(model.tokenizer)
    if example.source_language:
        if example.source_language not in tags:
            text = (
                f"{model.name} has no language {quote(example.source_language)}, such as fra_Latn."
            )
            raise refusal("bad-language", text)
        return model.with_tags(pair, example.source_language, OUTPUT_TAG)

    candidates = [
        model.with_tags(pair, tag, OUTPUT_TAG) for tag in tags_of_script(example.source, tags)
    ]
    # The Latin script has over a hundred tags, so they are first compared on a few tokens.
    if len(candidates) > SHORTLIST:
        openings = [Pair(_opening(each.source), _opening(each.output)) for each in candidates]
        candidates = [candidates[index] for index in _by_likelihood(model, openings)[:SHORTLIST]]
    best = candidates[0]
    if len(candidates) > 1:
        best = candidates[_by_likelihood(model, candidates)[0]]
    return replace(best, fallbacks=(*best.fallbacks, "The source's language was guessed"))


@lru_cache(maxsize=2)
def _tags(tokenizer: object) -> tuple[str, ...]:
    """Return the language tags in the tokenizer's vocabulary, such as `fra_Latn`."""
    vocabulary = tokenizer.get_vocab()  # type: ignore[attr-defined]
    return tuple(sorted(t for t in vocabulary if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", t)))


def tags_of_script(text: str, tags: Sequence[str]) -> list[str]:
    """Return the tags of the script that most of the text is in, or all if it has no letters."""
    counts = {}
    for script in {_script_of(tag) for tag in tags}:
        letter = _LETTERS.get(script, rf"\p{{Script={script}}}")
        counts[script] = len(regex.findall(letter, text))
    most = max(counts.values())
    return [tag for tag in tags if counts[_script_of(tag)] == most]


def _script_of(tag: str) -> str:
    return tag.partition("_")[2]


def _opening(tokens: Tokens) -> Tokens:
    """Return the tokens cut to the first few, with the end token after them."""
    end = min(tokens.end, tokens.first + OPENING_TOKENS)
    return replace(tokens, ids=[*tokens.ids[:end], tokens.ids[-1]], end=end)


def _by_likelihood(model: Seq2Seq, pairs: list[Pair]) -> list[int]:
    """Return the pairs' indices, starting with the pair whose output is likeliest."""

    def run(batch: list[Pair]) -> list[float]:
        logits = model.network(**model.inputs(batch)).logits
        return [
            float(log_probs(row, pair.output).sum())
            for row, pair in zip(logits, batch, strict=True)
        ]

    likelihoods = in_batches(pairs, len, model.hardware.token_budget, run)
    return sorted(range(len(pairs)), key=likelihoods.__getitem__, reverse=True)
