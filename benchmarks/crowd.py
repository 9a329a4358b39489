"""What benchmarks do directly on a site's database. `benchmarks.shell` calls these functions."""

import json
import random

from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from shroom_fixtures.outputs import SHARE, WORDS
from shroom_platform.baselines.models import Chunk, Run
from shroom_platform.baselines.runs import start_runs
from shroom_platform.boards.scores import compute_score
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_platform.submissions.uploads import IncomingUpload, accept_upload
from shroom_platform.teams.membership import create_team
from shroom_platform.teams.models import Team
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.transport.app import GPU


def add_teams(teams: int, uploads_each: int, items: int) -> None:
    """Add teams with scored uploads.

    Each team's best upload is really scored. The others are rows with no predictions.
    """
    competition = Competition.objects.get()
    for number in range(teams):
        chance = random.Random(number)
        shares = (chance.random() for _ in range(items))
        rows = [{"id": i, "label": WORDS[p > 0.5], SHARE: p} for i, p in enumerate(shares)]
        upload = IncomingUpload(NamedFile("run.json", json.dumps(rows).encode()), timezone.now())
        with transaction.atomic():
            team = create_team(competition, f"Team {number}")
            _add_worse_entries(team, uploads_each - 1)
            best = accept_upload(competition, team, None, upload)
            lifecycle.run(Score, Score.objects.get(entry__submission=best).pk, compute_score)


def _add_worse_entries(team: Team, count: int) -> None:
    [board] = boards_of(team.competition)
    now = timezone.now()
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
    """Print the number of queries that a page takes, once this process has warmed its caches."""
    client = Client(headers={"Host": "localhost"})
    client.get(path)
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    print(len(queries))


def start_baselines(*names: str) -> None:
    start_runs(Competition.objects.get(), [detector_named(name) for name in names], RunChoices())


def print_whether_gpu_is_busy() -> None:
    """Print as JSON whether the GPU worker has finished some chunks and has more to come."""
    assert not Run.objects.filter(state=State.FAILED).exists(), "A baseline run failed."
    states = set(Chunk.objects.filter(queue=GPU).values_list("state", flat=True))
    print(json.dumps({State.DONE, State.HELD} <= states))
