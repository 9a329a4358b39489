"""What stands in for a kind whose package is gone, so that its competitions' pages still open."""

from collections.abc import Sequence
from typing import Any, NoReturn

from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import FieldChoice, Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import Findings, refusal


class MissingKind(Kind):
    def _refuse(self) -> NoReturn:
        text = f'No installed package provides the kind "{self.name}". An admin must install it.'
        raise refusal("missing-kind", text)

    def read_gold(self, table: Table, findings: Findings) -> NoReturn:
        self._refuse()

    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> NoReturn:
        self._refuse()

    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> NoReturn:
        self._refuse()

    def evaluate(
        self, gold: Sequence[Fields], predictions: Sequence[Any], findings: Findings
    ) -> NoReturn:
        self._refuse()

    def sample_predictions(self) -> list[Fields]:
        return []
