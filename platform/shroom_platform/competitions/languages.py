"""The names of languages, for tracks that are named by a language's code."""

from functools import lru_cache

_TASK_ABBREVIATIONS = ("mt", "ts")
"""In this field these mean machine translation and text simplification, not Maltese and Tsonga."""


@lru_cache(1024)
def language_name(code: str) -> str | None:
    """Return the English name of the language with this two-letter code, or None if none has it."""
    if len(code) != 2 or code in _TASK_ABBREVIATIONS:
        return None
    from babel import Locale  # here, because most processes never name a language

    name: str | None = Locale("en").languages.get(code)
    return name
