"""Changing a competition's pages, questions, announcements and files."""

import hashlib

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import differences, record
from shroom_platform.competitions.description import describe
from shroom_platform.competitions.models import Announcement, Attachment, Page, Question
from shroom_platform.teams.notices import write_to

Content = Page | Question | Announcement | Attachment


@transaction.atomic
def save_content(content: Content, by: User | None) -> None:
    """A new announcement is emailed to the participants too."""
    competition, what = content.competition, content._meta.verbose_name
    competition.lock()
    stored = type(content).objects.filter(pk=content.pk).first()
    content.save()
    if stored is None:
        record(competition, by, "rules", f"Added the {what} {content}.")
        if isinstance(content, Announcement) and competition.is_launched:
            write_to(competition, competition.members.all(), content.title, content.text)
    elif changes := differences(_with_content(stored), _with_content(content)):
        record(competition, by, "rules", f"Changed the {what} {content}. {changes}")


def _with_content(content: Content) -> dict[str, object]:
    if isinstance(content, Attachment):
        return describe(content) | {"content": hashlib.sha256(content.packed).hexdigest()[:12]}
    return describe(content)


@transaction.atomic
def delete_content(content: Content, by: User | None) -> None:
    """A question's answers stay with their submissions."""
    record(content.competition, by, "rules", f"Deleted the {content._meta.verbose_name} {content}.")
    content.delete()
