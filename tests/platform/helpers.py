"""Shortcuts for setting up a competition, and for using the site as a person would."""

import html
import json
import tomllib

import tomli_w
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Q
from django.test import Client

from shroom_platform.accounts.users import add_user, issue_token
from shroom_platform.boards import tasks
from shroom_platform.boards.models import Rescoring
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.organizing.competition_file import apply_file, export_file
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.imports.reader import read_import
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_platform.submissions.models import Score
from tests.examples import encoded

OTHER_IDS = [100, 101, 102, 103, 104, 105]
NO_LIMITS = dict.fromkeys(("closes", "daily_quota", "total_quota", "decimals"), False)
PAGES = "/competitions/task/"
API = "/api/v1/competitions/task/"


def plan(files, slug="task", task=None, **choices):
    """Plan the import of files, given as their contents by name."""
    named = [NamedFile(name, encoded(content)) for name, content in files.items()]
    return read_import(named, ImportChoices(slug, **choices), task=task)


def load_with_defaults(files, slug="task", **choices):
    """Import files, given as their contents by name, and return the competition."""
    return plan_import(plan(files, slug, **choices)).apply(yes=True)


def load(files, slug="task", **choices):
    """Import files into a launched competition. New phases show exact scores on the whole split."""
    known = list(Phase.objects.values_list("pk", flat=True))
    is_new = not Competition.objects.filter(slug=slug).exists()
    importing = plan(files, slug, **choices)
    for split in importing.splits:
        split.public_share = split.public_share or (1 if split.needs_phase else None)
    competition = plan_import(importing).apply(yes=True)
    competition.phases.exclude(pk__in=known).update(daily_quota=None, decimals=None)
    if is_new:
        competition.is_launched = True
        competition.save()
    return competition


def apply_settings(slug="task", **settings):
    """Apply a competition file that says just this."""
    content = tomli_w.dumps({"slug": slug, **settings}).encode()
    return apply_file(NamedFile("task.toml", content), None)


def configure(slug="task", **settings):
    """Apply a competition file. Its phases stay as they are, unless `phases` is given.

    A given phase has no limits but those that it names, and a new one shows the whole split.
    """
    found = Competition.objects.filter(slug=slug).first()
    stored = tomllib.loads(export_file(found)).get("phases", []) if found else []
    if "phases" not in settings:
        return apply_settings(slug, **settings, phases=stored)
    slugs = [phase["slug"] for phase in stored]
    phases = [
        NO_LIMITS | ({} if phase.get("slug") in slugs else _open_rules(phase)) | phase
        for phase in settings.pop("phases")
    ]
    return apply_settings(slug, **settings, phases=phases)


def _open_rules(phase):
    return {"results": phase.get("results", "public"), "public_share": 1}


def set_rules(**rules):
    """Make `test` the only open phase, with these rules. It opened long ago."""
    return configure(phases=[{"slug": "test", "opens": "2020-01-01 UTC", **rules}])


def run_jobs():
    """Score new entries on each part, as a worker would. The end-to-end tests use a real one."""
    for pk in Score.objects.filter(state="waiting").values_list("pk", flat=True):
        tasks.lifecycle.run(Score, pk, tasks.compute_score)
    is_new = Q(score__other_parts__isnull=True, score__signature__contains="|part:")
    for pk in Rescoring.objects.filter(is_new, state="waiting").values_list("pk", flat=True):
        tasks.lifecycle.run(Rescoring, pk, tasks.recompute_score)


def file(content, name):
    return SimpleUploadedFile(name, encoded(content))


def text(response):
    return b"".join(response).decode(errors="replace")


class Person(Client):
    """A client that is signed in to the pages and carries an API token. With no name, a visitor."""

    def __init__(self, name=None, admin=False):
        if name is None:
            self.user = None
            super().__init__()
            return
        self.user = add_user(name, admin=admin)
        super().__init__(headers={"Authorization": f"Bearer {issue_token(self.user, 'test')}"})
        self.force_login(self.user)

    def json(self, url):
        response = self.get(url)
        assert response.status_code == 200
        return json.loads(text(response))

    def act(self, url, action, **fields):
        """Press a form's button, and confirm. Returns the text of the page that follows."""
        return html.unescape(text(self.confirm(url, {"action": action, **fields}, follow=True)))

    def confirm(self, url, fields=None, **options):
        """Post a form, and then confirm its plan if the answer asks for that."""
        fields = fields or {}
        asked = self.post(url, fields, **options)
        if not asked.context or "plan" not in asked.context:
            return asked
        for sent in fields.values():
            if isinstance(sent, SimpleUploadedFile):
                sent.seek(0)
        digest = asked.context["plan"].effects.digest
        return self.post(url, fields | {"confirmed": digest}, **options)

    def upload(self, content, name="run.json", slug="task", **fields):
        url = f"/api/v1/competitions/{slug}/submissions"
        return self.post(url, {"file": file(content, name), **fields})

    def scored(self, *arguments, **fields):
        """Upload predictions, score them, and return the submission as the API shows it."""
        accepted = self.upload(*arguments, **fields)
        assert accepted.status_code == 201, accepted.json()
        run_jobs()
        return self.json(f"/api/v1/submissions/{accepted.json()['id']}")

    def board(self, phase="test", track="model-aware"):
        return self.json(f"{API}leaderboards/{phase}/{track}")["rows"]
