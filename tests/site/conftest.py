"""One competition and a small cast: owner and teammate, a rival, an outsider and an admin."""

from types import SimpleNamespace

import pytest

from shroom_platform.teams.actions import ensure_team, join_team
from tests.examples import datapoints
from tests.site.helpers import OTHER_IDS, Person, load


@pytest.fixture(autouse=True)
def _database(db):
    pass


@pytest.fixture
def competition():
    files = {
        "val.model-agnostic.json": datapoints(None, [0, 1, 4, 5]),
        "val.model-aware.json": datapoints(None, [0, 1, 2, 4, 5], model="org/maker"),
        "test.model-agnostic.json": datapoints(OTHER_IDS),
        "test.model-aware.json": datapoints(model="org/maker"),
    }
    return load(files, open=True)


@pytest.fixture
def cast(competition):
    people = {name: Person(name) for name in ("owner", "teammate", "rival", "outsider")}
    for name, team in (("owner", "Owls"), ("teammate", "Owls"), ("rival", "Rooks")):
        join_team(people[name].user, ensure_team(competition, team))
    return SimpleNamespace(**people, admin=Person("admin", admin=True), anonymous=Person())
