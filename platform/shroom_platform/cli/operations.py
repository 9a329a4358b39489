"""Commands that keep a site healthy and safe."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from shroom_platform.cli.output import refusals_reported
from shroom_platform.common.storage import storage_problem
from shroom_scoring.cli.output import AsJson, print_json
from shroom_scoring.problems import Problem, printable, refusal


@contextmanager
def _database_as_it_is(as_json: bool) -> Iterator[None]:
    """Set up Django without creating or migrating the database, and report any refusal."""
    from django.db import DatabaseError

    from shroom_platform.common.startup import set_up_django

    with refusals_reported(as_json):
        set_up_django()
        try:
            yield
        except DatabaseError as error:
            if storage_problem(error):
                raise
            text = f"The database failed, and nothing was changed: {' '.join(str(error).split())}"
            raise refusal("database", text) from None


def backup(
    file: Annotated[Path, Argument(help="The archive to make.")], as_json: AsJson = False
) -> None:
    """Copy the whole site to one checksummed archive. It may be running."""
    with _database_as_it_is(as_json):
        from shroom_platform.operations.backups import back_up

        rows = back_up(file)
    _print_counts("Backed up", file, rows, as_json)


def restore(
    file: Annotated[Path, Argument(help="An archive from `backup`.")], as_json: AsJson = False
) -> None:
    """Fill an empty database, SQLite or PostgreSQL, from a backup."""
    with _database_as_it_is(as_json):
        from shroom_platform.operations import backups

        rows = backups.restore(file)
    _print_counts("Restored", file, rows, as_json)


def _print_counts(done: str, file: Path, rows: dict[str, int], as_json: bool) -> None:
    counts = {
        "competitions": rows.get("competitions_competition", 0),
        "accounts": rows.get("accounts_user", 0),
        "submissions": rows.get("submissions_submission", 0),
    }
    if as_json:
        print_json({"file": str(file), **counts})
    else:
        listed = ", ".join(f"{name}: {count:,}" for name, count in counts.items())
        print(f"{done}: {file} ({listed})")


def doctor(as_json: AsJson = False) -> None:
    """Check the database, migrations, broker, workers and disk, and say how to mend each."""
    with _database_as_it_is(as_json):
        from shroom_platform.operations.health import examine

        findings = examine()
    failed = [finding for finding in findings if finding.status == "failed"]
    if as_json:
        texts = [f"{each.name}: {each.found} {each.mend}" for each in failed]
        problems = [Problem(code="unhealthy", text=text).as_dict() for text in texts]
        print_json({"checks": list(map(asdict, findings)), "problems": problems})
    else:
        for each in findings:
            print(printable(f"{each.status:<8}{each.name:<17}{each.found}"))
            if each.mend:
                print(f"{'':<25}{each.mend}")
    if failed:
        raise SystemExit(1)
