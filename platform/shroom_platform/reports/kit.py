"""The starter kit that each competition offers: its data, library, script and notebook."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from textwrap import fill, indent
from typing import NamedTuple

from django.utils import timezone

from shroom_platform.access import permissions
from shroom_platform.access.gold import SplitView
from shroom_platform.accounts.models import User
from shroom_platform.baselines.models import examples_in
from shroom_platform.common.compression import File, zipped
from shroom_platform.common.tables import markdown_text
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.store import inputs_of
from shroom_platform.reports.wheel import wheel_content, wheel_name
from shroom_platform.submissions.uploads import open_boards
from shroom_platform.teams.membership import team_of
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Calibration, Scored
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.registry import MissingKind

TASK_FILE = "task.toml"
SAMPLE_FOLDER = "sample-submission"
DETECTORS = {
    "binary": "chrf",
    "classes": "random",
    "ratings": "random",
    "words": "lexical-1",
    "spans": "mark-all",
}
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

Make a team at {outline.site_url}/competitions/{outline.slug}/ and a token on your account page.
Then run these in this folder, with Python 3.11 or later:

```sh
pip install ./{wheel_name()}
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
    installing = f"Before the first run, install the library: `%pip install ./{wheel_name()}`"
    cells: list[dict[str, object]] = [
        {"cell_type": "markdown", "source": f"# {markdown_text(outline.title)}\n\n{installing}"}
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
    own_id = f"{{name: row[name] for name in row if name in {list(kind.schema.id_columns)!r}}}"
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


@dataclass(frozen=True)
class Kit:
    competition: Competition
    user: User
    site_url: str

    @property
    def name(self) -> str:
        return f"{self.competition.slug}-kit"

    def as_zip(self) -> Iterator[bytes]:
        if isinstance(kind := self.competition.kind, MissingKind):
            kind.refuse()
        views = self._released_splits()
        outline = self._outline(views)
        files: list[File] = [
            ("README.md", readme(outline).encode()),
            ("starter.py", script(outline).encode()),
            ("starter.ipynb", notebook(outline).encode()),
            (wheel_name(), wheel_content()),
            *self.competition.task.as_files(TASK_FILE).items(),
        ]
        for view in views:
            files.append(
                (f"data/{view.split}.json", view.export(view.split.kind.schema.spellings[0]))
            )
            if str(view.split) in outline.open.values():
                sample = json.dumps(_sample_predictions(view.split), indent=1).encode()
                files.append((f"{SAMPLE_FOLDER}/{view.split}.json", sample))
        return zipped((f"{self.name}/{path}", content) for path, content in files)

    def _released_splits(self) -> list[SplitView]:
        """Return the splits as participants get them, even for an organizer, who may pass it on."""
        return [
            SplitView.for_viewer(self.user, split, want_gold=split.gold_is_public)
            for split in Split.objects.of(self.competition)
            if split.is_released() and permissions.can_see_inputs(self.user, split)
        ]

    def _outline(self, views: list[SplitView]) -> Outline:
        """Pick a labelled split to score on, and the open phase that opened last."""
        now, released = timezone.now(), [view.split for view in views]
        boards = [board for board in boards_of(self.competition) if board.split in released]
        boards = open_boards(team_of(self.user, self.competition), boards, now)
        phases = [board.phase for board in boards]
        phase = max(phases, key=lambda each: (each.opens_at or now, each.pk), default=None)
        labelled = [view.split for view in views if view.shows_gold]
        slugs = [split.slug for split in labelled]
        scored = "val" if "val" in slugs else next(iter(slugs), "")
        return Outline(
            title=self.competition.title,
            slug=self.competition.slug,
            site_url=self.site_url,
            kind=self.competition.kind,
            labelled={s.track.slug: str(s) for s in labelled if s.slug == scored},
            phase=phase.slug if phase else "",
            open={b.track.slug: str(b.split) for b in boards if b.phase == phase},
        )


def _sample_predictions(split: Split) -> list[Fields]:
    """Return valid predictions that say nothing: those of a detector that has no scores."""
    kind, items = split.kind, inputs_of(split).items
    if kind.name in DETECTORS:
        unscored = Scored(examples_in(split.version, split.track), [None] * len(items))
        predict = partial(kind.baselines.predict, calibration=Calibration())
        rows = kind.baselines.predict_all(unscored, None, predict).rows
    else:
        rows = [kind.sample_predictions()[0]] * len(items)
    return [kind.schema.with_id(item.inputs, row) for item, row in zip(items, rows, strict=True)]
