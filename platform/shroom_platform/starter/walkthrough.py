"""A kit's README, and the steps that its script and its notebook both take."""

import json
from dataclasses import dataclass
from textwrap import fill, indent
from typing import NamedTuple

from shroom_platform.common.tables import markdown_text
from shroom_scoring.kinds.base import Kind

TASK_FILE = "task.toml"
SAMPLE_FOLDER = "sample-submission"
DETECTORS = {"binary": "chrf", "words": "lexical-1", "spans": "mark-all"}
"""For each built-in kind, a baseline that needs no model."""


@dataclass(frozen=True, kw_only=True)
class Outline:
    title: str
    slug: str
    site_url: str
    kind: Kind
    labelled: dict[str, str]
    """By track, the name of a split whose labels are in the kit."""
    phase: str
    """The phase to upload to, or "" if none is open."""
    open: dict[str, str]
    """By track, the name of that phase's split."""


class Step(NamedTuple):
    text: str
    code: str
    uploads: bool = False


def readme(outline: Outline) -> str:
    if outline.phase:
        sample = (
            f"`{SAMPLE_FOLDER}/` shows the form of a valid upload. To check yours without "
            "using any quota:\n\n"
            f"```sh\nshroom validate YOUR_FOLDER --data data --task {TASK_FILE}\n```"
        )
    else:
        sample = "No phase is open yet. Download the kit again when one is, to get a sample upload."
    return f"""# Starter kit: {markdown_text(outline.title)}

`starter.py` and `starter.ipynb` load the splits in `data/`, predict with a simple baseline, score
it and upload its predictions. Replace their `predict` function with your own system.

Install the SHROOM platform's package with `pip install .` in a clone of it. Make a team and a token
at {outline.site_url}/competitions/{outline.slug}/ and then run, in this folder:

```sh
shroom login --url {outline.site_url}
python starter.py            # scores on your own machine
python starter.py --submit   # also uploads, which may use quota
```

{sample}
"""


def script(outline: Outline) -> str:
    parts = ['"""Load the data, predict and score. With --submit, also upload."""\n\nimport sys']
    for step in _steps(outline):
        comment = fill(step.text, 98, initial_indent="# ", subsequent_indent="# ")
        code = (
            f'if "--submit" in sys.argv:\n{indent(step.code, "    ")}'
            if step.uploads
            else step.code
        )
        parts.append(f"{comment}\n{code}")
    return "\n\n".join(parts) + "\n"


def notebook(outline: Outline) -> str:
    cells: list[dict[str, object]] = [
        {"cell_type": "markdown", "source": f"# {markdown_text(outline.title)}"}
    ]
    for step in _steps(outline):
        cells.append({"cell_type": "markdown", "source": step.text})
        cells.append(
            {"cell_type": "code", "source": step.code, "outputs": [], "execution_count": None}
        )
    document = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "cells": [{"id": f"cell-{n}", "metadata": {}, **cell} for n, cell in enumerate(cells)],
    }
    return json.dumps(document, indent=1)


def _steps(outline: Outline) -> list[Step]:
    """Return the steps. Whatever an organizer has named goes into their code as a literal."""
    imports = "from shroom_scoring import Client, load, score\nfrom shroom_worker import detect"
    steps = [
        Step(
            "The task file names the columns and the metrics.", f"{imports}\n\nTASK = {TASK_FILE!r}"
        ),
        Step(
            "This gives one prediction for each row. Replace it with your own system.",
            f"def predict(rows):\n    return {_baseline(outline.kind)}",
        ),
    ]
    if outline.labelled:
        scoring = "for track, rows in labelled.items():\n"
        scoring += "    print(track, score(predict(rows), rows, task=TASK).metrics)"
        steps += [
            Step("Load the labelled data of each track.", _loading("labelled", outline.labelled)),
            Step("Score on your own machine, just as the site would.", scoring),
        ]
    if outline.phase:
        steps += [
            Step("Load the data that the open phase is about.", _loading("inputs", outline.open)),
            Step(
                "Upload to the site, with the token from `shroom login` or SHROOM_TOKEN. This may "
                "use quota, and may replace the entry that counts for your team.",
                _uploading(outline),
                uploads=True,
            ),
        ]
    return steps


def _baseline(kind: Kind) -> str:
    if kind.name in DETECTORS:
        return f"detect({DETECTORS[kind.name]!r}, rows, task=TASK)"
    own_id = f"{{name: row[name] for name in row if name == {kind.schema.id_column!r}}}"
    return f"[{own_id} | {kind.sample_predictions()[0]!r} for row in rows]"


def _loading(variable: str, splits: dict[str, str]) -> str:
    lines = [
        f"    {track!r}: load({f'data/{name}.json'!r}, task=TASK),"
        for track, name in splits.items()
    ]
    return "\n".join([f"{variable} = {{", *lines, "}"])


def _uploading(outline: Outline) -> str:
    return f"""predictions = {{f"{{track}}.json": predict(rows) for track, rows in inputs.items()}}
site = Client({outline.site_url!r})
submission = site.submit(
    {outline.slug!r}, predictions, phase={outline.phase!r}, system="Starter kit"
)
for entry in submission["entries"]:
    print(entry["track"], entry["metrics"], "counts:", entry["counts"])
for left in submission["quota"]:
    print(left["track"], "uploads left today:", left["today_left"], "in all:", left["total_left"])
print("Unanswered questions:", submission["unanswered"])"""
