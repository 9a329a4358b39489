"""Driving the annotation pages as organizers and annotators do."""

import csv
import io
import json
import re
import zipfile
from dataclasses import asdict

from shroom_platform.annotation import tasks
from shroom_platform.annotation.models import Project, Selection
from shroom_platform.baselines import dispatch
from shroom_platform.baselines.models import Chunk, Run
from shroom_platform.baselines.results import finish_run
from shroom_platform.jobs import lifecycle
from shroom_worker.detectors.context import Machine
from shroom_worker.detectors.registry import detector_named
from shroom_worker.runs.chunks import score_chunk
from shroom_worker.transport import protocol
from tests.platform.helpers import PAGES, Person, file, load, text
from tests.pools import form_fields, shown_number

ORGANIZE, ANNOTATE = PAGES + "organize/annotation/", PAGES + "annotate/"
HTMX = {"HX-Request": "true"}


def work():
    """What the workers do. The end-to-end tests use real ones."""
    for chunk in Chunk.objects.filter(run__state="held").exclude(state="done"):
        sent = protocol.Assignment.from_json(chunk.message()["args"][0])
        detectors = [detector_named(name) for name in sent.detectors]
        result = asdict(score_chunk(detectors, sent.examples, sent.choices, Machine()))
        dispatch.apply_report(sent.run, sent.chunk, sent.attempt, protocol.RESULT, result)
    for pk in Run.objects.values_list("pk", flat=True):
        lifecycle.run(Run, pk, finish_run)
    dispatch.advance_runs()
    for pk in Selection.objects.values_list("pk", flat=True):
        tasks.select(pk)


def project():
    return Project.objects.get(competition__slug="task")


def logged(topic):
    """The texts of the audit log's lines on a topic, oldest first."""
    return [event.what for event in project().competition.events.filter(topic=topic).order_by("pk")]


class Organizer(Person):
    def __init__(self, pools=None, name="organizer"):
        super().__init__(name, admin=True)
        if pools:
            load(pools, split="pool")

    def start_selecting(self, **fields):
        pools = [pool.pk for pool in self.get(ORGANIZE + "select/").context["form"].offered]
        return self.post(ORGANIZE + "select/", {"pools": pools, "size": 9999, "seed": 1, **fields})

    def select(self, **fields):
        response = self.start_selecting(**fields)
        assert response.status_code == 302, response.context["form"].errors
        work()
        return self

    def set_rules(self, **fields):
        rules = {"votes_wanted": 5, "hold_minutes": 30, "is_open": True, **fields}
        assert self.post(ORGANIZE + "annotators/", rules).status_code == 302
        return self

    def invitation(self):
        return re.search(
            r"/competitions/\S+/join/[\w-]+/", text(self.get(ORGANIZE + "annotators/"))
        )[0]

    def invite(self, *names):
        people = [Annotator(name) for name in names]
        for person in people:
            assert person.post(self.invitation()).url == ANNOTATE
        return people

    def table(self, name):
        content = text(self.get(f"{ORGANIZE}{name}.csv")).removeprefix("\ufeff")
        return list(csv.DictReader(io.StringIO(content)))

    def import_votes(self, rows, name="votes.json", **fields):
        return self.post(ORGANIZE + "votes/", {"file": file(rows, name), **fields}, headers=HTMX)

    def exclude(self, name, action="exclude"):
        self.post(f"{ORGANIZE}annotators/{project().voters.get(name=name).pk}/", {action: ""})

    def quality(self):
        return self.get(ORGANIZE + "quality/").context

    def preview(self, **fields):
        terms = {"dev_percent": 25, "overlap_percent": 0, "seed": 1, "licence": "cc-by-4.0"}
        return self.post(ORGANIZE + "release/", terms | fields)

    def release(self, **fields):
        preview = self.preview(**fields)
        assert "plan" in preview.context, preview.context["form"].errors
        done = self.preview(**fields, confirmed=preview.context["plan"].effects.digest)
        assert done.status_code == 302, done.context["form"].errors
        return preview.context["contents"]

    def export(self, **query):
        """The archive's files: splits as rows, and the others as text."""
        archive = zipfile.ZipFile(io.BytesIO(b"".join(self.get(ORGANIZE + "dataset.zip", query))))
        files = {name: archive.read(name).decode() for name in archive.namelist()}
        return {k: json.loads(v) if k.endswith(".json") else v for k, v in files.items()}


class Annotator(Person):
    page = ""

    def look(self):
        self.page = text(self.get(ANNOTATE))
        return shown_number(self.page)

    def send(self, form, page=None, **fields):
        """From the last page that they saw, or from another."""
        hidden = form_fields(page or self.page, form)
        self.page = text(self.post(ANNOTATE, hidden | fields, headers=HTMX))
        return shown_number(self.page)

    def vote(self, entailed="yes", page=None):
        return self.send("vote", page, label=entailed, fluent="yes")

    def vote_on_all(self, entailed="yes"):
        seen, number = [], self.look()
        while number is not None:
            seen.append(number)
            number = self.vote(entailed)
        return seen


def votes(counts, people=5, **fields):
    """For each item, the first so many of the simulated annotators call it a hallucination."""
    return [
        {"item": item, "annotator": f"simulated-{who}", "label": int(who < count), **fields}
        for item, count in counts.items()
        for who in range(people)
    ]
