"""What the site's commands print: refusals, progress, and plans to confirm."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from shroom_platform.common.storage import refusing_failed_writes
from shroom_scoring.cli import output
from shroom_scoring.cli.output import print_json, print_problems, print_table

if TYPE_CHECKING:
    from shroom_platform.common.plans import Effects, Plan


@contextmanager
def refusals_reported(as_json: bool) -> Iterator[None]:
    """Print a refusal's problems, or that storage is full or read-only, and exit with status 1."""
    with output.refusals_reported(as_json), refusing_failed_writes():
        yield


DryRun = Annotated[bool, Option("--dry-run", help="Save nothing, and show what would happen.")]
Yes = Annotated[bool, Option("--yes", help="Confirm whatever follows from the change.")]


def carry_out(plan: "Plan[Any]", *, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Apply the plan, unless this is a dry run. If it needs `--yes`, print it and exit with 1."""
    from shroom_platform.common.plans import Unconfirmed  # here, as it imports Django

    try:
        if not dry_run:
            plan.apply(yes=yes)
    except Unconfirmed as unconfirmed:
        refused = unconfirmed.as_dict("yes")
        if as_json:
            print_json(refused)
        else:
            _print_effects(refused["plan"] | {"consequences": []}, is_saved=False)
            print_problems("Error", refused["problems"])
        sys.exit(1)


def print_plan(effects: "Effects", more: dict[str, Any], *, dry_run: bool, as_json: bool) -> None:
    """Print what a plan did, or would do. `more` holds the command's own keys for `--json`."""
    shown = effects.as_dict(with_previews=dry_run)
    if as_json:
        print_json(more | shown)
    else:
        _print_effects(shown, is_saved=not dry_run)


def _print_effects(effects: dict[str, Any], *, is_saved: bool) -> None:
    print_problems("Warning", effects["warnings"])
    print("\n".join(effects["changes"]) or "Nothing changed.")
    print_problems("Note" if is_saved else "Needs --yes", effects["consequences"])
    for preview in effects["previews"]:
        print(preview["title"])
        print_table(preview["headings"], preview["rows"])
    if not is_saved:
        print("Nothing was saved.")
