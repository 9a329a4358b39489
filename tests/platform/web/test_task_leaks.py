"""Whatever a task keeps from participants can change without any of their pages changing."""

import io
import re

from django.db import transaction

from shroom_platform.datasets.images.archives import Source
from shroom_platform.datasets.images.store import plan_images, save_images
from shroom_platform.teams.membership import ensure_team, join_team
from tests.examples import zipped
from tests.pictures import picture
from tests.platform.helpers import Person, configure, load, set_rules
from tests.platform.web.routes import ROUTES
from tests.platform.web.test_every_route import ALL, whole_text
from tests.task_examples import REVIEWS, review_guesses, reviews

PARTS = {
    "slug": "task",
    "phase": "test",
    "split": "test",
    "track": "main",
    "number": 2,
    "extension": "csv",
}


def addresses(submission):
    """The address of every route that is about the competition or the submission."""
    for name, route in ROUTES.items():
        parts = PARTS | (
            dict.fromkeys(("pk", "id"), submission) if route.key == "submission" else {}
        )
        needed = re.findall(r"<(?:\w+:)?(\w+)>", ALL[name])
        if needed and route.method == "get" and set(needed) <= parts.keys():
            address = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", ALL[name])
            yield from {address.format(**parts), address.format(**parts | {"split": "spare"})}


def seen_by(person, competition, shade=0, **cells):
    """Load a blind phase with some cells of one row changed, and return all that a person gets."""
    with transaction.atomic():
        rows = [row | {"photo": "open.png"} for row in reviews()]
        rows[1] |= cells
        spare = [row | {"photo": "closed.png"} for row in reviews("s")]
        load({"test.json": rows})
        load({"spare.json": spare}, split="spare")
        archive = zipped({"open.png": picture(1), "closed.png": picture(shade)})
        save_images(competition, plan_images(competition, [Source("a", io.BytesIO(archive))]), None)
        set_rules(results="blind")
        submission = person.scored(review_guesses())["id"]
        pages = {address: whole_text(person.get(address)) for address in addresses(submission)}
        transaction.set_rollback(True)
    return pages


def test_only_a_public_column_changes_what_a_participant_gets(clock):
    clock("2030-01-01T00:00:00Z")
    task = REVIEWS | {"fields": REVIEWS["fields"] | {"image": "photo"}}
    competition = configure(title="Reviews", task=task).competition
    person = Person("owner")
    join_team(person.user, ensure_team(competition, "Owls"))
    before = seen_by(person, competition)
    assert "image/png" in before["/competitions/task/data/test/main/2/image"]
    # An unlisted column, the gold of each criterion, and the image of an unreleased split.
    hidden = {"remark": "Something else", "wrong": "n", "reads_well": "well", "shade": 200}
    assert seen_by(person, competition, **hidden) == before
    assert seen_by(person, competition, topic="lakes") != before
