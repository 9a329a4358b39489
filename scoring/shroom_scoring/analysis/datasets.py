"""Summary statistics of a dataset, and the datapoints that two tracks share."""

from collections import Counter, defaultdict, deque

import numpy as np

from shroom_scoring.annotation.agreement import agreement
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.datapoints import Datapoint, Fields
from shroom_scoring.kinds.schemes import has_class


def describe(dataset: Dataset) -> Fields:
    """Return a dataset's statistics as JSON.

    Without gold, `marked` and `votes` are empty and the agreement is undefined.
    """
    kind, scheme = dataset.kind, dataset.kind.scheme()
    sizes = [kind.size(item.inputs) for item in dataset.items]
    labelled = [(i.gold, size) for i, size in zip(dataset.items, sizes, strict=True) if i.gold]
    marked = {}
    if labelled and scheme:
        marks = np.concatenate([scheme.gold_marks(gold, size) for gold, size in labelled])
        marked = {name: int(has_class(marks, bit).sum()) for bit, name in enumerate(scheme.classes)}
    votes = Counter(len(scheme.votes_in(gold)) if scheme else 0 for gold, _ in labelled)
    counts = kind.display.count_facets(dataset.items)
    return {
        "kind": kind.name,
        "items": len(dataset.items),
        "unit": scheme.unit if scheme else "item",
        "units": sum(sizes),
        "marked": marked,
        "counts": {field: dict(sorted(values.items())) for field, values in counts.items()},
        "votes": {str(count): votes[count] for count in sorted(votes)},
        "agreement": agreement(dataset),
        "agreement_by_criterion": {
            each.name: agreement(dataset, each) for each in kind.criteria if len(kind.criteria) > 1
        },
    }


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
