"""Filling a new site with a little of everything that organizers and participants store."""

import csv
import io
import json
import re

from shroom_fixtures import DEMOS
from shroom_fixtures.demo import SYSTEMS
from tests.harness.services import eventually
from tests.harness.site import scored
from tests.releases import samples
from tests.releases.answers import ANONYMOUS
from tests.releases.visiting import send_form, signed_in, start_site

KINDS = dict(zip(("binary", "words", "spans"), DEMOS, strict=False))
TEAMS = dict(zip(("participant", "rival", "latecomer"), SYSTEMS, strict=False))
"""Each account's team and simulated system."""
CORRECTED_SPLIT = "val.model-aware.json"
REPORT = "/competitions/columns/organize/reports/1"
POOLS = {
    "pool": {"label": None, "fluent": "yes"},
    "votes": {"criterion-unfaithful": None, "criterion-fluency": "no"},
}
"""The competitions that are being annotated, with their forms' answers. None stands for any."""

WORDS_FILE = """
slug = "words"

[[phases]]
slug = "val"

[[phases]]
slug = "test"
opens = "2020-01-01 UTC"
results = "blind"
"""


class Scenario:
    """A competition for each of KINDS, each of the samples, and each of POOLS."""

    def __init__(self, site, inputs):
        self.site, self.inputs = site, inputs
        self.imported = {}
        """The text of each file that a split now consists of, by competition and file name."""
        self.accounts = {"admin": site.json("user", "add", "admin", "--admin")}
        for name in ("organizer", "annotator", *TEAMS):
            self.accounts[name] = site.json("user", "add", name, "--email", f"{name}@example.org")
        self._load_data()
        start_site(site, ["scoring", "cpu"])
        site.start("sweeper")
        self.clients = {name: signed_in(site, each) for name, each in self.accounts.items()}
        self.admin = self.clients["admin"]
        self.uploads = {}
        """Submission ids by competition, account and split."""

    def play(self):
        """Do all the steps, and return what the tests need to use the site again."""
        self._upload_demos()
        self._upload_samples()
        self._run_baselines()
        self._amend()
        self._publish()
        correction = self._correct()
        self._annotate()
        self._write_report()
        self._backdate_phases()
        slugs = (*KINDS, *samples.SPLITS)
        repeatable = {slug: self.uploads[slug, "rival", "val"] for slug in slugs}
        return {"accounts": self.accounts, "repeatable": repeatable, "correction": correction}

    def _import(self, slug, files, *options):
        for name, content in files.items():
            (self.site.folder / name).write_bytes(content)
            self.imported.setdefault(slug, {})[name] = content.decode()
        self.site.json("import", *files, "--competition", slug, *options)

    def _load_data(self):
        self.site.json("apply", self.inputs / "competition.toml", "--yes")
        for slug, demo in KINDS.items():
            self._import(slug, demo.splits())
        (self.site.folder / "words.toml").write_text(WORDS_FILE)
        self.site.json("apply", "words.toml", "--yes")
        (self.site.folder / "images.zip").write_bytes(samples.images())
        for slug in samples.SPLITS:
            self.site.json("apply", self.inputs / f"{slug}.toml", "--yes")
            options = ("--images", "images.zip") if slug == "images" else ()
            self._import(slug, samples.splits(slug), *options)

    def _upload_demos(self):
        for slug, demo in KINDS.items():
            for name, system in TEAMS.items():
                client = self.clients[name]
                send_form(client, f"/competitions/{slug}/team/", name=system.team, accepts="on")
                fields = {"system": system.name, "description": "It adds noise to the gold."}
                if slug == "binary":
                    fields["answers"] = json.dumps({"data": "None."})
                for file, content in demo.uploads(system).items():
                    split = file.removesuffix(".zip")
                    if (slug, split) == ("spans", "test"):  # this phase stays a draft
                        continue
                    self._upload(slug, name, split, (file, content), fields)

    def _upload_samples(self):
        for slug, splits in samples.SPLITS.items():
            for name, system in TEAMS.items():
                send_form(self.clients[name], f"/competitions/{slug}/team/", name=system.team)
                for split in splits:
                    self._upload(slug, name, split, samples.predictions(slug, split, name), {})

    def _upload(self, slug, name, split, file, fields):
        route = f"/api/v1/competitions/{slug}/submissions"
        accepted = self.clients[name].post(route, files={"file": file}, data=fields)
        with self.site.api(self.accounts[name]["token"]) as api:
            self.uploads[slug, name, split] = scored(api, accepted)["id"]

    def _run_baselines(self):
        send_form(self.clients["organizer"], "/competitions/binary/baselines/", detectors="chrf")
        self._wait_for_jobs("/competitions/binary/baselines/", 2)
        send_form(self.admin, "/competitions/criteria/baselines/", detectors="chrf")
        self._wait_for_jobs("/competitions/criteria/baselines/", 1)
        self._wait_for_scores()

    def _wait_for_jobs(self, page, count):
        eventually(lambda: self.admin.get(page).text.count("badge done") == count, 120, pause=0.5)

    def _write_report(self):
        send_form(self.admin, "/competitions/columns/organize/analysis/")
        eventually(lambda: self.admin.get(REPORT).is_success, 300, pause=0.5)

    def _amend(self):
        withdrawn = self.uploads["binary", "latecomer", "test"]
        send_form(self.clients["latecomer"], f"/submissions/{withdrawn}/", action="withdraw")
        voided = self.uploads["spans", "latecomer", "val"]
        send_form(self.admin, f"/submissions/{voided}/", action="void", reason="It was a mistake.")
        teams = self.admin.get("/competitions/binary/organize/teams/").text
        team = re.search(r"/competitions/binary/organize/teams/\d+/", teams)[0]
        send_form(self.admin, team, action="extend", phase="evaluation", closes="2200-01-05 AoE")

    def _publish(self):
        (self.site.folder / "words.toml").write_text(WORDS_FILE + 'closes = "2020-02-01 UTC"')
        self.site.json("apply", "words.toml", "--yes")
        page = "/competitions/words/organize/results/test/"
        send_form(self.admin, page, action="publish", release_gold="on", follow="on")

    def _correct(self):
        """Change some gold. Return the file as it was, and a submission as it scored on that."""
        route = f"/api/v1/submissions/{self.uploads['binary', 'participant', 'val']}"
        before = self.admin.get(route).json()
        original = KINDS["binary"].splits()[CORRECTED_SPLIT]
        rows = json.loads(original)
        for row in rows[:6]:
            row["labels"] = ["Hallucination"] * len(row["labels"])
        self._import("binary", {CORRECTED_SPLIT: json.dumps(rows).encode()})
        self._wait_for_scores()
        assert self.admin.get(route).json()["entries"] != before["entries"]
        return {"name": CORRECTED_SPLIT, "original": original.decode(), "submission": before}

    def _annotate(self):
        rows = json.loads(KINDS["binary"].splits()["test.model-aware.json"])
        pool = [{key: value for key, value in row.items() if key != "labels"} for row in rows]
        self._import("pool", {"pool.model-aware.json": json.dumps(pool).encode()})
        options = ("--task", self.inputs / "task.toml", "--split", "pool")
        self._import("votes", {"pool.json": json.dumps(samples.pool()).encode()}, *options)
        for slug in POOLS:
            del self.imported[slug]
            self._annotate_pool(slug)

    def _annotate_pool(self, slug):
        """Release a first selection with imported votes, then leave a second one half judged."""
        base = _annotation(slug)
        rules = {"votes_wanted": 3, "hold_minutes": 45, "is_open": "on", "guidelines": "Read both."}
        send_form(self.admin, f"{base}/annotators/", **rules)
        self._select(base, 16, selections=1)
        self._import_votes(base)
        self._release_dataset(base)
        send_form(self.admin, f"{base}/annotators/", **rules)  # releasing closed it
        self._select(base, 5, selections=2)
        self._vote_on_pages(slug)

    def _select(self, base, size, selections):
        page = f"{base}/select/"
        pool = re.search(r'name="pools" value="(\d+)"', self.admin.get(page).text)[1]
        choices = {"drop_by": "tng", "balances": "on", "keeps_published": "on"}
        send_form(self.admin, page, pools=pool, size=size, seed=1, **choices)
        self._wait_for_jobs(page, selections)

    def _import_votes(self, base):
        table = self.admin.get(f"{base}/items.csv").content.decode("utf-8-sig")
        votes = [
            {"item": item["item"], "annotator": f"Simulated {voter}"}
            | dict.fromkeys(("label", "unfaithful"), int(n % 4 > voter))
            | {"fluency": int(n % 3 > voter)}
            for n, item in enumerate(csv.DictReader(io.StringIO(table)))
            for voter in range(3)
        ]
        files = {"file": ("votes.json", json.dumps(votes))}
        self.admin.post(f"{base}/votes/", files=files).raise_for_status()

    def _release_dataset(self, base):
        terms = {"dev_percent": 50, "overlap_percent": 0, "seed": 1, "licence": "cc0-1.0"}
        preview = self.admin.post(f"{base}/release/", data=terms).text
        digest = re.search(r'name="confirmed" value="(\w+)"', preview)[1]
        send_form(self.admin, f"{base}/release/", confirmed=digest, **terms)

    def _vote_on_pages(self, slug):
        annotator, page = self.clients["annotator"], f"/competitions/{slug}/annotate/"
        invitations = self.admin.get(f"{_annotation(slug)}/annotators/").text
        send_form(annotator, re.search(rf"{page}join/[\w-]+/", invitations)[0])
        for answer in ("yes", "no", "skip"):
            shown = annotator.get(page).text
            hidden = {
                name: re.search(rf'name="{name}" value="(\d+)"', shown)[1]
                for name in ("assignment", "revision")
            }
            if answer == "skip":
                reason = re.search(r'name="reason" value="([\w-]+)"', shown)[1]
                send_form(annotator, page, action="skip", reason=reason, note="Unsure.", **hidden)
            else:
                answers = {name: fixed or answer for name, fixed in POOLS[slug].items()}
                send_form(annotator, page, action="vote", **answers, **hidden)
        annotator.get(page)  # leaves an item assigned and unanswered

    def _backdate_phases(self):
        """Move the openings that the site set to now into the past, so that no clock matters."""
        for slug in ("words", "spans", *POOLS):
            text = self.admin.get(f"/competitions/{slug}/organize/competition.toml").text
            text = re.sub(r'(?m)^opens = "(?!2020).*', 'opens = "2020-06-01 UTC"', text)
            (self.site.folder / "backdated.toml").write_text(text, encoding="utf-8")
            self.site.json("apply", "backdated.toml", "--yes")

    def _submissions(self):
        """Return all submissions, including the baselines', as the admin sees them."""
        found = []
        while (response := self.admin.get(f"/api/v1/submissions/{len(found) + 1}")).is_success:
            found.append(response.json())
        return found

    def _wait_for_scores(self):
        eventually(lambda: all(each["status"] == "scored" for each in self._submissions()), 120, 1)

    def paths(self):
        """Return what to ask as each viewer: the whole API, the exports, and the main pages."""
        api = ["/api/v1/me", "/api/v1/competitions"]
        pages = ["/competitions/binary/pages/faq/", "/competitions/binary/files/1"]
        pages += [f"/competitions/{slug}/data/v1.zip" for slug in ("criteria", "images")]
        api.append("/api/v1/competitions/images/data/val/en/images")
        exports = ["/competitions/binary/baselines/", "/baselines/1/", "/baselines/1/file"]
        exports += ["/baselines/3/", "/baselines/3/file", REPORT]
        for base in map(_annotation, POOLS):
            exports += [f"{base}/{name}" for name in ("items.csv", "votes.csv", "ids.csv")]
            exports += [f"{base}/{page}" for page in ("", "select/", "quality/", "release/")]
            exports.append(f"{base}/dataset.zip?gold=true")
        for slug in (*KINDS, *samples.SPLITS, *POOLS):
            base = f"/competitions/{slug}"
            details = self.admin.get(f"/api/v1{base}").json()
            api.append(f"/api/v1{base}")
            api += [f"/api/v1{base}/data/{s['split']}/{s['track']}" for s in details["splits"]]
            boards = [f"{base}/leaderboards/{b['phase']}/{b['track']}" for b in details["boards"]]
            api += [f"/api/v1{board}" for board in boards]
            pages += [f"{base}/", f"{boards[0]}/"]
            exports += [f"{boards[0]}.csv", f"{base}/organize/", f"{base}/organize/log/"]
            exports += [f"{base}/organize/{name}" for name in ("competition.toml", "contacts.csv")]
        api.append("/api/v1/competitions/binary/leaderboards/practice/model-aware?metric=spearman")
        api += [f"/api/v1/submissions/{each['id']}" for each in self._submissions()]
        exports += [f"/submissions/{self.uploads[slug, 'rival', 'val']}/file" for slug in KINDS]
        return {ANONYMOUS: api + pages, "participant": api + pages, "admin": api + exports}


def _annotation(slug):
    return f"/competitions/{slug}/organize/annotation"
