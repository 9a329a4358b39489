"""What goes into a starter kit, and putting it together."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from django.utils import timezone

from shroom_platform.access import permissions
from shroom_platform.access.gold import SplitView
from shroom_platform.accounts.models import User
from shroom_platform.baselines.models import examples_in
from shroom_platform.common.zipping import File, zipped
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.store import inputs_of
from shroom_platform.starter import walkthrough
from shroom_platform.starter.walkthrough import Outline
from shroom_platform.submissions.deadlines import open_boards
from shroom_platform.teams.membership import team_of
from shroom_scoring.kinds.baselines import Calibration, Scored
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.registry import MissingKind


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
            ("README.md", walkthrough.readme(outline).encode()),
            ("starter.py", walkthrough.script(outline).encode()),
            ("starter.ipynb", walkthrough.notebook(outline).encode()),
            (walkthrough.TASK_FILE, self.competition.task.as_toml().encode()),
        ]
        for view in views:
            files.append(
                (f"data/{view.split}.json", view.export(view.split.kind.schema.spellings[0]))
            )
            if str(view.split) in outline.open.values():
                sample = json.dumps(_sample_predictions(view.split), indent=1).encode()
                files.append((f"{walkthrough.SAMPLE_FOLDER}/{view.split}.json", sample))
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
    if kind.name in walkthrough.DETECTORS:
        unscored = Scored(examples_in(split.version, split.track), [None] * len(items))
        predict = partial(kind.baselines.predict, calibration=Calibration())
        rows = kind.baselines.predict_all(unscored, None, predict).rows
    else:
        rows = [kind.sample_predictions()[0]] * len(items)
    return [kind.schema.with_id(item.inputs, row) for item, row in zip(items, rows, strict=True)]
