"""Writing and describing what `shroom baseline run` has predicted, for one split or several."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shroom_platform.common.zipping import zipped
from shroom_scoring.cli.output import print_json, print_problems, print_table
from shroom_scoring.datasets.splits import Split
from shroom_scoring.files.parquet import write_parquet
from shroom_scoring.problems import Problem, listing, refusal

if TYPE_CHECKING:
    from shroom_worker.runs.outcomes import RunOutcome


def names_of(splits: Sequence[Split]) -> list[str]:
    """Name each split's predictions by its split and track, or else by its own file."""
    places = [f"{each.split}.{each.track}" if each.split and each.track else "" for each in splits]
    if all(places) and len(set(places)) == len(places):
        return [place.replace("/", "_") for place in places]
    return [each.name.replace("/", "_") for each in splits]


def check_writable(output: Path, inputs: Sequence[Path], splits: Sequence[Split]) -> None:
    """Refuse an output that can't or mustn't be written, before a run that may take hours."""
    is_folder = len(splits) > 1 and output.suffix != ".zip"
    if is_folder and (output.is_file() or output.suffix in (".json", ".jsonl", ".parquet")):
        text = f"The data has several splits: {listing(each.name for each in splits)}."
        raise refusal("which-split", f"{text} Write them to a folder or a .zip, or name one file.")
    written = [output / f"{name}.json" for name in names_of(splits)] if is_folder else []
    if {path.resolve() for path in (output, *written)} & {path.resolve() for path in inputs}:
        raise refusal("unwritable", "That would overwrite an input.", file=str(output))
    nearest = output if output.exists() else output.parent
    if (output.is_dir() and not is_folder) or not os.access(nearest, os.W_OK):
        raise refusal("unwritable", "It can't be written. Does its folder exist?", file=str(output))


def write_outcomes(outcomes: Mapping[str, "RunOutcome"], output: Path) -> None:
    if len(outcomes) == 1:
        [outcome] = outcomes.values()
        if output.suffix == ".parquet":
            output.write_bytes(write_parquet(outcome.rows))
        else:
            output.write_bytes(outcome.as_file(lines=output.suffix == ".jsonl"))
        return
    files = [(f"{name}.json", outcome.as_file()) for name, outcome in outcomes.items()]
    if output.suffix == ".zip":
        output.write_bytes(b"".join(zipped(files)))
        return
    output.mkdir(exist_ok=True)
    for name, content in files:
        (output / name).write_bytes(content)


def print_outcomes(outcomes: Mapping[str, "RunOutcome"], output: Path, as_json: bool) -> None:
    shown = _summary(outcomes)
    if as_json:
        several = outcomes if len(outcomes) > 1 else {}
        print_json(shown | {"tracks": {name: _summary({"": o}) for name, o in several.items()}})
        return
    print_problems("Warning", shown["warnings"])
    if len(outcomes) > 1:
        print_table(["Track", "Predictions"], [(name, len(o.rows)) for name, o in outcomes.items()])
    print(f"Wrote {shown['items']:,} predictions to {output}.", *shown["notes"], sep="\n")
    print(shown["signature"])


def _summary(outcomes: Mapping[str, "RunOutcome"]) -> dict[str, Any]:
    """Return what `--json` prints of some outcomes together."""
    warnings = [
        Problem(
            code="fallback",
            text=f"{text}: {count:,}.",
            count=count,
            file=name if len(outcomes) > 1 else "",
        )
        for name, outcome in outcomes.items()
        for text, count in outcome.fallbacks.items()
    ]
    return {
        "items": sum(len(outcome.rows) for outcome in outcomes.values()),
        "signature": "\n".join(dict.fromkeys(outcome.signature for outcome in outcomes.values())),
        "proxy": any(outcome.is_proxy for outcome in outcomes.values()),
        "notes": list(dict.fromkeys(note for each in outcomes.values() for note in each.notes)),
        "warnings": [warning.as_dict() for warning in warnings],
    }
