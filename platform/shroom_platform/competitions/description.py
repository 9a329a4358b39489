"""Settings under the names that the competition file and the audit log give them."""

from functools import singledispatch
from typing import Any

from shroom_platform.competitions.models import (
    Announcement,
    Attachment,
    Competition,
    Page,
    Phase,
    Question,
)

Settings = dict[str, Any]


@singledispatch
def describe(thing: object) -> Settings:
    """A setting that is unset is None."""
    raise TypeError(thing)


@describe.register
def _competition(competition: Competition) -> Settings:
    return {
        "slug": competition.slug,
        "title": competition.title,
        "kind": competition.kind_name,
        "launched": competition.is_launched,
        "registration": str(competition.registration),
        "team_size": competition.team_size,
        "ranked_by": competition.ranked_by,
        "notice": competition.notice,
        "description": competition.description,
        "terms": competition.terms,
    }


@describe.register
def _phase(phase: Phase) -> Settings:
    return {
        "slug": phase.slug,
        "split": phase.split_slug,
        "opens": phase.opens and str(phase.opens),
        "closes": phase.closes and str(phase.closes),
        "results": str(phase.results),
        "counts": str(phase.counts),
        "daily_quota": phase.daily_quota,
        "total_quota": phase.total_quota,
    }


@describe.register
def _page(page: Page) -> Settings:
    return {"slug": page.slug, "title": page.title, "text": page.text}


@describe.register
def _question(question: Question) -> Settings:
    return {"slug": question.slug, "text": question.text}


@describe.register
def _announcement(announcement: Announcement) -> Settings:
    return {"title": announcement.title, "text": announcement.text}


@describe.register
def _attachment(attachment: Attachment) -> Settings:
    return {"name": attachment.name, "released": attachment.released and str(attachment.released)}
