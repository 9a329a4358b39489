"""The organizers' commands. They work on the site at `--url`, or else on this machine's."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

from shroom_scoring.cli.options import Competition, TaskName
from shroom_scoring.cli.output import (
    AsJson,
    print_json,
    print_problems,
    print_table,
    refusals_reported,
    writing,
)
from shroom_scoring.client.connection import Unconfirmed
from shroom_scoring.client.organizers import Consent, RemoteSite, Site
from shroom_scoring.numbers import DECIMALS, MOST_DECIMALS
from shroom_scoring.problems import printable, refusal
from shroom_scoring.tasks import optional_task

Url = Annotated[
    str | None,
    Option(help="Work on this site, with the token from `shroom login` or SHROOM_TOKEN."),
]
DryRun = Annotated[bool, Option("--dry-run", help="Save nothing, and show what would happen.")]
Yes = Annotated[bool, Option("--yes", help="Confirm whatever follows from the change.")]


def import_(
    context: Context,
    competition: Competition,
    files: Annotated[list[Path] | None, Argument(help="Splits, or zips of them.")] = None,
    split: Annotated[str, Option(help="The split, if the file's name doesn't say.")] = "",
    track: Annotated[str, Option(help="The track, if the file's name doesn't say.")] = "",
    open_: Annotated[
        bool, Option("--open", help="Launch the competition, and open the splits at once.")
    ] = False,
    public_share: Annotated[
        float | None,
        Option(
            help="The share of hidden gold that live scores are on: 0.3 unless given, 1 for all."
        ),
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Replace the loaded split, instead of joining by id.")
    ] = False,
    only_given_rows: Annotated[
        bool,
        Option("--only-given-rows", help="Correct the file's rows, and keep the split's others."),
    ] = False,
    task: TaskName = "",
    images: Annotated[
        list[Path] | None,
        Option(metavar="ARCHIVE", help="A zip or tar of the images that the datapoints name."),
    ] = None,
    skip_broken_rows: Annotated[
        bool,
        Option("--skip-broken-rows", help="Leave out unreadable, unlabelled and repeated rows."),
    ] = False,
    url: Url = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Load splits and their images, and create the competition if it is new."""
    if not files and not images:
        raise BadParameter("Name the files to import, or give --images.", param_hint="FILES")
    choices = {
        "competition": competition,
        "split": split,
        "track": track,
        "open": open_,
        "public_share": public_share,
        "replace": replace,
        "only_given_rows": only_given_rows,
        "skip_broken_rows": skip_broken_rows,
    }
    with _site(context, url, as_json) as site:
        consent = Consent(dry_run, yes)
        plan = site.import_files(choices, files or (), images or (), optional_task(task), consent)
    _print_plan(plan, as_json, is_saved=not dry_run)


def apply(
    context: Context,
    file: Annotated[Path, Argument(help="A competition file, in TOML.")],
    url: Url = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Create or update a competition. Phases that the file doesn't list are closed."""
    with _site(context, url, as_json) as site:
        plan = site.apply(file, Consent(dry_run, yes))
    _print_plan(plan, as_json, is_saved=not dry_run)


def export(context: Context, competition: Competition, url: Url = None) -> None:
    """Print a competition's file, as `apply` reads it."""
    with _site(context, url, as_json=False) as site:
        sys.stdout.buffer.write(site.export(competition))


def approve(
    context: Context,
    competition: Competition,
    teams: Annotated[list[str] | None, Argument(help="The teams' names.")] = None,
    all_: Annotated[
        bool, Option("--all", help="Everyone who waits. With --dry-run, it lists them.")
    ] = False,
    url: Url = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Admit the members of some teams who wait for approval."""
    if bool(teams) == all_:
        raise BadParameter("Name the teams, or else give --all.", param_hint="TEAMS")
    with _site(context, url, as_json) as site:
        plan = site.approve(competition, teams or None, Consent(dry_run, yes))
    _print_plan(plan, as_json, is_saved=not dry_run)


def publish(
    context: Context,
    competition: Competition,
    phase: Annotated[str, Option(help="The phase, which must be over.")],
    release_gold: Annotated[
        bool, Option("--release-gold", help="Also make the split's gold public.")
    ] = False,
    follow: Annotated[
        bool, Option("--follow", help="Also open a post-evaluation phase on the split.")
    ] = False,
    url: Url = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Make a phase's boards its official results."""
    with _site(context, url, as_json) as site:
        consent = Consent(dry_run, yes)
        plan = site.publish(competition, phase, consent, release_gold=release_gold, follow=follow)
    _print_plan(plan, as_json, is_saved=not dry_run)
    if not (dry_run or as_json):
        print(f"The results of the phase {phase} are published.")


def report(
    context: Context,
    competition: Competition,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="The zip to write. By default, SLUG-report.zip.")
    ] = None,
    phase: Annotated[
        str, Option(help="Report on this phase alone. By default, the latest leads the report.")
    ] = "",
    track: Annotated[
        list[str] | None, Option(help="Report on this track alone. Give it again for more.")
    ] = None,
    decimals: Annotated[
        int, Option(min=1, max=MOST_DECIMALS, help="The decimals of scores in tables.")
    ] = DECIMALS,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Write the overview paper's tables and figures, with an HTML report, as one zip."""
    with _site(context, url, as_json) as site:
        written = site.report(competition, phase, track or [], decimals)
        path = output or Path(written.name)
        with writing(path):
            path.write_bytes(written.content)
    if as_json:
        print_json({"output": str(path), "hidden": written.hidden})
    else:
        print(f"Wrote {path}. {written.warning}".strip())


@contextmanager
def _site(context: Context, url: str | None, as_json: bool) -> Iterator[Site]:
    """Yield the site to work on. If it refuses, print why and exit with 1.

    The whole product gives the app an `obj`, which opens this machine's site.
    """
    with refusals_reported(as_json):
        try:
            if url == "":  # as from a script whose variable isn't set
                raise refusal("bad-url", "--url is empty. Give the site's address.")
            if url:
                yield RemoteSite(url)
            elif context.obj:
                with context.obj() as site:
                    yield site
            else:
                raise refusal("no-server", "No site is installed here.", options=("url",))
        except Unconfirmed as unconfirmed:
            _print_unconfirmed(unconfirmed, as_json)
            sys.exit(1)


def _print_unconfirmed(unconfirmed: Unconfirmed, as_json: bool) -> None:
    problems = [replace(each, options=("yes",)).as_dict() for each in unconfirmed.problems]
    if as_json:
        print_json({"problems": problems, "plan": unconfirmed.plan})
    else:
        _print_plan({**unconfirmed.plan, "consequences": []}, as_json, is_saved=False)
        print_problems("Error", problems)


def _print_plan(plan: Mapping[str, Any], as_json: bool, *, is_saved: bool) -> None:
    if as_json:
        print_json(plan)
        return
    print_problems("Warning", plan["warnings"])
    if plan["changes"] or not plan["needs_confirming"]:
        lines = [line for change in plan["changes"] for line in change.split("\n")]
        print("\n".join(map(printable, lines)) or "Nothing changed.")
    print_problems("Note" if is_saved else "Needs --yes", plan["consequences"])
    for preview in plan["previews"]:
        print(printable(preview["title"]))
        print_table(preview["headings"], preview["rows"])
    if not is_saved:
        print("Nothing was saved.")
