"""One competition and a small cast: owner and teammate, a rival, an outsider and an admin."""

from datetime import datetime
from types import SimpleNamespace

import pytest
from django.db import connection
from django.utils import timezone

from shroom_platform.boards import uncertainty
from shroom_platform.competitions.models import Competition
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring import Refused
from tests.examples import datapoints
from tests.platform import elements
from tests.platform.helpers import OTHER_IDS, Person, load
from tests.platform.portions import seed_draws
from tests.platform.rows import made_once


@pytest.fixture(scope="session", autouse=True)
def _emptying_passes_the_audit_logs_triggers():
    """A test that commits is followed by emptying every table."""
    flush = connection.ops.execute_sql_flush

    def flush_without_triggers(statements):
        if connection.vendor == "postgresql":
            flush(["SET LOCAL session_replication_role = replica", *statements])
            return
        with connection.cursor() as cursor:
            cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
            triggers = dict(cursor.fetchall())
        flush([*(f"DROP TRIGGER {name}" for name in triggers), *statements, *triggers.values()])

    connection.ops.execute_sql_flush = flush_without_triggers


@pytest.fixture(autouse=True)
def _database(db):
    pass


@pytest.fixture(autouse=True)
def _noting_refusals(monkeypatch):
    """Lets `shown_codes` tell which refusal a page's message is."""
    make = Refused.__init__

    def make_and_note(refused, *problems):
        make(refused, *problems)
        elements.RAISED.extend(problems)

    elements.RAISED.clear()
    monkeypatch.setattr(Refused, "__init__", make_and_note)


@pytest.fixture(autouse=True)
def _seeded_draws(monkeypatch):
    seed_draws(monkeypatch)


@pytest.fixture(autouse=True)
def _no_cached_ranks():
    """Tests start from copies of one database, so their ids and times can't tell them apart."""
    uncertainty._cached_rank_uncertainties.cache_clear()


@pytest.fixture
def clock(monkeypatch):
    """Stops the site's clock at a time."""

    def set_to(text):
        monkeypatch.setattr(timezone, "now", lambda: datetime.fromisoformat(text))

    return set_to


@made_once
def _import_the_splits():
    files = {
        "val.model-agnostic.json": datapoints(None, [0, 1, 4, 5]),
        "val.model-aware.json": datapoints(None, [0, 1, 2, 4, 5], model="org/maker"),
        "test.model-agnostic.json": datapoints(OTHER_IDS),
        "test.model-aware.json": datapoints(model="org/maker"),
    }
    load(files, open=True)


@pytest.fixture
def competition():
    _import_the_splits()
    return Competition.objects.get(slug="task")


@pytest.fixture
def cast(competition):
    people = {name: Person(name) for name in ("owner", "teammate", "rival", "outsider")}
    for name, team in (("owner", "Owls"), ("teammate", "Owls"), ("rival", "Rooks")):
        join_team(people[name].user, ensure_team(competition, team))
    return SimpleNamespace(**people, admin=Person("admin", admin=True), anonymous=Person())


@pytest.fixture
def organizer(competition):
    person = Person("organizer")
    competition.organizers.add(person.user)
    return person
