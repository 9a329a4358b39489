"""Keeping annotators' names out of released labels."""

import re

from django.utils.crypto import salted_hmac

from shroom_platform.competitions.models import Competition
from shroom_scoring.kinds.datapoints import Fields

_PSEUDONYM = re.compile(r"a?\d{1,4}|annotator[ _-]?(\d+|[0-9a-f]{8,})", re.IGNORECASE)
"""Names such as `A2` and `annotator_5f04c1e9`, which say nothing of the person."""


def with_pseudonyms(gold: Fields, competition: Competition) -> Fields:
    """Return a datapoint's gold with a pseudonym for each annotator whose votes go by a name.

    An annotator has the same one throughout a competition. Only the site's secret key leads from a
    name to its pseudonym, so a guess at the name can't be checked.
    """
    field = competition.kind.votes_field
    if not isinstance(votes := gold.get(field), dict):
        return gold
    return gold | {field: {_pseudonym(name, competition): vote for name, vote in votes.items()}}


def _pseudonym(name: str, competition: Competition) -> str:
    if _PSEUDONYM.fullmatch(name):
        return name
    digest = salted_hmac(f"annotators of {competition.slug}", name, algorithm="sha256")
    return f"annotator_{digest.hexdigest()[:16]}"
