"""What someone sent, chose or typed is never dropped without a word."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from shroom_platform.datasets.models import Item
from shroom_platform.submissions.models import Entry, Submission
from tests.examples import changed, datapoints, predictions, variant
from tests.platform.elements import outcomes, shown_codes, texts
from tests.platform.helpers import PAGES, Person, file, load, set_rules
from tests.platform.web.browsing import visit

PASSWORD = "a long mushroom"


def expire(person):
    person.user.set_password(PASSWORD)
    person.user.save()
    person.force_login(person.user)
    Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1))


def sign_in_after(form, label, **fields):
    expire(form.person)
    asked = form.send(label, **fields)
    assert outcomes(asked) == ["warning"]
    page = visit(form.person, asked.redirect_chain[-1][0])
    back = page.press("Sign in", login=form.person.user.username, password=PASSWORD)
    assert (shown_codes(back), outcomes(back)) == ({"signed-out"}, [])
    return back


def test_a_choice_made_after_the_sign_in_expired_is_said_to_be_undone_and_kept(cast):
    set_rules(counts="chosen")
    page = visit(cast.owner, f"/submissions/{cast.owner.scored(predictions())['id']}/")
    back = sign_in_after(page.form("Choose"), "Choose")
    assert Entry.objects.get().chosen_at is None
    back.press("Send it now")
    assert Entry.objects.get().chosen_at


def test_an_upload_after_the_sign_in_expired_keeps_what_was_typed(cast):
    form = visit(cast.owner, f"{PAGES}submit/").form("Upload")
    back = sign_in_after(form, "Upload", system="Typed", file=file(predictions(), "run.json"))
    assert not Submission.objects.exists()
    back.press("Send it now", file=file(predictions(), "run.json"))
    assert Submission.objects.get().system == "Typed"


def test_changing_a_password_revokes_the_tokens(cast):
    cast.owner.user.set_password(PASSWORD)
    cast.owner.user.save()
    cast.owner.force_login(cast.owner.user)
    assert cast.owner.get("/api/v1/me").status_code == 200
    new = dict.fromkeys(("password1", "password2"), "another long mushroom")
    visit(cast.owner, "/accounts/password/").press("Change", oldpassword=PASSWORD, **new)
    assert cast.owner.get("/api/v1/me").status_code == 401


def test_the_chosen_system_outlasts_a_search(cast):
    cast.owner.scored(variant(1)), cast.owner.scored(variant(2))
    older, split = f"system={Entry.objects.first().pk}", f"{PAGES}data/test/model-aware/"
    assert texts(visit(cast.owner, f"{split}1/?{older}"), f"h1 a[href$='{older}']")
    found = visit(cast.owner, f"{split}?q=Output&{older}")
    assert texts(found, "form[role=search] [name=system]")
    assert len(texts(found, f"article a[href$='{older}']")) == 6


@pytest.mark.parametrize(
    ("stored", "typed"), [("don\u2019t", "don't"), ("DON'T", "don\u2019t"), ("أَحمد", "احمد")]
)
def test_search_ignores_kinds_of_apostrophe_and_hamza_in_old_rows_too(stored, typed):
    load({"val.model-aware.json": changed(datapoints(), 0, hyp=stored)})
    admin, address = Person("admin", admin=True), f"{PAGES}data/val/model-aware/"
    assert len(texts(admin.get(address, {"q": typed}), "article")) == 1
    Item.objects.filter(position=0).update(search_text=stored.casefold())
    migration = import_module("shroom_platform.datasets.migrations.0006_searchable_texts")
    migration.refold(apps, connection.schema_editor())
    assert len(texts(admin.get(address, {"q": typed}), "article")) == 1


def test_row_numbers_for_one_track_are_not_taken_for_halves_of_two(cast):
    tracks = {"en": [0, 1, 2, 4, 10, 11], "fr": [3, 5, 6, 7, 8, 9]}
    for track, ids in tracks.items():
        load({"test.json": datapoints(ids)}, track=track, open=True)
    refused = cast.owner.upload(predictions(range(6)), "test.en.json").json()["problems"]
    assert {problem["file"] for problem in refused} == {"test.en.json"}
