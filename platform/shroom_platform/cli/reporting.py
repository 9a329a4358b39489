"""The command that writes the report."""

from pathlib import Path
from typing import Annotated

from typer import Option

from shroom_platform.cli.options import Competition
from shroom_platform.cli.output import (
    AsJson,
    print_json,
    refusals_reported,
)
from shroom_scoring.problems import refusal


def report(
    competition: Competition,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="The zip to write. By default, SLUG-report.zip.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the overview paper's tables and figures, with an HTML report, as one zip."""
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json):
        open_database()
        from shroom_platform.competitions.finding import competition_named
        from shroom_platform.studies.report.archive import write_report_for

        archive = write_report_for(competition_named(competition, code="no-competition"), None)
        path = output or Path(archive.name)
        try:
            path.write_bytes(archive.content)
        except OSError as error:
            raise refusal("output", f"Can't write {path}: {error.strerror}.") from None
    if as_json:
        print_json({"output": str(path)})
    else:
        print(f"Wrote {path}. It shows hidden scores too, so keep it private until you publish.")
