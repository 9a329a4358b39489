"""Every route, as every role. A new route fails here until `ROUTES` says who may use it."""

import io
import re
import zipfile
from itertools import product
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.http import HttpResponse
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from shroom_platform.annotation.assignments import next_assignment
from shroom_platform.baselines.results import upload_baseline
from shroom_platform.common.compression import NamedFile, pack, pack_json
from shroom_platform.datasets.images.archives import Source
from shroom_platform.datasets.images.store import plan_images, save_images
from shroom_platform.organizing.accounts import issue_reset_link
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_platform.organizing.imports.uploads import keep_file
from shroom_platform.reports.wheel import wheel_name
from shroom_platform.submissions.models import Score
from shroom_platform.submissions.uploads import IncomingUpload
from tests.examples import datapoints, encoded, variant, zipped
from tests.pictures import picture
from tests.platform.annotation.annotating import Organizer, project
from tests.platform.helpers import Person, configure, load, run_jobs, set_rules
from tests.platform.web.routes import BOARD, EVERYONE, ORGANIZERS, ROUTES, TEAM, Route

POOL = [
    {"id": n, "src": f"Source {n}", "hyp": f"SECRET-POOL {n}", "task": "MT", "photo": "pool.png"}
    for n in range(3)
]
IMAGES = {"test.png": "TEST-IMAGE", "pool.png": "SECRET-POOL-IMAGE", "spare.png": "SECRET-INPUT"}
HIDDEN_LABELS = re.compile(
    r"\d of 11 votes|\b0\.(1818|3636|5454|7272|9090)\d{4}|Not Hallucination \(\d"
)
"""Matches the hidden labels, whose eleven votes give shares that no other number has."""
BY_CHANCE = re.compile(r'\d\d:\d\d:\d\d\.\d+|"csrfmiddlewaretoken" value="\w+"')
"""Matches a time with a fraction of a second, and a form's random token."""


def patterns(resolver, prefix=""):
    for each in resolver.url_patterns:
        if not isinstance(each, URLResolver):
            name = each.name or prefix + str(each.pattern)
            yield prefix + str(each.pattern), f"api:{name}" if prefix.startswith("api/") else name
        elif each.app_name == "admin":
            yield prefix + str(each.pattern), "django-admin"
        else:
            yield from patterns(each, prefix + str(each.pattern))


ALL = {name: pattern for pattern, name in patterns(get_resolver())}


def test_every_route_is_classed():
    assert len(ALL) == len(list(patterns(get_resolver()))), "two routes have one name"
    assert ALL.keys() == ROUTES.keys()


def give_images(competition):
    task = competition.task.as_dict()
    task["fields"]["image"] = "photo"
    configure(task=task | {"optional": [*task["optional"], "photo"]})
    archive = zipped({name: picture(0, note=note) for name, note in IMAGES.items()})
    save_images(competition, plan_images(competition, [Source("a", io.BytesIO(archive))]), None)


@pytest.fixture(params=["public", "own", "blind"])
def world(request, cast, competition, organizer):
    give_images(competition)
    gold = datapoints(model="org/maker", remark="SECRET-FIELD", photo="test.png")
    for number, row in enumerate(gold):
        row["labels"] = [1] * (2 * number) + [0] * (11 - 2 * number)
    load({"test.model-aware.json": gold}, replace=True)
    load(
        {
            "spare.model-aware.json": datapoints(
                range(900, 906), hyp="SECRET-INPUT", photo="spare.png"
            )
        }
    )
    set_rules(results=request.param)
    configure(pages=[{"slug": "faq", "title": "FAQ", "text": "Ask"}])
    splits = ["val", "test", "spare"]
    configure(bundles=[{"slug": "v1", "splits": splits, "licence": "cc0-1.0", "public": True}])
    stranger = Person("stranger")
    configure("other", title="Other", organizers=["stranger"])

    sent = cast.owner.scored(variant(1), description="SECRET-NOTE")["id"]
    cast.rival.scored(variant(2))
    incoming = IncomingUpload(
        NamedFile("b.json", encoded(variant(3))), timezone.now(), system="Base"
    )
    baseline = upload_baseline(competition, organizer.user, incoming)
    run_jobs()
    for number, score in enumerate(Score.objects.order_by("pk"), start=1):
        score.metrics = dict.fromkeys(score.metrics, float(f"0.{number}{number}73"))
        score.save()
    chair = Organizer(name="chair", pools={"pool.model-aware.json": POOL}).select(size=2)
    [annotator] = chair.invite("annotator")
    chair.import_votes(
        [
            {"item": row["item"], "annotator": "SECRET-VOTER", "label": 1}
            for row in chair.table("items")
        ]
    )
    project().releases.create(
        choices={}, places=[["test", "model-aware"]], origins={}, packed_files=pack_json({})
    )
    file = NamedFile("val.model-aware.json", encoded(datapoints(None, [0, 1, 2, 4, 5])))
    owls = competition.teams.get(name="Owls")
    parts = {
        "slug": "task",
        "phase": "test",
        "split": "test",
        "track": "model-aware",
        "number": 2,
        "page": "faq",
        "name": wheel_name(),
        "bundle": "v1",
        "section": "pages",
        "extension": "csv",
        "invitation": owls.invitation,
        "secret": issue_reset_link(cast.rival.user, competition, organizer.user).split("/")[-2],
    }
    keys = {
        "submission": sent,
        "baseline": baseline.pk,
        "team": owls.pk,
        "member": owls.members.first().pk,
        "page": competition.pages.get().pk,
        "file": competition.attachments.create(name="kit", packed=pack(b"kit")).pk,
        "selection": project().selections.get().pk,
        "voter": project().voters.first().pk,
        "assignment": next_assignment(project().voters.get(user=annotator.user)).pk,
        "report": competition.reports.create(state="done", archive=b"").pk,
        "token": cast.owner.user.tokens.get().pk,
        "import": keep_file(organizer.user, file, ImportChoices("task")).pk,
        "run": competition.tracks.first()
        .runs.create(state="cancelled", detectors=["chrf"], choices={})
        .pk,
    }
    people = vars(cast) | {"organizer": organizer, "stranger": stranger, "annotator": annotator}
    return SimpleNamespace(results=request.param, people=people, parts=parts, keys=keys)


def address(name, route: Route, world):
    values = world.parts | dict.fromkeys(("pk", "id"), world.keys.get(route.key))
    if name == "join_annotators":
        values["invitation"] = project().invitation
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda part: str(values[part[1]]), ALL[name])


def whole_text(response):
    """Return a response's content and headers, less the parts in which any digits may occur."""
    content = b"".join(response)
    if zipfile.is_zipfile(io.BytesIO(content)):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    return BY_CHANCE.sub("", content.decode(errors="replace") + str(response.headers))


def test_a_time_is_never_taken_for_a_secret_number():
    page = HttpResponse('<html data-now="2030-01-01T09:15:40.117300+00:00"> 09:15:00.2273Z 0.3373')
    assert re.findall(r"0\.\d{4}", whole_text(page)) == ["0.3373"]


def is_let_in(response):
    if response.status_code == 403 and b'"closed"' in response.content:
        return True  # and refused by the phase's rules
    if response.status_code == 302:
        return not response["Location"].startswith(("/accounts/login/?", "/django-admin/login/"))
    return response.status_code not in (401, 403, 404, 405)


def requests_to_try(route, allowed, world):
    """Return pairs of a role and a method. All are tried in a blind phase.

    Other phases differ only in the scores that those who aren't organizers see.
    """
    if world.results == "blind":
        return product(world.people, ("get", "post"))
    roles = world.people.keys() if route.roles is BOARD else allowed
    return [(role, route.method) for role in sorted(roles - ORGANIZERS)]


@pytest.mark.slow
def test_each_role_gets_its_routes_and_no_secret_that_is_not_its_own(world):
    def scores_for(own):
        return {"public": EVERYONE, "own": ORGANIZERS | own, "blind": ORGANIZERS}[world.results]

    secrets = {
        HIDDEN_LABELS: ORGANIZERS,
        re.compile(r"0\.1173"): scores_for(TEAM),
        re.compile(r"0\.2273"): scores_for({"rival"}),
        re.compile(r"0\.3373"): scores_for(set()),
        re.compile("SECRET-NOTE"): ORGANIZERS | TEAM,
        re.compile(r"0\.100001"): ORGANIZERS | TEAM,  # one of the team's predictions
        re.compile(r"0\.100003"): ORGANIZERS,  # and one of the baseline's
        re.compile("SECRET-POOL"): ORGANIZERS | {"annotator"},
        re.compile("SECRET-POOL-IMAGE"): {"annotator"},
        re.compile("TEST-IMAGE"): EVERYONE,  # the organizer has made a bundle of it public
        re.compile("SECRET-VOTER"): ORGANIZERS,
        re.compile("SECRET-FIELD|SECRET-INPUT"): set(),
    }
    seen = {secret: set() for secret in secrets}
    for name, route in ROUTES.items():
        allowed = scores_for(set()) if route.roles is BOARD else route.roles
        url = address(name, route, world)
        for role, method in requests_to_try(route, allowed, world):
            person = world.people[role]
            cookies = person.cookies.output(header="").replace("\r\n", ";")
            with transaction.atomic():
                response = person.generic(method.upper(), url)
                content = whole_text(response)
                transaction.set_rollback(True)
            person.cookies.load(cookies)
            assert response.status_code < 500, (url, role)
            if method == route.method or role not in allowed:
                assert is_let_in(response) == (role in allowed), (name, role, method, response)
            for secret, entitled in secrets.items():
                if found := secret.search(content):
                    assert role in entitled, (name, role, found[0])
                    seen[secret].add(role)
    untried = set() if world.results == "blind" else ORGANIZERS
    expected = {secret: entitled - untried for secret, entitled in secrets.items()}
    assert seen == expected, "a secret that nobody finds proves nothing"
