"""A competition that is large enough to slice: public gold on val, and hidden gold on test."""

import csv
import io
import random
from types import SimpleNamespace

import pytest
from django.utils import timezone

from shroom_platform.baselines.results import upload_baseline
from shroom_platform.common.compression import NamedFile
from shroom_platform.jobs import lifecycle
from shroom_platform.reports.models import Report
from shroom_platform.reports.tasks import make_report
from shroom_platform.submissions.checks import UploadChoices
from shroom_platform.submissions.models import Score
from shroom_platform.submissions.uploads import IncomingUpload
from shroom_platform.teams.membership import ensure_team, join_team
from tests.examples import datapoints, encoded, predictions
from tests.platform.helpers import PAGES, Person, load, run_jobs, text

SIZE = 60
VOTES = [n * 7 % 6 if n % 4 else n % 3 for n in range(SIZE)]
IDS = {"val": list(range(SIZE)), "test": list(range(100, 100 + SIZE))}


def split(name, **fields):
    rows = datapoints(IDS[name], VOTES, model="org/maker", **fields)
    return [row | {"hyp": f"{name} output {n}"} for n, row in enumerate(rows)]


def run(name, noise, seed=0):
    chance = random.Random(seed)
    shares = [min(max(votes / 5 + chance.gauss(0, noise), 0), 1) for votes in VOTES]
    return predictions(IDS[name], shares)


def board(phase, view="", track="model-aware"):
    return f"{PAGES}leaderboards/{phase}/{track}/{view and view + '/'}"


def table(response):
    assert response.status_code == 200
    return list(csv.DictReader(io.StringIO(text(response).removeprefix("\ufeff"))))


def send(person, phase, noise, seed=0, track="model-aware"):
    sent = person.scored(run(phase, noise, seed), phase=phase, track=track)
    score = Score.objects.get(entry__submission=sent["id"])
    return SimpleNamespace(**sent, score=score.pk, page=f"/submissions/{sent['id']}/analysis/")


def add_baseline(competition, cast, name, rows, phase="val"):
    file, choices = NamedFile("run.json", encoded(rows)), UploadChoices(phase, "model-aware")
    baseline = upload_baseline(
        competition, cast.admin.user, IncomingUpload(file, timezone.now(), choices, system=name)
    )
    run_jobs()
    return baseline


def write_reports():
    for pk in Report.objects.values_list("pk", flat=True):
        lifecycle.run(Report, pk, make_report)


@pytest.fixture
def competition(db):
    return load({f"{name}.model-aware.json": split(name) for name in IDS}, open=True)


@pytest.fixture
def cast(competition):
    people = {name: Person(name) for name in ("owner", "rival", "third", "outsider")}
    for name, team in (("owner", "Owls"), ("rival", "Rooks"), ("third", "Terns")):
        join_team(people[name].user, ensure_team(competition, team))
    return SimpleNamespace(**people, admin=Person("admin", admin=True), anonymous=Person())
