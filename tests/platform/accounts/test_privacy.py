"""Downloading and deleting an account, the privacy notice, and the audit log's references."""

import io
import json
import zipfile
from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import pytest
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.accounts.users import add_user, change_email
from shroom_platform.annotation.projects import set_excluded
from shroom_platform.audit.log import events_of
from shroom_platform.common.environment import identity_providers
from shroom_platform.organizing import accounts, teams
from shroom_platform.organizing.competitions import set_organizers
from shroom_platform.organizing.results import plan_publishing
from shroom_platform.teams.profiles import Profile, save_profile
from shroom_scoring import Refused
from tests.examples import encoded, variant
from tests.platform.annotation.annotating import Organizer, project
from tests.platform.elements import outcomes, texts
from tests.platform.helpers import PAGES, Person, configure, set_rules
from tests.platform.web.browsing import Page


def tables_that_hold(word):
    with connection.cursor() as cursor:
        return {
            table
            for table in connection.introspection.table_names(cursor)
            if word in str(cursor.execute(f'SELECT * FROM "{table}"').fetchall()).lower()
        }


@pytest.fixture
def ada(competition):
    person = Person("lovelace")
    change_email(person.user, "lovelace@example.org")
    person.post(f"{PAGES}team/", {"name": "Engines"})
    return person


def test_deleting_leaves_no_name_or_address_but_keeps_the_published_team(
    ada, competition, organizer
):
    user, by = ada.user, organizer.user
    accounts.activate(user, competition, by)
    accounts.issue_reset_link(user, competition, by)
    team = teams.plan_moving(user.memberships.get(), "Looms", by).apply(yes=True)
    save_profile(team, Profile(member_names="Ada Lovelace"), user)
    ada.scored(variant(1))
    configure(contact="lovelace@example.org")
    configure(contact="chair@example.org")
    set_rules(closes="2021-01-01 UTC")
    plan_publishing(competition.phases.get(slug="test"), by).apply(yes=True)
    set_organizers(competition, [by, user], by)
    lines = competition.events.count()
    assert "audit_event" not in tables_that_hold("lovelace") >= {"accounts_user", "teams_team"}
    assert "Added the organizer lovelace." in texts(organizer.get(f"{PAGES}organize/log/"), "td")

    assert "plan" in ada.post("/accounts/delete/").context
    assert ada.get("/api/v1/me").status_code == 200
    assert ada.confirm("/accounts/delete/").status_code == 302
    assert tables_that_hold("lovelace") == set()
    assert (ada.get("/api/v1/me").status_code, ada.get("/accounts/").status_code) == (401, 302)
    assert [row["team"] for row in Person().board()] == ["Looms"]
    assert competition.events.count() == lines + 1
    assert events_of(competition)[0].who == f"(deleted account {user.pk})"
    assert add_user("lovelace").pk > user.pk


def test_a_deleted_annotator_keeps_a_number_in_place_of_the_name(db):
    pool = [{"id": n, "src": f"Source {n}", "hyp": f"Output {n}", "task": "MT"} for n in range(3)]
    chair = Organizer(pools={"pool.model-aware.json": pool}).select(size=2)
    [annotator] = chair.invite("lovelace")
    set_excluded(project().voters.get(), True, chair.user)
    assert "annotation_voter" in tables_that_hold("lovelace")
    annotator.confirm("/accounts/delete/")
    assert (tables_that_hold("lovelace"), project().voters.count()) == (set(), 1)


def test_the_last_admin_stays(db):
    admin = Person("admin", admin=True)
    assert outcomes(admin.confirm("/accounts/delete/", follow=True)) == ["error"]
    add_user("second", admin=True)
    assert outcomes(admin.confirm("/accounts/delete/", follow=True)) == ["success"]


def test_the_download_has_the_account_and_its_uploads_and_nothing_of_others(ada, cast):
    sent = ada.scored(variant(1))["id"]
    cast.rival.scored(variant(2))
    archive = zipfile.ZipFile(io.BytesIO(b"".join(ada.get("/accounts/download/"))))
    assert archive.namelist() == ["account.json", f"uploads/{sent}-run.json"]
    assert archive.read(archive.namelist()[1]) == encoded(variant(1))
    kept = json.loads(archive.read("account.json"))
    assert (kept["email"], kept["teams"][0]["team__name"]) == ("lovelace@example.org", "Engines")
    assert [line["text"] for line in kept["audit_log"]] == ['lovelace joined "Engines".']
    assert kept["tokens"][0].keys() == {"name", "created_at"}


def test_an_admins_notice_is_shown_at_sign_up_as_safe_markdown(db):
    assert texts(Person().get("/accounts/signup/"), ".privacy") == []
    admin = Person("admin", admin=True)
    Page(admin, admin.get("/privacy/edit/")).press("Save", text="**Kept** <script>x</script>")
    page = Person().get("/accounts/signup/")
    assert (texts(page, ".privacy strong"), texts(page, ".privacy script")) == (["Kept"], [])


def test_the_migration_takes_names_out_of_the_log_and_its_lines_read_as_before(competition):
    user = add_user("ada.b")
    lines = [
        'ada.b joined "ada.b".',
        'Approved ada.b in "Owls".',
        'Moved ada.b from "Owls" to "Larks".',
        'Removed ada.b from "Larks".',
        "Activated the account ada.b.",
        "Issued a password reset link for ada.b.",
        "Added the organizer ada.b.",
        "Removed the annotator ada.b. Items that they had seen: 3.",
        "Removed the annotator ada.b.",
        "Excluded the votes of the annotator ada.b.",
        'Reassigned to ada.b: items "1" (1).',
    ]
    made = [competition.events.create(actor="ada.b", text=text).pk for text in lines]
    earlier = timezone.now() - timedelta(days=1)
    namesake = competition.events.create(actor="ada.b", text=lines[0], happened_at=earlier)
    settings = "Changed the settings. contact: none → ada@example.org; team_size: 2 → 3"
    changed = competition.events.create(actor="ada.b", text=settings)

    migration = import_module("shroom_platform.audit.migrations.0003_accounts_by_id")
    with connection.cursor() as cursor:
        editor = SimpleNamespace(connection=connection, execute=cursor.execute)
        migration.refer_by_id(apps, editor)

    events = competition.events.filter(pk__in=made).order_by("pk")
    assert [(each.who, each.what) for each in events] == [("ada.b", line) for line in lines]
    assert [each.text for each in events if "ada" in each.text] == ['{account} joined "ada.b".']
    assert {(each.actor, each.account, each.subject) for each in events} == {("", user, user)}
    assert competition.events.get(pk=namesake.pk).account is None
    assert "contact: changed; team_size: 2 → 3" in competition.events.get(pk=changed.pk).text
    with pytest.raises(DatabaseError), transaction.atomic():
        events.update(text="")
    User.objects.get(pk=user.pk).delete()
    assert {each.who for each in events.all()} == {f"(deleted account {user.pk})"}


def test_a_reset_password_ends_a_link_that_an_earlier_holder_made(ada):
    SocialAccount.objects.create(user=ada.user, provider="github", uid="1")
    accounts.reset_password(ada.user, "another password")
    assert not SocialAccount.objects.exists()


def test_half_a_provider_or_one_without_tls_is_refused_by_its_variable(monkeypatch):
    monkeypatch.setenv("SHROOM_OIDC_ID", "shroom")
    monkeypatch.setenv("SHROOM_OIDC_URL", "http://login.example.org")
    with pytest.raises(Refused, match="SHROOM_OIDC_SECRET"):
        identity_providers()
    monkeypatch.setenv("SHROOM_OIDC_SECRET", "secret")
    with pytest.raises(Refused, match="SHROOM_OIDC_URL"):
        identity_providers()
