"""Requests and jobs that meet at a lock, each in a thread with its own connection."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection, transaction

from shroom_platform.boards.scores import compute_score
from shroom_platform.jobs import lifecycle
from shroom_platform.submissions.models import Score, Submission
from shroom_platform.teams.models import Team
from tests.examples import predictions, variant
from tests.harness.services import eventually
from tests.platform.helpers import set_rules

pytestmark = [pytest.mark.only_on("postgresql"), pytest.mark.django_db(transaction=True)]


def waiting_for_locks():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]


def at_once(row, *calls):
    """Hold a row's lock until every call waits for it, then let go, and return their results."""

    def run(call):
        try:
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool, transaction.atomic():
        type(row).objects.select_for_update(no_key=True).get(pk=row.pk)
        futures = [pool.submit(run, call) for call in calls]
        eventually(
            lambda: waiting_for_locks() == len(calls) or any(each.done() for each in futures)
        )
        assert [each.result() for each in futures if each.done()] == [], "it took no lock"
    return [each.result() for each in futures]


def uploads(cast, *numbers):
    senders = zip((cast.owner, cast.teammate), numbers, strict=True)
    return [partial(person.upload, variant(number)) for person, number in senders]


def test_two_uploads_cannot_both_take_the_last_of_a_quota(cast, competition):
    set_rules(total_quota=1)
    replies = at_once(competition, *uploads(cast, 1, 2))
    assert sorted(reply.status_code for reply in replies) == [201, 429]
    assert Submission.objects.count() == 1


def test_two_uploads_cannot_both_take_the_last_of_the_rate_limit(cast, settings):
    settings.UPLOADS_PER_MINUTE = 1
    replies = at_once(Team.objects.get(name="Owls"), *uploads(cast, 1, 2))
    assert sorted(reply.status_code for reply in replies) == [201, 429]


def test_the_same_file_sent_twice_at_once_is_one_submission(cast, competition):
    replies = at_once(competition, *uploads(cast, 1, 1))
    assert [reply.json()["id"] for reply in replies] == [Submission.objects.get().pk] * 2


def test_of_two_workers_that_claim_a_job_at_once_one_gets_it(cast):
    cast.owner.upload(predictions())
    job = Score.objects.get()
    claims = at_once(job, *[partial(lifecycle.claim, Score, job.pk)] * 2)
    assert [claim.attempt for claim in claims if claim] == [1]


def test_of_two_scores_that_finish_at_once_the_better_one_counts(cast, competition):
    cast.owner.upload(predictions(), system="better")
    cast.owner.upload(predictions(probabilities=[0.9, 0.8, 0.7, 0.1, 0.2, 0.3]), system="worse")
    claimed = [lifecycle.claim(Score, job.pk) for job in Score.objects.all()]
    at_once(competition, *(partial(compute_score, job) for job in claimed))
    assert [row["system"] for row in cast.anonymous.board()] == ["better"]
