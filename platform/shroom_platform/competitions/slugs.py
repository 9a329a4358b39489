"""Finding the competition that a command names."""

from shroom_platform.competitions.models import Competition
from shroom_scoring.problems import listing, printable, quote, refusal


def competition_named(slug: str, *, code: str = "not-found") -> Competition:
    """Return the competition with this slug, or refuse with a list of the slugs that exist."""
    if competition := Competition.objects.filter(slug=printable(slug)).first():
        return competition
    known = listing(Competition.objects.values_list("slug", flat=True)) or "none"
    raise refusal(code, f"There is no competition {quote(slug)}. This site has {known}.")


def lock_named(slug: str) -> Competition | None:
    """Lock and return the competition with this slug, or return None if there is none yet."""
    return Competition.objects.select_for_update(no_key=True).filter(slug=slug).first()
