"""The command that imports splits and their images."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from shroom_platform.cli.output import progress_bar, refusals_reported
from shroom_scoring.cli.options import Competition, TaskName
from shroom_scoring.cli.output import AsJson, print_json, print_problems, print_table
from shroom_scoring.files import read_bytes
from shroom_scoring.problems import printable
from shroom_scoring.tasks import optional_task

if TYPE_CHECKING:
    from shroom_platform.datasets.images.store import ImagePlan
    from shroom_platform.organizing.imports.planning import Plan, SplitPlan


def import_(
    competition: Competition,
    files: Annotated[list[Path] | None, Argument(help="Splits, or zips of them.")] = None,
    split: Annotated[str, Option(help="The split, if the file's name doesn't say.")] = "",
    track: Annotated[str, Option(help="The track, if the file's name doesn't say.")] = "",
    open_: Annotated[
        bool, Option("--open", help="Open it to participants at once, even with hidden gold.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Replace the loaded split, instead of joining by id.")
    ] = False,
    task: TaskName = "",
    images: Annotated[
        list[Path] | None,
        Option(metavar="ARCHIVE", help="A zip or tar of the images that the datapoints name."),
    ] = None,
    skip_broken_rows: Annotated[
        bool,
        Option("--skip-broken-rows", help="Leave out rows that are unreadable or share an id."),
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Save nothing, and show how the ranks would move.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Load splits and their images, and create the competition if it is new."""
    from shroom_platform.common.startup import open_database

    if not files and not images:
        raise BadParameter("Name the files to import, or give --images.", param_hint="FILES")
    with refusals_reported(as_json), ExitStack() as opened:
        open_database()
        from shroom_platform.common.packing import NamedFile
        from shroom_platform.competitions.finding import competition_named
        from shroom_platform.datasets.images.archives import open_source
        from shroom_platform.datasets.images.store import plan_images, save_images
        from shroom_platform.organizing.imports.applying import apply_import
        from shroom_platform.organizing.imports.planning import ImportChoices, plan_import

        plan = image_plan = None
        if files:
            contents = (NamedFile(path.name, read_bytes(path)) for path in files)
            choices = ImportChoices(competition, split, track, open_, replace, skip_broken_rows)
            plan = plan_import(contents, choices, progress_bar, optional_task(task))
        if images:
            stored = plan.competition if plan else competition_named(competition)
            sources = [opened.enter_context(open_source(path)) for path in images]
            image_plan = plan_images(stored, sources, replace=replace)
        result = _result(competition, plan, image_plan, with_moves=dry_run)
        if plan and not dry_run:
            apply_import(plan, tracker=progress_bar)
        if image_plan and not dry_run:
            save_images(competition_named(competition), image_plan, None)
    if as_json:
        print_json(result)
        return
    print_problems("Warning", result["warnings"])
    for summary in result["splits"]:
        _print_summary(summary)
    if "images" in result:
        print("Images: {found:,}, new or changed: {new:,}".format(**result["images"]))
    if dry_run:
        print("Nothing was saved.")


def _result(
    slug: str, plan: "Plan | None", image_plan: "ImagePlan | None", *, with_moves: bool
) -> dict[str, Any]:
    """Return what the import does, as `--json` prints it."""
    result: dict[str, Any] = {"competition": slug, "splits": [], "warnings": []}
    if plan:
        result["splits"] = [_summary(each, with_moves=with_moves) for each in plan.splits]
        result["warnings"] += [warning.as_dict() for warning in plan.warnings]
    if image_plan:
        result["images"] = {"found": image_plan.found, "new": len(image_plan.new)}
        result["warnings"] += [warning.as_dict() for warning in image_plan.warnings]
    return result


def _summary(plan: "SplitPlan", *, with_moves: bool) -> dict[str, Any]:
    """Return what the import does to one split, as `--json` prints it."""
    summary: dict[str, Any] = {
        "split": plan.slug,
        "track": plan.track,
        "outcome": plan.outcome,
        "items": len(plan.dataset.items),
        "gold": plan.gold,
        "counts": plan.counts,
        "access": plan.access,
    }
    if with_moves:
        summary["moves"] = {
            phase: [asdict(move) for move in moves] for phase, moves in plan.moves().items()
        }
    return summary


def _print_summary(summary: dict[str, Any]) -> None:
    print("{split} / {track}: {outcome}, {items:,} datapoints, gold: {gold}".format(**summary))
    for title, counts in summary["counts"].items():
        values = ", ".join(f"{value} {count:,}" for value, count in counts.items())
        print(printable(f"  {title}: {values}"))
    print(f"  {summary['access']}")
    for phase, moves in summary.get("moves", {}).items():
        rows = [
            (move["team"], move["rank_before"] or "none", move["rank_after"] or "none")
            for move in moves
        ]
        print_table([f"team in {phase}", "rank now", "rank then"], rows)
