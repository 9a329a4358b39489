"""Commands that write what is left of a campaign: its data and its static site."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from shroom_platform.cli.output import refusals_reported
from shroom_scoring.cli.options import Competition
from shroom_scoring.cli.output import AsJson, print_json, writing


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    with writing(path), path.open("wb") as file:
        file.writelines(pieces)


def bundle(
    competition: Competition,
    name: Annotated[
        str, Option(metavar="SLUG", help="Which of its bundles. By default, the newest.")
    ] = "",
    output: Annotated[
        Path | None, Option(metavar="FILE", help="The zip to write. By default, under its name.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a data release: the labelled data, with its card, licence and metadata, as one zip."""
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json):
        open_database()
        from shroom_platform.competitions.slugs import competition_named
        from shroom_platform.reports.bundles.archive import bundle_named, write_bundle
        from shroom_platform.reports.bundles.contents import omissions

        found = bundle_named(competition_named(competition), name)
        path = output or Path(f"{found.name}.zip")
        _write(path, write_bundle(found))
    if as_json:
        print_json({"output": str(path), "omissions": omissions(found)})
    else:
        print(f"Wrote {path}.", *omissions(found), sep="\n")


def archive(
    competition: Competition,
    output: Annotated[Path, Option(metavar="FOLDER", help="A new or empty folder.")],
    as_json: AsJson = False,
) -> None:
    """Write all that is public of a competition as a static site, which needs no server."""
    from shroom_platform.common.startup import open_database

    with refusals_reported(as_json):
        open_database()
        from shroom_platform.competitions.slugs import competition_named
        from shroom_platform.web.archive import write_archive

        count = write_archive(competition_named(competition), output)
    if as_json:
        print_json({"output": str(output), "files": count})
    else:
        print(f"Wrote {count:,} files. Open {output / 'index.html'}, or put the folder online.")
