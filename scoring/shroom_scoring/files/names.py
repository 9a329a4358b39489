"""What a file's name says about its split and track."""

import re
from collections.abc import Iterable

_OFFICIAL = re.compile(
    r"(?P<split>[a-z0-9][a-z0-9-]*?)[._ -]model[-_ ]?(?P<track>aware|agnostic)(?![a-z])"
    r"|(?P<only_split>trial|train|val|test)(?:[._-]v[\d.]*\d)?(?: ?\(\d+\))?(?:\.[a-z]+)*$"
)
OTHER_NAMES_OF_VAL = ("dev", "valid", "validation")
_ALSO_WRITTEN = {
    "val": OTHER_NAMES_OF_VAL,
    "test": ("tst",),
    "model-aware": ("aware", "modelaware"),
    "model-agnostic": ("agnostic", "modelagnostic"),
}


def official_name(name: str) -> tuple[str | None, str | None]:
    """Return the split and track in a name like `val.model-aware.v2.json` or `trial-v1.json`.

    The match is strict, because the split's name decides whether its gold is public.
    """
    found = _OFFICIAL.match(name.rpartition("/")[2].casefold())
    if found is None:
        return None, None
    if found["only_split"]:
        return found["only_split"], None
    return found["split"], f"model-{found['track']}"


def usual_split(name: str) -> str | None:
    """Return the usual split that a file's name mentions, or None unless there is just one.

    One of `OTHER_NAMES_OF_VAL` is returned as it is, as its gold might be meant to stay hidden.
    """
    words = _words(name.rpartition("/")[2]).replace(" tst ", " test ")
    for splits in (("trial", "train", "val", "test"), OTHER_NAMES_OF_VAL):
        if found := [split for split in splits if f" {split} " in words]:
            return found[0] if len(found) == 1 else None
    return None


def usual_spelling(slug: str, usual: Iterable[str]) -> str:
    """Return the slug in `usual` that `slug` stands for, such as `model-aware` for `aware`."""
    return next((each for each in usual if slug in _ALSO_WRITTEN.get(each, ())), slug)


def mentioned(name: str, slugs: Iterable[str]) -> set[str]:
    """Return the slugs that a file's name mentions.

    If it mentions none, the nearest folder or archive that mentions some decides.
    """
    slugs = set(slugs)
    for part in reversed(name.split("/")):
        words = _words(part)
        found = {slug for slug in slugs if _words(slug) in words}
        if not found:
            found = {slug for slug in slugs if _has_other_spelling(words, slug)}
        if found:  # `hard-test.json` is about `hard-test`, not `test`
            return {slug for slug in found if not _is_part_of_another(slug, found)}
    return set()


def _has_other_spelling(words: str, slug: str) -> bool:
    return any(f" {spelling} " in words for spelling in _ALSO_WRITTEN.get(slug, ()))


def _is_part_of_another(slug: str, slugs: set[str]) -> bool:
    return any(other != slug and _words(slug) in _words(other) for other in slugs)


def _words(text: str) -> str:
    """Return a text's lower-case words with a space on each side, so that `in` finds whole ones."""
    return f" {' '.join(re.findall('[a-z0-9]+', text.casefold()))} "
