"""Every form on every page, sent twice and sent from a page that is out of date.

The forms are found by visiting each route, so a new one is tried here without being listed. One
that fails needs to be an `EditForm`.
"""

from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from tests.platform.annotation.annotating import project
from tests.platform.elements import conflicts
from tests.platform.helpers import configure
from tests.platform.web.browsing import Page
from tests.platform.web.routes import ROUTES
from tests.platform.web.test_every_route import address, world  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("world", ["blind"], indirect=True)]

BOOKKEEPING = {"shroom_cache", "django_session"}
EDITED_TODAY = {
    ("settings", "Save"),
    ("edit_phase", "Save"),
    ("edit_content", "Save"),
    ("annotators", "Save"),
    ("team", "Rename the team"),
    ("organized_team", "Rename the team"),
    ("submission", "Update the description"),
}
"""Forms that the walk must find, or it has stopped looking."""


@pytest.fixture
def buttons(world):  # noqa: F811
    """The route, address, form and text of each button that posts a form."""
    configure(questions=[{"slug": "size", "text": "How large is it?"}])
    project().releases.all().delete()  # the one in `world` is a shell that can't be repeated
    found = {}
    for name, route in ROUTES.items():
        if route.method != "get" or name.startswith(("api:", "django-admin")):
            continue
        url = address(name, route, world)
        for role in ("owner", "annotator", "admin"):
            person = world.people[role]
            with undone(person):
                response = person.get(url)
            if response.status_code == 200 and "text/html" in response["Content-Type"]:
                for form in Page(person, response).forms:
                    for button in form.buttons:
                        found.setdefault((name, button["text"]), (url, form))
    return [(name, url, form, label) for (name, label), (url, form) in found.items()]


@contextmanager
def undone(person):
    cookies = person.cookies.output(header="").replace("\r\n", ";")
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    person.cookies.load(cookies)


def database():
    with connection.cursor() as cursor:
        tables = set(connection.introspection.table_names(cursor)) - BOOKKEEPING
        return {table: cursor.execute(f'SELECT * FROM "{table}"').fetchall() for table in tables}


def edits_of(form):
    """Yield one change to each of the form's visible controls."""
    for control in form.controls:
        values = form.data[control.name]
        if control.type == "checkbox":
            yield {control.name: sorted({*values} ^ {*control.options})}
        elif control.type == "select":
            others = [option for option in control.options if [option] != values]
            yield from ({control.name: [other]} for other in others[-1:])
        elif control.type == "number":
            yield {control.name: [str(int(float(values[0] or 1)) + 1)]}
        elif control.type != "hidden":
            yield {control.name: [f"{values[0]}x"]}


def shows(person, url, label, edit):
    """Whether the form holds the edit when its page is loaded anew."""
    response = person.get(url)
    forms = Page(person, response).forms if response.status_code == 200 else []
    alike = [form for form in forms if any(button["text"] == label for button in form.buttons)]
    return any(edit.items() <= form.data.items() for form in alike[:1])


def test_no_form_accepts_a_stale_save(buttons):
    editing, unprotected, before = set(), set(), database()
    for name, url, form, label in buttons:
        for edit in edits_of(form):
            with undone(form.person):
                form.send(label, follow=False, csrfmiddlewaretoken="another tab", **edit)
                saved = database()
                if saved == before or not shows(form.person, url, label, edit):
                    continue
                editing.add((name, label))
                answer = form.press(label)
                if database() != saved or not conflicts(answer):
                    unprotected.add((name, label, *edit))
    assert not unprotected
    assert editing >= EDITED_TODAY


def test_no_form_acts_twice(buttons):
    acted = set()
    for name, _, form, label in buttons:
        if form.uses_htmx:
            continue
        texts = [each.name for each in form.controls if each.type == "text"]
        filled = {field: "words" for field in texts if form.data[field] == [""]}
        with undone(form.person):
            before = database()
            answer = form.send(label, follow=False, **filled)
            if answer.context and (plan := answer.context.get("plan")):
                filled["confirmed"] = plan.effects.digest
                form.send(label, follow=False, **filled)
            once = database()
            if once != before:
                acted.add(label)
                form.send(label, follow=False, **filled)
                assert database() == once, (name, label)
    assert acted >= {"Make a token", "Withdraw it", "Make a new invitation link", "Void it"}
