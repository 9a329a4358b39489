"""The datapoints that two tracks share. Their ids differ, so they are matched by text."""

from collections import defaultdict, deque

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.datapoints import Datapoint


def shared_keys(first: Dataset, second: Dataset) -> list[tuple[str, str]]:
    """Return the pairs of keys that have the same texts. Repeated texts are paired in order."""

    def texts(item: Datapoint) -> tuple[str, ...]:
        return tuple(
            " ".join(item.inputs.get(f, "").split()) for f in first.kind.schema.text_fields
        )

    waiting: dict[tuple[str, ...], deque[str]] = defaultdict(deque)
    for item in second.items:
        waiting[texts(item)].append(item.key)
    return [(item.key, keys.popleft()) for item in first.items if (keys := waiting[texts(item)])]
