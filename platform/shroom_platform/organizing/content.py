"""Changing a competition's pages, questions, announcements, files and bundles."""

import hashlib

from django.conf import settings
from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.common.declarations import describe
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import Announcement, Attachment, Bundle, Page, Question
from shroom_platform.organizing.leaks import leaks_of_bundle
from shroom_platform.teams.membership import email_members
from shroom_scoring.problems import Problem

Content = Page | Question | Announcement | Attachment | Bundle


@transaction.atomic
def save_content(content: Content, by: User | None) -> None:
    """Save a page or another piece of content. A new announcement is also emailed."""
    competition = content.competition
    noun = content._meta.verbose_name
    competition.lock()
    stored = type(content).objects.filter(pk=content.pk).first()
    content.save()
    if stored is None:
        record(competition, by, "rules", f"Added the {noun} {content}.")
        if isinstance(content, Announcement) and competition.is_launched:
            email_members(competition, competition.members.all(), content.title, content.text)
    elif changes := describe_changes(_audited_settings(stored), _audited_settings(content)):
        record(competition, by, "rules", f"Changed the {noun} {content}. {changes}")


def _audited_settings(content: Content) -> dict[str, object]:
    """Return the settings to compare for the audit log. A file's include a hash of its bytes."""
    if isinstance(content, Attachment):
        return describe(content) | {"content": hashlib.sha256(content.packed).hexdigest()[:12]}
    return describe(content)


@transaction.atomic
def delete_content(content: Content, by: User | None) -> None:
    """Delete a page or another piece of content. A question's answers are kept."""
    record(content.competition, by, "rules", f"Deleted the {content._meta.verbose_name} {content}.")
    content.delete()


def leaks_of_saving(content: Content) -> list[Problem]:
    """Return the leaks of hidden gold in a bundle that gets other splits, or other readers."""
    if not isinstance(content, Bundle):
        return []
    stored = Bundle.objects.filter(pk=content.pk).values_list("splits", "is_public").first()
    return [] if stored == (content.splits, content.is_public) else leaks_of_bundle(content)


def _consequences_of_saving(content: Content) -> list[Problem]:
    """Say what saving the content sends or hands out, which can't be taken back."""
    competition, stored = content.competition, type(content).objects.filter(pk=content.pk).first()
    if isinstance(content, Announcement) and stored is None and settings.SENDS_EMAIL:
        readers = competition.members.filter(is_approved=True).exclude(user__email="").count()
        if readers and competition.is_launched:
            return [consequence("emails", f"It is emailed to the participants: {readers:,}.")]
    was_public = isinstance(stored, Bundle) and stored.is_public
    if isinstance(content, Bundle) and content.is_public and not was_public:
        text = "Anyone can download its released splits, with no account and no terms."
        return [consequence("releases", text)]
    was_waiting = isinstance(stored, Attachment) and not stored.is_released
    if isinstance(content, Attachment) and content.is_released and was_waiting:
        return [consequence("releases", f"Participants can download {content} now.")]
    return []


def plan_saving_content(content: Content, by: User) -> Plan[None]:
    leaks = leaks_of_saving(content)
    return Plan(
        title=f"Save the {content._meta.verbose_name} {content}",
        read=lambda: Effects(consequences=[*_consequences_of_saving(content), *leaks]),
        act=lambda: save_content(content, by),
    )


def plan_deleting_content(content: Content, by: User) -> Plan[None]:
    return Plan(
        title=f"Delete the {content._meta.verbose_name} {content}",
        read=lambda: Effects(consequences=[consequence("deletes", "It is deleted for good.")]),
        act=lambda: delete_content(content, by),
        lock=content.competition.lock,
        reload=[content],
    )
