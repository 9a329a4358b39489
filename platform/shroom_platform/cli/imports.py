"""The command that imports splits and their images."""

import dataclasses
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from shroom_platform.cli.output import (
    DryRun,
    Yes,
    carry_out,
    print_plan,
    refusals_reported,
)
from shroom_scoring.cli.options import Competition, TaskName
from shroom_scoring.cli.output import AsJson, progress_bar
from shroom_scoring.files import read_bytes
from shroom_scoring.tasks import optional_task

if TYPE_CHECKING:
    from shroom_platform.organizing.imports.preview import SplitPlan


def import_(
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
        Option(
            "--skip-broken-rows",
            help="Leave out unreadable, unlabelled and repeated rows.",
        ),
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Load splits and their images, and create the competition if it is new."""
    from shroom_platform.common.startup import open_database

    if not files and not images:
        raise BadParameter("Name the files to import, or give --images.", param_hint="FILES")
    with refusals_reported(as_json), ExitStack() as opened:
        open_database()
        from shroom_platform.common.compression import NamedFile
        from shroom_platform.common.plans import Effects
        from shroom_platform.competitions.slugs import competition_named
        from shroom_platform.datasets.images.archives import open_source
        from shroom_platform.datasets.images.store import plan_images, save_images
        from shroom_platform.organizing.imports.plans import plan_import
        from shroom_platform.organizing.imports.preview import ImportChoices, read_import

        importing = image_plan = None
        if files:
            contents = (NamedFile(path.name, read_bytes(path)) for path in files)
            choices = ImportChoices(
                competition,
                split,
                track,
                open_,
                replace,
                skip_broken_rows,
                only_given_rows,
                public_share,
            )
            importing = read_import(contents, choices, progress_bar, optional_task(task))
        if images:
            stored = importing.competition if importing else competition_named(competition)
            sources = [opened.enter_context(open_source(path)) for path in images]
            image_plan = plan_images(stored, sources, replace=replace)
        splits, effects = [], Effects()
        if importing:
            splits = [_summary(each, with_moves=dry_run) for each in importing.splits]
            plan = plan_import(importing, tracker=progress_bar, images=image_plan)
            carry_out(plan, dry_run=dry_run, yes=yes, as_json=as_json)
            effects = plan.effects
        result: dict[str, Any] = {"competition": competition, "splits": splits}
        if image_plan:
            if not dry_run and not importing:
                save_images(competition_named(competition), image_plan, None)
            result["images"] = {"found": image_plan.found, "new": len(image_plan.new)}
            change = "Images: {found:,}, new or changed: {new:,}".format(**result["images"])
            effects = dataclasses.replace(
                effects,
                changes=[*effects.changes, change],
                warnings=[*effects.warnings, *image_plan.warnings],
            )
        print_plan(effects, result, dry_run=dry_run, as_json=as_json)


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
            phase: [dataclasses.asdict(move) for move in moves]
            for phase, moves in plan.moves.items()
        }
    return summary
