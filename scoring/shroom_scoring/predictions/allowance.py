"""Scale the limits on a predictions file to the splits that it may be for."""

from collections.abc import Iterable
from dataclasses import replace

from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.limits import MEGABYTE, Limits

ROWS_PER_DATAPOINT = 4
VALUES_PER_DATAPOINT = 50
VALUES_PER_UNIT = 6
"""Enough for a span with a class and a probability on every character."""

_BYTES_PER_VALUE = 100
_VALUES_PER_SECOND = 500_000
_MEMORY_PER_BYTE_SENT = 12
_MEGABYTES_SENT_PER_SECOND = 2


def scaled(limits: Limits, datasets: Iterable[Dataset], file_size: int) -> Limits:
    """Return the limits for a file of this many bytes with predictions for these splits.

    There is room for the file to repeat each datapoint's inputs and gold beside its predictions.
    """
    datapoints, bulk = 0, 0
    for dataset in datasets:
        datapoints += len(dataset.items)
        bulk += dataset.bulk
    values = VALUES_PER_DATAPOINT * datapoints + VALUES_PER_UNIT * bulk
    memory = _BYTES_PER_VALUE * values + _MEMORY_PER_BYTE_SENT * file_size
    seconds = values // _VALUES_PER_SECOND + file_size // MEGABYTE // _MEGABYTES_SENT_PER_SECOND
    return replace(
        limits,
        rows=min(limits.rows, limits.spare_rows + ROWS_PER_DATAPOINT * datapoints),
        values=min(limits.values, limits.spare_values + values),
        check_mb=limits.check_mb + memory // MEGABYTE,
        check_seconds=limits.check_seconds + seconds,
    )
