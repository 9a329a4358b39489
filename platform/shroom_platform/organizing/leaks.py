"""What would tell participants the hidden gold, whenever data or labels are handed out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.competitions.models import Bundle, Competition
from shroom_platform.datasets.models import Split
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.task import Task
from shroom_scoring.mapping.leaks import column_leaks, identities, order_leaks, overlap_leaks
from shroom_scoring.problems import Problem


@dataclass(frozen=True)
class LabelledSplit:
    """A split with gold, on one track, as a change would leave it."""

    name: str
    load: Callable[[], Dataset]
    is_public: bool
    is_model_aware: bool
    is_affected: bool
    """Whether the change hands it out or alters it. Other splits' leaks aren't asked about."""

    @cached_property
    def dataset(self) -> Dataset:
        return self.load()

    @cached_property
    def identities(self) -> list[bytes]:
        return identities(self.dataset)


def as_stored(split: Split, kind: Kind, *, is_affected: bool) -> LabelledSplit:
    return LabelledSplit(
        name=str(split),
        load=lambda: replace(dataset_for(OPERATOR, split), kind=kind),
        is_public=split.gold_is_public,
        is_model_aware=split.track.is_model_aware,
        is_affected=is_affected,
    )


def labelled_splits(competition: Competition) -> Iterable[Split]:
    return Split.objects.of(competition).filter(current__has_gold=True)


def leaks_among(splits: Sequence[LabelledSplit]) -> list[Problem]:
    """Return the leaks of hidden gold that an affected split has a part in, to be confirmed."""
    public = [split for split in splits if split.is_public]
    leaks = []
    for split in splits:
        if split.is_public:
            continue
        found = []
        if split.is_affected:
            found += order_leaks(split.dataset)
            found += column_leaks(split.dataset, model_aware=split.is_model_aware)
        if public and any(each.is_affected for each in (split, *public)):
            labelled = {each.name: set(each.identities) for each in public}
            found += overlap_leaks(split.identities, labelled)
        leaks += [replace(leak, file=split.name) for leak in found]
    return leaks


def leaks_of_releasing(competition: Competition, slug: str) -> list[Problem]:
    """Return what the gold of a split, once public on every track, would tell of other splits'."""
    splits = []
    for split in labelled_splits(competition):
        each = as_stored(split, competition.kind, is_affected=split.slug == slug)
        splits.append(replace(each, is_public=each.is_public or each.is_affected))
    return leaks_among(splits)


def has_other_columns(before: Task, after: Task) -> bool:
    """Whether participants may get other columns once a task has changed."""
    return (before.public, before.fields) != (after.public, after.fields)


def leaks_of_new_columns(changed: Competition) -> list[Problem]:
    """Return what the hidden splits would tell under a competition's task that isn't saved yet."""
    stored = Competition.objects.filter(pk=changed.pk).first()
    if not stored or changed.task.conflict_with(stored.task):  # saving refuses such a task
        return []
    if not has_other_columns(stored.task, changed.task):
        return []
    hidden = (split for split in labelled_splits(stored) if not split.gold_is_public)
    return leaks_among([as_stored(split, changed.kind, is_affected=True) for split in hidden])


def leaks_of_bundle(bundle: Bundle) -> list[Problem]:
    """Return what the bundle's splits, with or without their labels, tell of hidden gold."""
    competition = bundle.competition
    return leaks_among(
        [
            as_stored(split, competition.kind, is_affected=split.slug in bundle.splits)
            for split in labelled_splits(competition)
            if split.slug in bundle.splits or not split.gold_is_public
        ]
    )
