"""The pages on which organizers edit settings and content."""

import pytest

from shroom_platform.competitions.models import Competition
from tests.platform.helpers import PAGES, file, text

ORGANIZE = PAGES + "organize/"


def test_refused_settings_are_neither_saved_nor_shown_as_saved(competition, organizer):
    fields = {"title": "Unsaved", "kind": "binary", "registration": "open", "team_size": 0}
    page = text(organizer.post(ORGANIZE + "settings/", fields))
    assert "greater than or equal to 1" in page
    assert page.count("Unsaved") == 1  # Only in its own field, and not in the page's heading.
    assert Competition.objects.get().title == competition.title


@pytest.mark.parametrize(
    ("section", "fields"),
    [
        ("pages", {"slug": "faq", "title": "FAQ", "text": "Ask."}),
        ("questions", {"slug": "data", "text": "Which data?"}),
        ("announcements", {"title": "Welcome", "text": "Hello."}),
        ("files", {"name": "kit.zip"}),
    ],
)
def test_content_is_added_once_and_can_be_deleted(competition, organizer, section, fields):
    url = f"{ORGANIZE}content/{section}/"

    def add():
        return organizer.post(url, {**fields, "file": file(b"the kit", "upload.zip")})

    assert add().status_code == 302
    assert "is taken" in text(add())
    stored = getattr(competition, "attachments" if section == "files" else section)
    assert organizer.confirm(f"{url}{stored.get().pk}/", {"delete": ""}).status_code == 302
    assert not stored.exists()
