"""What an import would do to one split: its data, its phase and who may download it."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

from django.utils import timezone

from shroom_platform.common.declarations import Settings
from shroom_platform.common.plans import consequence
from shroom_platform.competitions.models import (
    USUAL_SHARE,
    Phase,
    Results,
)
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import PUBLIC_GOLD, Split
from shroom_platform.datasets.store import inputs_of
from shroom_platform.organizing.imports.corrections import (
    RankMove,
    rank_moves,
)
from shroom_platform.organizing.portions import (
    default_rules,
    describe_defaults,
)
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import Problem, printable, quote

TRAIN = "train"
"""The split that gets no phase. It is released on import, with its labels."""
SHARED_BY_TRACKS = ("trial",)
"""The splits that go to every track if their file names none."""


@dataclass(frozen=True)
class ImportChoices:
    """The options of `shroom import`, which the import page offers too."""

    competition: str
    split: str = ""
    track: str = ""
    open: bool = False
    replace: bool = False
    skip_broken_rows: bool = False
    only_given_rows: bool = False
    public_share: float | None = None


@dataclass
class SplitPlan:
    """What an import would do to one split on one track."""

    slug: str
    track: str
    stored: Split | None
    dataset: Dataset
    files: list[str] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)
    """The phases that already use this split."""
    open: bool = False
    public_share: float | None = None
    """The share that the import gives its phases, if its gold is hidden."""
    has_public_gold: bool = False
    """Whether the gold of a new split is public, even if its name isn't in `PUBLIC_GOLD`."""
    given_name: str = ""
    """What its files call it, if that isn't its slug."""
    is_shuffled: bool = False
    outdates: list[int] = field(default_factory=list)
    """The ids of the stored versions whose entries can't be scored on the new one."""
    new_values: dict[str, Fields] = field(default_factory=dict)
    """The gold, by key, of an unchanged split's datapoints that the files write in other values."""

    @property
    def outcome(self) -> str:
        if self.stored is None:
            return "new"
        same = self.stored.version.content_hash == self.dataset.content_hash
        return "unchanged" if same else "updated"

    @property
    def gold_is_public(self) -> bool:
        if self.slug == TRAIN and self.gets_first_gold and not self.phases:
            return True
        if self.stored:
            return self.stored.gold_is_public
        return self.has_public_gold or self.slug in PUBLIC_GOLD

    @property
    def gets_first_gold(self) -> bool:
        return self.dataset.has_gold and not (self.stored and self.stored.version.has_gold)

    @property
    def is_model_aware(self) -> bool:
        if self.stored:
            return self.stored.track.is_model_aware
        return self.dataset.kind.schema.is_model_aware(self.track)

    @property
    def name(self) -> str:
        return f"{self.slug}.{self.track}"

    @property
    def gold(self) -> str:
        if not self.dataset.has_gold:
            return "none"
        return "public" if self.gold_is_public else "hidden"

    @cached_property
    def counts(self) -> dict[str, dict[str, int]]:
        """How many datapoints have each value of each facet, by the facet's title."""
        counts = self.dataset.kind.display.count_facets(self.dataset.items)
        facets = [facet for facet in self.dataset.kind.display.facets if facet.field in counts]
        return {facet.title: dict(sorted(counts[facet.field].items())) for facet in facets}

    @property
    def needs_phase(self) -> bool:
        return self.dataset.has_gold and not self.phases and self.slug != TRAIN

    @property
    def opens_phase(self) -> bool:
        """Whether the import opens the split's new or draft phase."""
        if self.needs_phase:
            return self.open or self.gold_is_public
        return self.open and any(phase.is_draft for phase in self.phases)

    @property
    def filled_defaults(self) -> Settings:
        """The rules that a phase made by the import gets, apart from a share that was given."""
        rules = default_rules(Results.PUBLIC.value, is_hidden=not self.gold_is_public)
        if self.public_share and not self.gold_is_public:
            del rules["public_share"]
        return rules

    @property
    def new_rules(self) -> Settings:
        return {"public_share": self.public_share} | self.filled_defaults

    @property
    def reshared(self) -> list[Phase]:
        """The stored phases to which the import gives another public share."""
        if self.public_share is None or self.gold_is_public:
            return []
        others = [each for each in self.phases if each.public_share != self.public_share]
        return [phase for phase in others if not phase.is_published]

    @property
    def phases_after(self) -> list[Phase]:
        """Unsaved copies of the split's phases as the import leaves them."""
        if self.needs_phase:
            return [Phase(split_slug=self.slug, opens_at=timezone.now(), **self.new_rules)]
        phases = list(map(copy, self.phases))
        for phase in phases:
            if self.public_share and phase in self.reshared:
                phase.public_share = self.public_share
            if self.opens_phase and phase.is_draft:
                phase.opens_at = timezone.now()
        return phases

    @property
    def releases_early(self) -> bool:
        """Whether participants get the inputs without waiting for a phase to open."""
        if self.stored and self.stored.is_released_early:
            return True
        return self.slug == TRAIN or (self.open and not self.dataset.has_gold)

    @property
    def access(self) -> str:
        """A sentence or two on what participants can do with the split after the import."""
        if self.opens_phase or any(phase.state == "open" for phase in self.phases):
            return "Its phase is open: participants can download it and upload predictions."
        has_ended = any(phase.state in ("closed", "published") for phase in self.phases)
        if self.releases_early or has_ended:
            drafted = self.needs_phase or any(phase.is_draft for phase in self.phases)
            draft = " Its phase is a draft until you open it." if drafted else ""
            return f"Participants can download it.{draft}"
        if any(phase.state == "upcoming" for phase in self.phases):
            return "Private until its phase opens."
        if self.dataset.has_gold:
            return "Private: its phase is a draft until you open it."
        return "Private until its first phase opens. It gets a phase when its gold is loaded."

    @cached_property
    def consequences(self) -> list[Problem]:
        """What the import does to this split that has to be confirmed, apart from leaks."""
        texts = {}
        if self.gets_first_gold and self.gold_is_public and not self.open:
            advice = "To keep them hidden, give the split another name, such as test."
            if self.given_name:
                taken = f"{quote(self.given_name)} is taken for {self.slug}"
                texts["public-labels"] = f"{taken}, whose labels participants get. {advice}"
            elif self.slug == TRAIN:
                texts["public-labels"] = f"Participants get it at once, with its labels. {advice}"
        if self.stored and self.outcome == "updated":
            loaded = inputs_of(self.stored).positions.keys()
            if dropped := len(loaded - self.dataset.positions.keys()):
                texts["drops"] = (
                    f"{dropped:,} of its {len(loaded):,} datapoints are dropped, as the file lacks "
                    "them. To keep them, correct only the rows given."
                )
        if self.is_shuffled and not self.dataset.has_ids:
            texts["new-order"] = (
                "It has no ids, so predictions must follow the order of the site's download. "
                "Those made for your own file would be matched to the wrong rows."
            )
        return [
            replace(
                consequence(code, text), file=self.slug if code == "public-labels" else self.name
            )
            for code, text in texts.items()
        ]

    @cached_property
    def moves(self) -> dict[str, list[RankMove]]:
        """Return, by phase, how the import would change the ranks. This scores every entry."""
        if self.stored is None or self.outcome != "updated":
            return {}
        by_phase = {}
        for phase in self.phases:
            if moves := rank_moves(Board(phase, self.stored), self.dataset):
                by_phase[phase.slug] = moves
        return by_phase

    @cached_property
    def summary(self) -> str:
        """What the import does to the split, in a few lines."""
        size = f"{len(self.dataset.items):,} datapoints"
        lines = [f"{self.slug} / {self.track}: {self.outcome}, {size}, gold: {self.gold}"]
        for title, counts in self.counts.items():
            lines.append(f"{title}: " + ", ".join(f"{value} {n:,}" for value, n in counts.items()))
        if self.new_values:
            text = "Labels that downloads will give in this file's own values, with the same scores"
            lines.append(f"{text}: {len(self.new_values):,}")
        lines.append(self.access)
        if self.needs_phase:
            lines.append(describe_defaults(self.filled_defaults))
        if self.gold == "hidden" and (self.needs_phase or self.reshared):
            lines.append(_describe_share(self.public_share or USUAL_SHARE))
        return "\n  ".join(map(printable, lines))


def _describe_share(share: float) -> str:
    if share == 1:
        return "Live scores and results are on all of it, so many uploads can tell its labels."
    return "Live scores are on a secret public part of it, and official results on the rest."
