"""Fills a site with teams. It runs inside `shroom shell`."""

import json
import random

from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from shroom_platform.boards.scoring import compute_score
from shroom_platform.common.packing import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_platform.submissions.uploading import IncomingUpload, accept
from shroom_platform.teams.membership import create_team
from shroom_platform.teams.models import Team
from shroom_scoring.kinds.binary.schema import SHARE, label_word


def add_teams(teams: int, uploads_each: int, items: int) -> None:
    """Each team's best upload is really scored. The others are rows with no predictions."""
    competition = Competition.objects.get()
    for number in range(teams):
        chance = random.Random(number)
        shares = (chance.random() for _ in range(items))
        rows = [{"id": i, "label": label_word(p > 0.5), SHARE: p} for i, p in enumerate(shares)]
        sending = IncomingUpload(NamedFile("run.json", json.dumps(rows).encode()), timezone.now())
        with transaction.atomic():
            team = create_team(competition, f"Team {number}")
            _add_worse(team, uploads_each - 1)
            best = accept(competition, team, None, sending)
            lifecycle.run(Score, Score.objects.get(entry__submission=best).pk, compute_score)


def _add_worse(team: Team, count: int) -> None:
    [board], now = boards_of(team.competition), timezone.now()
    version = board.split.version
    sent = Submission.objects.bulk_create(
        Submission(
            competition=team.competition, team=team, received_at=now, choices={}, file_warnings=[]
        )
        for _ in range(count)
    )
    entries = Entry.objects.bulk_create(
        Entry(submission=each, phase=board.phase, split=board.split, checked_against=version)
        for each in sent
    )
    metrics = {"accuracy": 0.1, "spearman": -0.5}
    Score.objects.bulk_create(
        Score(entry=each, version=version, state=State.DONE, metrics=metrics, finished_at=now)
        for each in entries
    )


def print_queries(path: str) -> None:
    """Of a page, once this process has read it."""
    client = Client(headers={"Host": "localhost"})
    client.get(path)
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    print(len(queries))
