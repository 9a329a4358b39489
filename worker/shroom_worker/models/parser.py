"""Parsing English sentences with spaCy, for their entities, noun phrases and dependency arcs."""

import os
from functools import cache
from importlib.util import find_spec
from typing import Any

from shroom_scoring.kinds.baselines import Span
from shroom_scoring.problems import refusal
from shroom_worker.models.faults import summary_of

USUAL_PARSER = "en_core_web_sm"

_FUNCTION_ARCS = {"punct", "ROOT", "det", "case", "aux", "auxpass", "cop", "mark"}


def load_parser() -> Any:
    """Return the spaCy pipeline that `SHROOM_PARSER` names, or else the small English one."""
    return _load(os.environ.get("SHROOM_PARSER") or USUAL_PARSER)


@cache
def _load(name: str) -> Any:
    advice = "In a clone, run: make parser"
    if not find_spec("spacy"):
        raise refusal("no-extra", f"feqa and dae need spaCy and its English parser. {advice}")
    import spacy

    try:
        return spacy.load(name, exclude=["lemmatizer"])
    except (OSError, ValueError) as error:
        text = f"Can't load the parser {name}: {summary_of(error)}. {advice}"
        raise refusal("no-parser", text) from error


def span_of(token: Any) -> Span:
    return token.idx, token.idx + len(token.text)


def content_arcs(sentence: Any) -> list[tuple[Span, Span]]:
    """Return the head and the child of each arc of a parsed sentence, but for function words'."""
    return [
        (span_of(token.head), span_of(token))
        for token in sentence
        if token.dep_ not in _FUNCTION_ARCS and not token.is_space
    ]


def answer_spans(sentence: Any) -> list[tuple[int, int]]:
    """Return the named entities and noun phrases of a parsed sentence, each span once.

    A pronoun is left out, as no question has it for its answer.
    """
    phrases = [phrase for phrase in sentence.noun_chunks if phrase.root.pos_ != "PRON"]
    found = (*sentence.ents, *phrases)
    return sorted({(span.start_char, span.end_char) for span in found})
