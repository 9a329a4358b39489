"""Putting the report's files together."""

import base64
from dataclasses import dataclass
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.common.compression import NamedFile, zipped
from shroom_platform.competitions.models import Competition
from shroom_platform.reports.paper import latex
from shroom_platform.reports.paper.contents import METHOD, contents_of
from shroom_platform.reports.paper.scope import ReportChoices, privacy_warning, scope_of
from shroom_scoring.datasets.files import Tracker, untracked

_STYLESHEETS = ("site/site.css", "reports/reports.css")
_EVERYTHING = ReportChoices()


def archive_name(competition: Competition) -> str:
    return f"{competition.slug}-report.zip"


@dataclass(frozen=True)
class WrittenReport(NamedFile):
    hidden: list[str]
    """What it reveals that isn't public."""


def write_report_for(
    competition: Competition,
    by: User | None,
    choices: ReportChoices = _EVERYTHING,
    tracker: Tracker = untracked,
) -> WrittenReport:
    """Write the report at once, and log who did, since it may show hidden scores."""
    archive = write_report(competition, choices, tracker)
    record(competition, by, "download", "Wrote the report.")
    return archive


def write_report(
    competition: Competition, choices: ReportChoices = _EVERYTHING, tracker: Tracker = untracked
) -> WrittenReport:
    """Return the report as a zip of HTML, LaTeX, PDF figures and CSV data."""
    from shroom_platform.reports.paper.figures import render  # matplotlib is slow to import

    scope, date = scope_of(competition, choices), f"{timezone.now():%d %B %Y, %H:%M} UTC"
    contents = contents_of(scope, choices.decimals, tracker)
    sources = {"report.tex": latex.document(competition.title, date, contents)}
    sources |= {f"paper/{exhibit.name}.tex": latex.floats(exhibit) for exhibit in contents.main}
    files: dict[str, bytes] = {}
    images: dict[str, str] = {}
    exhibits = contents.exhibits
    for exhibit in tracker(exhibits, len(exhibits), "Writing the tables and figures"):
        sources |= latex.tables(exhibit)
        files[f"data/{exhibit.name}.csv"] = exhibit.as_file("csv")
        if exhibit.chart:
            files[f"figures/{exhibit.name}.pdf"], svg = render(exhibit.chart)
            images[exhibit.name] = base64.b64encode(svg).decode()
    context = {
        "competition": competition,
        "date": date,
        "method": METHOD,
        "contents": contents,
        "warning": privacy_warning(scope.hidden),
        "images": images,
        "style": "".join(Path(str(finders.find(name))).read_text("utf-8") for name in _STYLESHEETS),
    }
    sources["report.html"] = render_to_string("reports/standalone.html", context)
    files |= {path: text.encode() for path, text in sources.items()}
    content = b"".join(zipped(sorted(files.items())))
    return WrittenReport(archive_name(competition), content, scope.hidden)
