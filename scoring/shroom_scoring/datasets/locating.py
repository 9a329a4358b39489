"""Which split and track a dataset is for, by its task's columns or else its file's name."""

from dataclasses import dataclass

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.files.names import mentioned, usual_split
from shroom_scoring.kinds.datapoints import Datapoint
from shroom_scoring.kinds.task import Task
from shroom_scoring.problems import refusal

ONLY_TRACK = "main"
"""The track of a task that has no way to name any."""
_MATCH_SECONDS = 1


@dataclass(frozen=True)
class Place:
    """A dataset with the split and track that it is for, where those are known."""

    split: str | None
    track: str | None
    dataset: Dataset


def locate(name: str, dataset: Dataset) -> list[Place]:
    """Return the split and track that a dataset file is for, or several if it holds several."""
    split, track = _in_name(name, dataset.kind.task)
    parts = divide(dataset, "split", "track")
    return [Place(own[0] or split, own[1] or track, part) for own, part in parts.items()]


def divide(dataset: Dataset, *roles: str) -> dict[tuple[str, ...], Dataset]:
    """Divide a dataset by its values for some roles, in lower case. An absent value is ""."""
    fields = [dataset.kind.schema.field_of(role) for role in roles]
    groups: dict[tuple[str, ...], list[Datapoint]] = {}
    for item in dataset.items:
        groups.setdefault(tuple(item.inputs.get(f, "").lower() for f in fields), []).append(item)
    if len(groups) == 1:
        return dict.fromkeys(groups, dataset)
    return {values: Dataset(dataset.kind, items) for values, items in groups.items()}


def has_one_track(task: Task) -> bool:
    """Whether nothing in a task can name a track."""
    return not (task.tracks or task.file_names or "track" in task.fields)


def _in_name(name: str, task: Task) -> tuple[str | None, str | None]:
    if not task.file_names:
        tracks = mentioned(name, task.tracks)
        return usual_split(name), tracks.pop() if len(tracks) == 1 else None
    import regex  # unlike `re`, it can give up on an organizer's pattern

    for each in task.file_names:
        try:
            found = regex.match(
                each.pattern, name.rpartition("/")[2], regex.IGNORECASE, timeout=_MATCH_SECONDS
            )
        except TimeoutError:
            text = f"The task's pattern {each.pattern} takes too long on this name."
            raise refusal("bad-task", text, file=name) from None
        if found:
            groups = {key: text.lower() for key, text in found.groupdict("").items()}
            return each.split or groups.get("split"), each.track or groups.get("track")
    return None, None
