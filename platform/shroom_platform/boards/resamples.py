"""Keeping each score's resamples, so that comparing scores is only arithmetic."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from shroom_platform.boards.models import PartResamples, Resamples
from shroom_platform.competitions.models import Part
from shroom_scoring.kinds.base import Kind
from shroom_scoring.metrics.counts import Values
from shroom_scoring.uncertainty.resamples import Metrics, Resampled

_NUMBER = "<f4"


def pack_resamples(score_id: int, kind: Kind, resampled: Resampled) -> Resamples:
    """Pack a score's resamples into an unsaved row, for the metrics that boards show."""
    return Resamples(score_id=score_id, **_packed([each.name for each in kind.metrics], resampled))


def replace_resamples(score_id: int, kind: Kind, resampled: Resampled, other: Part | None) -> None:
    """Store a score's new resamples. Call it before the score itself gets its new values.

    Those of metrics that the kind no longer has are kept, for paired tests of published results.
    """
    names = [metric.name for metric in kind.metrics]
    old = load_resamples([score_id], other).get(score_id, resampled)
    retired = {name: value for name, value in old.metrics.items() if name not in resampled.metrics}
    hits = old.hits if old.size == resampled.size else {}  # grouped scores have no exact test
    both = replace(resampled, values=old.values | resampled.values, hits=hits | resampled.hits)
    fields = _packed([*names, *retired], both)
    fields["layout"]["retired"] = retired
    if other:
        PartResamples.objects.update_or_create(fields, score_id=score_id, part=other)
    else:
        Resamples(score_id=score_id, **fields).save()


def update_resamples(score_id: int, other: Part | None, metric: str, values: Values) -> None:
    """Store the resamples of one metric that were computed after the rest of its score."""
    stored = PartResamples.objects.filter(part=other) if other else Resamples.objects.all()
    row = stored.get(score=score_id)
    names = row.layout["vectors"]
    vectors = np.frombuffer(row.vectors, _NUMBER).reshape(len(names), -1).copy()
    vectors[names.index(metric)] = values
    row.vectors = vectors.tobytes()
    row.save(update_fields=["vectors"])


def _packed(names: list[str], resampled: Resampled) -> dict[str, Any]:
    return {
        "layout": {"size": resampled.size, "vectors": names, "hits": list(resampled.hits)},
        "vectors": np.array([resampled.values[name] for name in names], dtype=_NUMBER).tobytes(),
        "hits": np.packbits(np.array(list(resampled.hits.values()), dtype=bool)).tobytes(),
    }


def load_resamples(score_ids: Iterable[int], other: Part | None = None) -> dict[int, Resampled]:
    """Return the resamples of each of these scores that has any, by the score's id.

    They are those of the score's own part, or of one of its `other_parts`.
    """
    stored = PartResamples.objects.filter(part=other) if other else Resamples.objects.all()
    values = f"score__other_parts__{other}__metrics" if other else "score__metrics"
    rows = stored.filter(score__in=score_ids).values_list(
        "score", values, "layout", "vectors", "hits"
    )
    return {
        pk: _unpacked(
            layout.get("retired", {}) | (metrics or {}), layout, bytes(vectors), bytes(hits)
        )
        for pk, metrics, layout, vectors, hits in rows
    }


def _unpacked(metrics: Metrics, layout: dict[str, Any], vectors: bytes, hits: bytes) -> Resampled:
    size, names, exact = layout["size"], layout["vectors"], layout["hits"]
    values = np.frombuffer(vectors, _NUMBER).reshape(len(names), -1)
    bits = np.unpackbits(np.frombuffer(hits, np.uint8), count=size * len(exact)).view(bool)
    return Resampled(
        metrics={name: metrics[name] for name in names},
        values=dict(zip(names, values, strict=True)),
        hits=dict(zip(exact, bits.reshape(len(exact), size), strict=True)),
        size=size,
    )
