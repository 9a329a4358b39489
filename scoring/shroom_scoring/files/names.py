"""What a file's name says about its split and track."""

import re
from collections.abc import Iterable

_OFFICIAL = re.compile(
    r"(?P<split>[a-z0-9][a-z0-9-]*?)[._ -]model[-_ ]?(?P<track>aware|agnostic)(?![a-z])"
    r"|(?P<only_split>trial|train|val|test)(?:[._-]v[\d.]*\d)?(?: ?\(\d+\))?(?:\.[a-z]+)*$"
)
_ALSO_WRITTEN = {
    "val": ("dev", "valid", "validation"),
    "test": ("tst",),
    "model-aware": ("aware", "modelaware"),
    "model-agnostic": ("agnostic", "modelagnostic"),
}


def official_name(name: str) -> tuple[str | None, str | None]:
    """The split and track of a name like `val.model-aware.v2.json` or `trial-v1.json`.

    Strict, because the split's name decides whether its gold is public.
    """
    found = _OFFICIAL.match(name.rpartition("/")[2].casefold())
    if found is None:
        return None, None
    if found["only_split"]:
        return found["only_split"], None
    return found["split"], f"model-{found['track']}"


def usual_split(name: str) -> str | None:
    """The one usual split that a name mentions. `dev` is none: it might be meant as hidden."""
    words = _words(name.rpartition("/")[2]).replace(" tst ", " test ")
    found = [split for split in ("trial", "train", "val", "test") if f" {split} " in words]
    return found[0] if len(found) == 1 else None


def usual_spelling(slug: str, usual: Iterable[str]) -> str:
    """`model-aware` for `aware`, if that is among the usual slugs."""
    return next((each for each in usual if slug in _ALSO_WRITTEN.get(each, ())), slug)


def mentioned(name: str, slugs: Iterable[str]) -> set[str]:
    """The `slugs` that a file's name mentions, or else its nearest folder or archive that does."""
    slugs = set(slugs)
    for part in reversed(name.split("/")):
        words = _words(part)
        found = {slug for slug in slugs if _words(slug) in words} or {
            slug for slug in slugs for other in _ALSO_WRITTEN.get(slug, ()) if f" {other} " in words
        }
        if found:  # `hard-test.json` is about `hard-test`, not `test`
            return {a for a in found if not any(a != b and _words(a) in _words(b) for b in found)}
    return set()


def _words(text: str) -> str:
    return f" {' '.join(re.findall('[a-z0-9]+', text.casefold()))} "
