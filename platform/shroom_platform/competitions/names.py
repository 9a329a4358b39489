"""The names of languages, for tracks named by a code, and of the licences that data can have."""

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


LICENCES = {
    "cc-by-4.0": ("CC BY 4.0", "licenses/by/4.0"),
    "cc-by-sa-4.0": ("CC BY-SA 4.0", "licenses/by-sa/4.0"),
    "cc-by-nc-4.0": ("CC BY-NC 4.0", "licenses/by-nc/4.0"),
    "cc-by-nc-sa-4.0": ("CC BY-NC-SA 4.0", "licenses/by-nc-sa/4.0"),
    "cc0-1.0": ("CC0 1.0", "publicdomain/zero/1.0"),
}
"""Each one's name and its path at Creative Commons, by the key that dataset hubs know it by."""
OTHER_LICENCE = "other"
LICENCE_CHOICES = [*((key, name) for key, (name, _) in LICENCES.items()), (OTHER_LICENCE, "Other")]


def licence_url(licence: str) -> str | None:
    """Return the address of a licence's text, or None for one that the organizer wrote out."""
    if licence == OTHER_LICENCE:
        return None
    return f"https://creativecommons.org/{LICENCES[licence][1]}/"


def licence_statement(licence: str, own_words: str) -> str:
    """Return the sentence that puts a dataset under a licence, and then the organizer's words."""
    if licence == OTHER_LICENCE:
        return own_words
    notice = f"This dataset is released under {LICENCES[licence][0]}: {licence_url(licence)}"
    return "\n\n".join(filter(None, (notice, own_words)))
