"""Reading what someone types into a search box."""

import re

MOST_TERMS = 20
_PHRASE_OR_WORD = re.compile(r'["“”„«»]([^"“”„«»]*)["“”«»]|([^\s"“”„«»]+)')


def search_terms(text: str) -> list[str]:
    """Return the words, and the phrases between quotation marks, that a match must all have."""
    terms = (" ".join((phrase or word).split()) for phrase, word in _PHRASE_OR_WORD.findall(text))
    return list(filter(None, terms))[:MOST_TERMS]
