"""What stands in for a kind whose package is gone, so that its competitions' pages still open."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import FieldChoice, Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.judging import Judged
from shroom_scoring.metrics import Metric
from shroom_scoring.metrics.registry import missing_metric
from shroom_scoring.problems import Findings, refusal


class MissingKind(Kind):
    def refuse(self) -> NoReturn:
        text = f'No installed package provides the kind "{self.name}". An admin must install it.'
        raise refusal("missing-kind", text)

    def read_gold(self, table: Table, findings: Findings) -> NoReturn:
        self.refuse()

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> NoReturn:
        self.refuse()

    @cached_property
    def plain_metrics(self) -> tuple[Metric, ...]:
        reason = f'no installed package provides the kind "{self.name}"'
        return tuple(missing_metric(name, reason) for name in self.task.metrics)

    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        """Judge no unit of any datapoint."""
        no_flags, no_numbers = np.zeros(0, dtype=bool), np.zeros(0)
        return Judged(
            sizes=np.zeros(len(gold), dtype=np.intp),
            labels=no_flags,
            shares=no_numbers,
            flags=no_flags,
            probabilities=no_numbers,
        )

    def sample_predictions(self) -> list[Fields]:
        return []
