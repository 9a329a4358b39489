"""What benchmarks do directly on a site's database. `benchmarks.shell` calls these functions."""

import json
import random

from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.campaigns import CAMPAIGNS, datapoints, predictions
from shroom_fixtures.outputs import SHARE, WORDS
from shroom_platform.accounts.models import User
from shroom_platform.baselines.models import Chunk, Run
from shroom_platform.baselines.results import upload_baseline
from shroom_platform.baselines.runs import start_runs
from shroom_platform.boards.models import Rescoring
from shroom_platform.boards.scores import compute_score, recompute_score
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.imports.reader import read_import
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_platform.organizing.results import publish
from shroom_platform.submissions.checks import UploadChoices
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_platform.submissions.uploads import IncomingUpload, accept_upload
from shroom_platform.teams.membership import create_team, ensure_team
from shroom_platform.teams.models import Team
from shroom_scoring.tasks import read_task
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
    competition = Competition.objects.get(slug="bench")
    start_runs(competition, [detector_named(name) for name in names], RunChoices())


def print_whether_gpu_is_busy() -> None:
    """Print as JSON whether the GPU worker has finished some chunks and has more to come."""
    assert not Run.objects.filter(state=State.FAILED).exists(), "A baseline run failed."
    states = set(Chunk.objects.filter(queue=GPU).values_list("state", flat=True))
    print(json.dumps({State.DONE, State.HELD} <= states))


def import_campaign(name: str, size: float, split: str = "test") -> None:
    """Import one of the `CAMPAIGNS` as the competition `bench`, with the split's phase open."""
    campaign = CAMPAIGNS[name]
    for number in range(campaign.tracks):
        rows = json.dumps(datapoints(campaign, number, size)).encode()
        choices = ImportChoices("bench", split, f"t{number}", open=True)
        read = read_import([NamedFile("data.json", rows)], choices, task=read_task(campaign.task))
        plan_import(read).apply(yes=True)
    Competition.objects.update(is_launched=True)


def run_campaign(name: str, size: float) -> None:
    """Score each team and two baselines on every track, and publish the results with the gold."""
    campaign, competition = CAMPAIGNS[name], Competition.objects.get()
    chair, now = User.objects.get(username="chair"), timezone.now()
    teams = [ensure_team(competition, f"team-{number}") for number in range(campaign.teams)]
    for number in range(campaign.tracks):
        rows, choices = datapoints(campaign, number, size), UploadChoices(track=f"t{number}")
        for sender in [*teams, *(["first", "second"] if number == 0 else [])]:
            content = json.dumps(predictions(campaign, rows, str(sender))).encode()
            upload = IncomingUpload(NamedFile("run.json", content), now, choices, str(sender))
            if isinstance(sender, Team):
                accept_upload(competition, sender, None, upload)
            else:
                upload_baseline(competition, chair, upload)
        for score in Score.objects.filter(state=State.WAITING):
            lifecycle.run(Score, score.pk, compute_score)
        for job in Rescoring.objects.filter(state=State.WAITING):
            lifecycle.run(Rescoring, job.pk, recompute_score)
    competition.phases.update(closes_at=timezone.now(), results="public")
    publish(competition.phases.get(), chair, release_gold=True)


def offer_bundle(size: float) -> None:
    """Import spans as `val` at the usual size, and as `test` at this one with a bundle `v1`."""
    import_campaign("spans", 1, "val")
    import_campaign("spans", size)
    bundles = Competition.objects.get().bundles
    bundles.create(slug="v1", splits=["test"], is_public=True, licence="cc-by-4.0")
