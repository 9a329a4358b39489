"""The report of a Mu-SHROOM campaign with 14 languages and ten teams, beside an earlier release's.

The earlier release runs the campaign. Today's code then opens a copy of its data.
"""

import argparse
import shutil
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from benchmarks.report import Report, timed
from tests.harness.services import eventually
from tests.harness.site import Site, scored, upload
from tests.mu_shroom import TEAMS, labelled_files, run_of
from tests.releases.visiting import send_form, signed_in, start_site

SLUG = "mu"
PAGES = f"/competitions/{SLUG}/"
CLOSED = f"""slug = "{SLUG}"
[[phases]]
slug = "test"
opens = "2020-01-01 UTC"
closes = "2020-02-01 UTC"
"""


def run_campaign(site: Site, corpus: Path) -> None:
    """Import val and test, score ten teams on test and two baselines on both, and publish."""
    files = [*labelled_files(corpus, "val").values(), *labelled_files(corpus, "tst").values()]
    site.open_benchmark(SLUG, *files)
    account = site.json("user", "add", "chair", "--admin")
    start_site(site, ["scoring", "cpu"])
    for team in TEAMS:
        run = site.folder / "test.zip"
        run.write_bytes(run_of(team, corpus))
        client = site.participant(SLUG, team)
        scored(client, upload(client, SLUG, run, phase="test"), pause=0.5)
    chair, baselines = signed_in(site, account), f"{PAGES}baselines/"
    send_form(chair, baselines, detectors=["mark-all", "mark-none"])
    eventually(lambda: chair.get(baselines).text.count("badge done") >= 28, 600, pause=2)
    (site.folder / "closed.toml").write_text(CLOSED)
    site.json("apply", "closed.toml")
    publishing, fields = f"{PAGES}organize/results/test/", {"action": "publish"}
    eventually(lambda: "still being" not in chair.get(publishing).text, 120, pause=1)
    send_form(chair, publishing, **fields)


def compare(earlier: Site, today: Site, report: Report) -> None:
    def seconds(site: Site) -> float:
        return timed(lambda: site.json("report", "--competition", SLUG))[1]

    before, now = seconds(earlier), seconds(today)
    for name, site, taken in (("earlier release", earlier, before), ("today", today, now)):
        with zipfile.ZipFile(site.folder / f"{SLUG}-report.zip") as archive:
            report.figure(f"{name}, writing {len(archive.namelist())} files", taken, "s")
    report.at_most("ratio", now / before, 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="The folder of real datasets.")
    parser.add_argument("earlier", type=Path, help="The earlier release's shroom command.")
    arguments = parser.parse_args()
    report = Report("The report of a Mu-SHROOM campaign")
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        with closing(Site(Path(first), str(arguments.earlier.absolute()))) as earlier:
            run_campaign(earlier, arguments.corpus.resolve())
        shutil.copytree(first, second, dirs_exist_ok=True)
        today = Site(Path(second))
        today.run("migrate")
        compare(earlier, today, report)
    report.end()


if __name__ == "__main__":
    main()
