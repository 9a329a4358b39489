"""The steps of each guide that happen in a browser, and what following the guide must lead to.

The tests and the script that takes the pictures both go through these.
"""

import copy
import re
import shutil
import tomllib
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import expect

from shroom_scoring import Client
from tests.documents import DOCS, ROOT
from tests.end_to_end.browsing import confirm, fill, follow, go, press, sign_in
from tests.end_to_end.reader import Reader
from tests.harness.quick import QuickSite, quick_site_on
from tests.harness.services import eventually, free_port

ADDRESS = "http://127.0.0.1:8000"
_SET_UP_DEMO = """
from shroom_platform import demo
demo.DEMOS = demo.DEMOS[:{}]
print(*demo.set_up_demo())
"""


@dataclass
class Demo:
    """The demo's site, which `make run` serves."""

    site: QuickSite
    logins: str

    def printed(self, label):
        return re.search(rf"{label}\s+(\S+)", self.logins)[1]

    def sign_in(self, page, name):
        page.context.clear_cookies()
        sign_in(page, self.site, name, self.printed(name))

    def laptop(self, name):
        """Return a place to type commands in, which knows nothing of the site."""
        laptop = copy.copy(self.site)
        laptop.folder = self.site.folder / name
        laptop.folder.mkdir()
        own = {"SHROOM_DATA_DIR": laptop.folder / "no-site", "XDG_CONFIG_HOME": laptop.folder}
        laptop.env = self.site.env | {name: str(path) for name, path in own.items()}
        return laptop


@contextmanager
def served_demo(folder, competitions):
    """Serve the demo's first few competitions. The guides use one, and each takes seconds."""
    with quick_site_on("sqlite", folder) as site:
        set_up = site.run("shell", "--command", _SET_UP_DEMO.format(competitions))
        assert set_up.returncode == 0, set_up.stderr
        site.open(queues=("scoring", "cpu"))
        del site.env["SHROOM_URL"]
        yield Demo(site, set_up.stdout)


def make_token(page, name):
    follow(page, name)
    fill(page, name="Laptop")
    press(page, "Make a token")
    return page.locator("#token").inner_text()


def reload_until(page, selector):
    eventually(lambda: page.locator(selector).count() or not page.reload(), 120, pause=0.3)


def take_part(demo, page, on_picture):
    home = f"{demo.site.url}/competitions/demo/"
    reader = Reader("take-part", demo.laptop("participant"), on_picture, {ADDRESS: demo.site.url})
    with reader.picture("team"):
        demo.sign_in(page, "demo-participant")
        page.goto(home)
        follow(page, "Team")
        expect(page.get_by_role("heading", name="Invite a teammate")).to_be_visible()
    with reader.picture("token"):
        token = reader.words["YOUR_TOKEN"] = make_token(page, "demo-participant")
    client = Client(demo.site.url, token)
    with reader.picture("data"):
        page.goto(home + "data/val/model-aware/")
    with reader.picture("submission"):
        [sent] = client.submissions("demo")
        assert [entry["counts"] for entry in sent["entries"]] == [True, True]
        reader.words["NUMBER"] = str(sent["id"])
        page.goto(f"{demo.site.url}/submissions/{sent['id']}/")
    with reader.picture("leaderboard"):
        page.goto(home + "leaderboards/test/model-aware/")
        expect(page.locator("tbody tr", has_text="Demo team")).to_contain_text("Word overlap")
    with reader.picture("analysis"):
        page.goto(f"{demo.site.url}/submissions/{client.submissions('demo')[0]['id']}/")
        go(page, "Slices, curves and errors")
        expect(page.get_by_role("heading", name="Confusion matrix")).to_be_visible()
    reader.finish()
    assert client.submissions("demo")[0]["system"] == "chrF"


def run_a_task(demo, page, on_picture):
    home = f"{demo.site.url}/competitions/my-task/"
    laptop = demo.laptop("organizer")
    (laptop.folder / "docs").symlink_to(DOCS)
    words = {ADDRESS: demo.site.url, "PARTICIPANTS_TOKEN": demo.printed("Participant's token:")}
    reader = Reader("run-a-task", laptop, on_picture, words)
    demo.sign_in(page, "demo-admin")
    token = reader.words["YOUR_TOKEN"] = make_token(page, "demo-admin")
    with reader.picture("columns"):
        follow(page, "Import")
        page.set_input_files("[type=file]", sorted(laptop.folder.glob("*.csv")))
        page.get_by_label("Competition").fill("my-task")
        press(page, "Preview")
    with reader.picture("import"):
        press(page, "Preview")
    with page.expect_download() as download:
        press(page, "Download the task file")
    chosen = tomllib.loads(download.value.path().read_text())
    press(page, "Save")
    with reader.picture("baselines"):
        assert tomllib.loads((laptop.folder / "task.toml").read_text()) == chosen
        page.goto(home)
        go(page, "Organize", "Baselines")
    press(page, "Run on every board")
    with reader.picture("teams"):
        demo.sign_in(page, "demo-participant")
        page.goto(home + "team/")
        fill(page, name="Demo team")
        page.get_by_label("I accept").check()
        press(page, "Make the team")
        demo.sign_in(page, "demo-admin")
        page.goto(home)
        go(page, "Organize", "Teams")
    with reader.picture("confirming"):
        go(page, "Phases")
        press(page, "Open evaluation")
    confirm(page)
    with reader.picture("dashboard"):
        go(page, "Dashboard")
        expect(page.get_by_text("Highest:")).to_have_text("Highest: 1 submission")
    with reader.picture("publishing"):
        go(page, "Phases")
        press(page, "Close evaluation")
        confirm(page)
        go(page, "Results", "Publish evaluation")
        reload_until(page, "button:text-is('Publish the results')")
    with reader.picture("report"):
        page.goto((laptop.folder / "report/report.html").as_uri())
    with reader.picture("results"):
        page.goto(home + "organize/results/")
    reader.finish()

    board = Client(demo.site.url, token).leaderboard("my-task", "evaluation", "main")
    [row] = [row for row in board["rows"] if row["rank"]]
    assert (row["team"], bool(board["published_at"])) == ("Demo team", True)
    table = (laptop.folder / "report/paper/overall.tex").read_text()
    assert f"{row['metrics']['macro_f1']:.4f}" in table
    taken_in = re.findall(r"\\input\{(.+)\}", (DOCS / "run-a-task.md").read_text())
    assert {(laptop.folder / f"report/{name}.tex").exists() for name in taken_in} == {True}


def run_a_site(folder, page, on_picture):
    with quick_site_on("sqlite", folder) as site:
        (folder / "site.log").touch()
        port = str(free_port())
        site.url = f"http://127.0.0.1:{port}"
        words = {"8000": port, "/srv/shroom": site.env.pop("SHROOM_DATA_DIR")}
        reader = Reader("run-a-site", site, on_picture, words)
        with reader.picture("status"):
            page.context.clear_cookies()
            sign_in(page, site, "admin", re.search(r"Password: (\S+)", reader.said[0])[1])
            follow(page, "Status")
        reader.finish()
        restored = site.run("export", "--competition", "my-task", SHROOM_DATA_DIR="restored")
        assert '"chair"' in restored.stdout


def develop(demo, page, on_picture):
    """The guide changes the source, so its commands run in a copy of what they need."""
    checkout = demo.laptop("developer")
    for folder in ("scoring", "docs/example"):
        shutil.copytree(ROOT / folder, checkout.folder / folder)
    checkout.env["PYTHONPATH"] = str(checkout.folder / "scoring")
    checkout.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    reader = Reader("develop", checkout, on_picture, forks=False)
    with reader.picture("home"):
        page.context.clear_cookies()
        page.goto(demo.site.url)
    reader.finish()
    assert re.search(r"(?i)specificity\W+0\.\d+", reader.said[-1])
