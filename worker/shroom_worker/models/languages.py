"""NLLB's language tags, which the data seldom gives."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import regex

from shroom_scoring.kinds.examples import Example
from shroom_scoring.problems import quote, refusal
from shroom_worker.models.batching import in_batches
from shroom_worker.models.seq2seq import Pair, Seq2Seq, log_probs
from shroom_worker.models.traces import Tokens

OUTPUT_TAG = "eng_Latn"
SHORTLIST = 5
OPENING_TOKENS = 6

_LETTERS = {"Hans": r"\p{Han}", "Hant": r"\p{Han}", "Jpan": r"[\p{Han}\p{Hiragana}\p{Katakana}]"}


def prepared_pair(model: Seq2Seq, example: Example) -> Pair:
    """An example's tokens, with language tags if the model takes them."""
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
    if len(candidates) > SHORTLIST:  # Latin has over a hundred, so first judge them on a few tokens
        openings = [Pair(_opening(each.source), _opening(each.output)) for each in candidates]
        candidates = [candidates[index] for index in _likeliest(model, openings)[:SHORTLIST]]
    best = candidates[_likeliest(model, candidates)[0] if len(candidates) > 1 else 0]
    return replace(best, fallbacks=(*best.fallbacks, "The source's language was guessed"))


@lru_cache(maxsize=2)
def _tags(tokenizer: object) -> tuple[str, ...]:
    vocabulary = tokenizer.get_vocab()  # type: ignore[attr-defined]
    return tuple(sorted(t for t in vocabulary if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", t)))


def tags_of_script(text: str, tags: Sequence[str]) -> list[str]:
    """Those of the script that most of the text's letters are in. All, if it has no letters."""
    counts = {
        script: len(regex.findall(_LETTERS.get(script, rf"\p{{Script={script}}}"), text))
        for script in {tag[4:] for tag in tags}
    }
    most = max(counts.values())
    return [tag for tag in tags if counts[tag[4:]] == most]


def _opening(tokens: Tokens) -> Tokens:
    end = min(tokens.end, tokens.first + OPENING_TOKENS)
    return replace(tokens, ids=[*tokens.ids[:end], tokens.ids[-1]], end=end)


def _likeliest(model: Seq2Seq, pairs: list[Pair]) -> list[int]:
    """The pairs' indices, from the likeliest output down."""

    def run(batch: list[Pair]) -> list[float]:
        logits = model.network(**model.inputs(batch)).logits
        return [
            float(log_probs(row, pair.output).sum())
            for row, pair in zip(logits, batch, strict=True)
        ]

    likelihoods = in_batches(pairs, len, model.hardware.token_budget, run)
    return sorted(range(len(pairs)), key=likelihoods.__getitem__, reverse=True)
