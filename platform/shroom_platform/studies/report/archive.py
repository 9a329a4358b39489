"""Putting the report's files together."""

import base64
import io
import zipfile
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.common.packing import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.studies.report import latex
from shroom_platform.studies.report.contents import METHOD, sections_of

_STYLESHEETS = ("site/site.css", "studies/studies.css")


def archive_name(competition: Competition) -> str:
    return f"{competition.slug}-report.zip"


def write_report_for(competition: Competition, by: User | None) -> NamedFile:
    """Write the report at once, and log who did, since it shows hidden scores."""
    archive = write_report(competition)
    record(competition, by, "download", "Wrote the report.")
    return archive


def write_report(competition: Competition) -> NamedFile:
    """Return the report as a zip of HTML, LaTeX, PDF figures and CSV data."""
    from shroom_platform.studies.report.figures import render  # matplotlib is slow to import

    sections, date = sections_of(competition), f"{timezone.now():%d %B %Y, %H:%M} UTC"
    sources = {"report.tex": latex.document(competition.title, date, sections)}
    files: dict[str, bytes] = {}
    images: dict[str, str] = {}
    for exhibit in (e for section in sections for part in section.parts for e in part.exhibits):
        sources |= latex.tables(exhibit)
        files[f"data/{exhibit.name}.csv"] = exhibit.as_data().as_csv_file()
        if exhibit.chart:
            files[f"figures/{exhibit.name}.pdf"], svg = render(exhibit.chart)
            images[exhibit.name] = base64.b64encode(svg).decode()
    sources["characters.tex"] = latex.characters(list(sources.values()))
    context = {
        "competition": competition,
        "date": date,
        "method": METHOD,
        "sections": sections,
        "images": images,
        "style": "".join(Path(str(finders.find(name))).read_text("utf-8") for name in _STYLESHEETS),
    }
    sources["report.html"] = render_to_string("studies/standalone.html", context)
    files |= {path: text.encode() for path, text in sources.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in sorted(files.items()):
            archive.writestr(path, content)
    return NamedFile(archive_name(competition), buffer.getvalue())
