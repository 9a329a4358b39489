"""Summary statistics of a dataset."""

from collections import Counter

import numpy as np

from shroom_scoring.annotation.agreement import agreement
from shroom_scoring.kinds.annotating import has_class
from shroom_scoring.kinds.datapoints import Dataset, Fields


def describe(dataset: Dataset) -> Fields:
    """Return a dataset's statistics as JSON.

    Without gold, `marked` and `votes` are empty and the agreement is undefined.
    """
    kind, scheme = dataset.kind, dataset.kind.scheme
    sizes = [kind.size(item.inputs) for item in dataset.items]
    labelled = [(i.gold, size) for i, size in zip(dataset.items, sizes, strict=True) if i.gold]
    marked = {}
    if labelled:
        marks = np.concatenate([scheme.gold_marks(gold, size) for gold, size in labelled])
        marked = {name: int(has_class(marks, bit).sum()) for bit, name in enumerate(scheme.classes)}
    votes = Counter(len(scheme.votes_in(gold)) for gold, _ in labelled)
    return {
        "kind": kind.name,
        "items": len(dataset.items),
        "unit": scheme.unit,
        "units": sum(sizes),
        "marked": marked,
        "counts": {k: dict(sorted(v.items())) for k, v in kind.count_facets(dataset).items()},
        "votes": {str(count): votes[count] for count in sorted(votes)},
        "agreement": agreement(dataset),
        "agreement_by_criterion": {
            part.only: agreement(Dataset(part, dataset.items)) for part in kind.parts if part.only
        },
    }
