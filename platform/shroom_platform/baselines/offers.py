"""Which detectors can run on a competition, which of them to start with, and why others can't."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from django.db.models import QuerySet

from shroom_platform.baselines.models import Worker
from shroom_platform.baselines.runs import can_be_fitted, detectors_for
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.datasets.models import Item, SplitVersion
from shroom_platform.datasets.store import FEW, characters_in
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.baselines import Example
from shroom_scoring.kinds.datapoints import Datapoint
from shroom_worker import Detector, Needs
from shroom_worker.detectors.base import Family
from shroom_worker.transport.app import GPU

RECOMMENDED = "Recommended"
_SAMPLE_SIZE, _SAMPLE_CHARACTERS = 400, 1_000_000
"""About how much of all boards is read to see whether a detector can score any datapoint."""


@dataclass
class Offer:
    """The detectors that suit a competition's task, sorted by what its data lets them do."""

    competition: Competition

    def __post_init__(self) -> None:
        self.boards = boards_of(self.competition)
        self.runnable: list[Detector] = []
        self.left_out: dict[str, list[str]] = {}
        """The names of the detectors that can't run, by what they need."""
        for detector in detectors_for(self.competition):
            if need := self._unmet_need(detector):
                self.left_out.setdefault(need, []).append(detector.name)
            else:
                self.runnable.append(detector)

    def groups(self) -> dict[str, list[Detector]]:
        """Return the detectors that can run by heading: the recommended ones, then each family."""
        headings = [RECOMMENDED, *(family.value for family in Family)]
        groups: dict[str, list[Detector]] = {heading: [] for heading in headings}
        for each in self.runnable:
            groups[RECOMMENDED if each.is_recommended else each.family.value].append(each)
        return {heading: detectors for heading, detectors in groups.items() if detectors}

    def to_start_with(self) -> list[Detector]:
        """Return the recommended detectors, but those with a model only if a worker can run it."""
        has_worker = bool(Worker.objects.names_on(GPU))
        recommended = self.groups().get(RECOMMENDED, [])
        return [each for each in recommended if has_worker or each.needs is Needs.TEXTS]

    @cached_property
    def checkpoints_by_task(self) -> dict[str, set[str]]:
        """The checkpoints that the data of the model-aware boards names for each task."""
        named: dict[str, set[str]] = {}
        for board in self.boards:
            if board.track.is_model_aware:
                version = board.split.version
                found = _checkpoints_in(version, version.content_hash, self.competition.kind)
                for task, checkpoint in found:
                    named.setdefault(task, set()).add(checkpoint)
        return {task: checkpoints - {""} for task, checkpoints in named.items()}

    def has_nlg_tasks(self) -> bool:
        """Whether the datapoints name their tasks, such as MT, so that each can be fitted apart."""
        return any(example.task for example in self._sample)

    def _unmet_need(self, detector: Detector) -> str:
        """Return what a detector needs that no board has, or "" if it can run."""
        if not self.boards:
            return "a board, which an import of a labelled split makes"
        if detector.needs is Needs.CHECKPOINT and not self._has_checkpoints():
            return "the model that wrote each output, named in a model-aware track's data"
        tracks = {board.track for board in self.boards}
        if detector.needs_fit and not can_be_fitted(detector, self.competition, tracks):
            return "a val or trial split whose gold is public"
        if all(map(detector.lacks, self._sample)):
            return "a source or a target to compare each output with"
        return ""

    def _has_checkpoints(self) -> bool:
        """Whether the data names any, or the task has a track for which they can be typed in."""
        named = self.checkpoints_by_task
        return any(named.values()) or bool(named and self.competition.kind.task.checkpoint_tracks)

    @cached_property
    def _sample(self) -> list[Example]:
        sample: list[Example] = []
        for board in self.boards:
            version = board.split.version
            fitting = _SAMPLE_CHARACTERS * version.item_count // max(characters_in(version), 1)
            each_board = min(_SAMPLE_SIZE, fitting) // len(self.boards) + 10
            spread = range(0, version.item_count, version.item_count // each_board + 1)
            items = version.items.filter(position__in=spread)
            sample += _examples(items, self.competition.kind, board.track.is_model_aware)
        return sample


def _examples(items: QuerySet[Item], kind: Kind, model_aware: bool) -> Iterator[Example]:
    """Yield items as detectors get them, without keeping a whole split in a web process."""
    for key, inputs, extra in items.values_list("key", "inputs", "extra").iterator(FEW):
        item = Datapoint(key, inputs, extra=extra)
        yield kind.baselines.public_example(item, model_aware=model_aware)


@lru_cache(1024)
def _checkpoints_in(version: SplitVersion, _content_hash: str, kind: Kind) -> set[tuple[str, str]]:
    """Return each pair of a task and a checkpoint. The hash only completes the cache's key."""
    return {(each.task, each.checkpoint) for each in _examples(version.items.all(), kind, True)}
