"""The interface that each kind of task implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar

from shroom_scoring.files.rows import rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.analysis import Analysis, Judged
from shroom_scoring.kinds.baselines import Baselines
from shroom_scoring.kinds.criteria import HALLUCINATION, Criterion
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.display import Display
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.kinds.metrics import TaskMetrics, metric_of
from shroom_scoring.kinds.schema import RELEASE, TaskSchema
from shroom_scoring.kinds.schemes import Scheme
from shroom_scoring.kinds.task import Task
from shroom_scoring.metrics.evaluation import Pairing
from shroom_scoring.problems import Findings


class Kind(ABC):
    """Reads, checks, writes and scores the files of one shape of task. `kind_of` makes one.

    A subclass needs only its roles and the abstract methods. Display, baselines, analysis and
    annotation are separate objects, which it may offer in place of the plain ones.
    """

    roles: ClassVar[Mapping[str, str]] = {"source": "source", "output": "output"}
    """The stored name of each role that an input may have, in the order of downloads."""
    gold_roles: ClassVar[Mapping[str, str]] = {}
    """The stored name of each role that holds gold."""
    usual_metrics: ClassVar[tuple[str, ...]] = ()
    """The metrics of a task that names none."""
    criterion_type: ClassVar[type[Criterion] | None] = None
    """The class of its `[[criteria]]` tables, if it takes any."""

    _schema_type: ClassVar[type[TaskSchema]] = TaskSchema
    _display_type: ClassVar[type[Display]] = Display
    _baselines_type: ClassVar[type[Baselines]] = Baselines
    _analysis_type: ClassVar[type[Analysis]] = Analysis

    def __init__(self, task: Task) -> None:
        self.task, self.name = task, task.kind_name
        self.criteria = task.criteria or (HALLUCINATION,)
        self.schema = self._schema_type(task, self.roles, self.gold_roles)
        self.columns = self.schema.columns
        self.display = self._display_type(self.schema)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kind) and (type(self), self.task) == (type(other), other.task)

    def __hash__(self) -> int:
        return hash(self.task)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.task,)

    # Reading

    def read_inputs(self, table: Table, findings: Findings) -> Iterator[Fields]:
        """Read each row's inputs, for the kind's own roles."""
        for row in rows_of(table, findings):
            yield {
                field: self.columns.text(row, field, required=field == self.schema.output_field)
                for field in self.roles.values()
                if field in self.columns
            }

    @abstractmethod
    def read_gold(self, table: Table, findings: Findings) -> Iterator[Fields] | None:
        """Read each row's gold as JSON, or return None for an unlabelled file."""

    @abstractmethod
    def read_predictions(self, table: Table, choice: FieldChoice, findings: Findings) -> list[Any]:
        """Read each row's prediction as JSON. A faulty row gives None."""

    # Checking

    def task_faults(self) -> Iterator[str]:
        """Yield a sentence for each setting of its task that this kind can't work with."""
        if self.criterion_type and not self.task.criteria:
            yield f"A {self.name} task needs at least one [[criteria]] table."

    def size(self, inputs: Fields) -> int:
        """Return a datapoint's number of units. Its gold and predictions fit only that number."""
        return 1

    def checked_gold(self, gold: Fields, inputs: Fields, name: str, findings: Findings) -> Fields:
        """Check and complete gold that came without texts, once the datapoint `name` has them."""
        return gold

    def checked_prediction(
        self, prediction: Any, inputs: Fields, name: str, findings: Findings
    ) -> Any:
        """Check a prediction against the datapoint `name`, and return it as it is stored."""
        return prediction

    @property
    def checks_predictions(self) -> bool:
        return type(self).checked_prediction is not Kind.checked_prediction

    # Writing

    def export(self, inputs: Fields, gold: Fields | None, spelling: str = RELEASE) -> Fields:
        """Return a datapoint as a row of a dataset file, under the task's own column names."""
        row = self.schema.export_inputs(inputs)
        if gold:
            row |= self._export_gold(inputs, gold, spelling)
        if spelling == RELEASE:
            return row
        return {self.columns.respell(column, spelling): value for column, value in row.items()}

    def _export_gold(self, inputs: Fields, gold: Fields, spelling: str) -> Fields:
        return {self.columns[f]: value for f, value in gold.items() if f in self.columns}

    @abstractmethod
    def sample_predictions(self) -> list[Fields]:
        """Return a row or two of a predictions file, without ids, to show participants."""

    def canonical_gold(self, gold: Fields) -> Fields:
        """Return the gold as it is hashed and compared, without what no score depends on."""
        return gold

    # Scoring

    @cached_property
    def metrics(self) -> TaskMetrics:
        return self._metrics_named(
            self.task.metrics or (*self.task.own_metrics, *self.usual_metrics)
        )

    def _metrics_named(self, names: Sequence[str]) -> TaskMetrics:
        plain = tuple(metric_of(self.task, name) for name in names)
        return TaskMetrics(self.task, plain, self.criteria, self._pairings)

    def gold_cells(self, gold: Fields) -> Fields:
        """Return the columns in which a task's own metric gets a datapoint's gold."""
        return gold

    def predicted_cells(self, prediction: Any) -> Fields:
        """Return the columns in which a task's own metric gets a prediction."""
        return prediction if isinstance(prediction, dict) else {"prediction": prediction}

    def _pairings(
        self, criterion: Criterion, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> dict[str, Pairing]:
        """Return what a criterion's metrics are computed on, by the prefix that their names get."""
        return {"": Pairing(gold, predictions)}

    # The objects that a kind offers

    @cached_property
    def baselines(self) -> Baselines:
        return self._baselines_type(self.schema, self.metrics)

    def analysis(self, criterion: Criterion | None = None) -> Analysis:
        """Return how a criterion is studied, by default the first."""
        criterion = criterion or self.criteria[0]
        judge = partial(self._judge, criterion)
        # Pages never run a task's own metrics. A task that has no others is analysed by its kind's
        # usual ones.
        named = self.metrics if self.metrics.ordinary else self._metrics_named(self.usual_metrics)
        metrics, can_judge = named.about(criterion), self._can_judge(criterion)
        return self._analysis_type(self.schema, criterion, metrics, judge, can_judge)

    def judge(self, gold: Sequence[Fields], predictions: Sequence[Any]) -> Judged:
        """Line up gold and predictions. Without this, there are no curves or lists of errors."""
        return Judged.nothing(len(gold))

    def _can_judge(self, criterion: Criterion) -> bool:
        return type(self).judge is not Kind.judge

    def _judge(
        self, criterion: Criterion, gold: Sequence[Fields], predictions: Sequence[Any]
    ) -> Judged:
        return self.judge(gold, predictions)

    def scheme(self, criterion: Criterion | None = None) -> Scheme | None:
        """Return how all criteria, or just one, are voted on. None if the site can't ask that."""
        return None
