"""Settings under the names that the competition file and the audit log give them."""

from functools import singledispatch
from typing import Any

from shroom_platform.competitions.models import (
    Announcement,
    Attachment,
    Bundle,
    Competition,
    Page,
    Phase,
    Question,
)

Settings = dict[str, Any]


@singledispatch
def describe(instance: object) -> Settings:
    """Return the settings of a competition or one of its parts, with None for those unset."""
    raise TypeError(instance)


@describe.register
def _competition(competition: Competition) -> Settings:
    return {
        "slug": competition.slug,
        "title": competition.title,
        "kind": competition.task.kind_name,
        "launched": competition.is_launched,
        "registration": str(competition.registration),
        "team_size": competition.team_size,
        "team_storage_mb": competition.team_storage_mb,
        "ranked_by": competition.ranked_by,
        "notice": competition.notice,
        "contact": competition.contact,
        "description": competition.description,
        "terms": competition.terms,
    }


@describe.register
def _phase(phase: Phase) -> Settings:
    return {
        "slug": phase.slug,
        "split": phase.split_slug,
        "opens": str(phase.opens) if phase.opens else None,
        "closes": str(phase.closes) if phase.closes else None,
        "results": str(phase.results),
        "counts": str(phase.counts),
        "daily_quota": phase.daily_quota,
        "total_quota": phase.total_quota,
        "decimals": phase.decimals,
        "overall": str(phase.overall),
        "skipped": str(phase.skipped),
    }


@describe.register
def _page(page: Page) -> Settings:
    return {"slug": page.slug, "title": page.title, "text": page.text}


@describe.register
def _question(question: Question) -> Settings:
    return {
        "slug": question.slug,
        "text": question.text,
        "type": str(question.type),
        "choices": question.choices,
    }


@describe.register
def _announcement(announcement: Announcement) -> Settings:
    return {"title": announcement.title, "text": announcement.text}


@describe.register
def _attachment(attachment: Attachment) -> Settings:
    released = str(attachment.released) if attachment.released else None
    return {"name": attachment.name, "released": released}


@describe.register
def _bundle(bundle: Bundle) -> Settings:
    return {
        "slug": bundle.slug,
        "splits": bundle.splits,
        "public": bundle.is_public,
        "licence": bundle.licence,
        "licence_text": bundle.licence_text,
        "credit": bundle.credit,
        "citation": bundle.citation,
        "description": bundle.description,
    }
