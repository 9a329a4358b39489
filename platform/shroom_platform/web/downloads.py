"""A split as a file, for pages and API alike."""

from django.http.response import HttpResponseBase

from shroom_platform.access.splits import SplitView
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.web.http import download
from shroom_scoring.problems import listing, refusal


def split_download(user: User, view: SplitView, spelling: str | None) -> HttpResponseBase:
    spellings = view.split.kind.spellings
    if spelling and spelling not in spellings:
        raise refusal("bad-request", f"The spelling must be one of {listing(spellings)}.")
    if view.shows_hidden_gold:
        text = f"Downloaded the hidden gold of {view.split}, version {view.split.version.number}."
        record(view.split.track.competition, user, "download", text)
    # An organizer's copy gets another name, so that it isn't passed on by mistake.
    name = f"{view.split}.hidden-gold.json" if view.shows_hidden_gold else f"{view.split}.json"
    return download(name, view.export(spelling or spellings[0]), "application/json")
