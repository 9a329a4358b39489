"""Whole outputs on pages, and the groups of them that analysis scores apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shroom_scoring.kinds.analysis import AGREEMENT, Analysis, PilotCase
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.display import Display, Facet
from shroom_scoring.kinds.outputs.criteria import (
    CRITERIA,
    FLAGS,
    OutputCriterion,
    Prediction,
    as_output_criterion,
    criteria_of,
    label_of,
)
from shroom_scoring.kinds.outputs.inputs import TASKS, reference
from shroom_scoring.kinds.schema import TaskSchema

_REFERENCES = {"src": "Source-referential", "tgt": "Target-referential", "either": "Either"}
_FLUENCY = {True: "Fluent", False: "Not fluent", None: ""}


def _has_two_sides(schema: TaskSchema) -> bool:
    return "src" in schema.columns and "tgt" in schema.columns


class OutputDisplay(Display):
    templates = "outputs"

    def __init__(self, schema: TaskSchema) -> None:
        super().__init__(schema)
        self.criteria = criteria_of(schema.task)
        facets = [Facet("task", "Task"), Facet("model", "Checkpoint")]
        facets += [_facet_of(criterion) for criterion in self.criteria if criterion.options]
        self.facets = tuple({facet.field: facet for facet in facets}.values())

    def present(self, inputs: Fields, gold: Fields | None, prediction: Any = None) -> Fields:
        task = inputs.get("task", "")
        shown = inputs | {
            "task_title": TASKS.get(task, task),
            "reference": reference(inputs) if _has_two_sides(self.schema) else "",
        }
        if gold:
            shown["verdicts"] = [_shown_label(each, label_of(each, gold)) for each in self.criteria]
        if prediction:
            shown["predicted"] = [
                self._shown(each, prediction[each.name]) for each in self.criteria
            ]
        return shown

    def _shown(self, criterion: OutputCriterion, prediction: Prediction) -> Fields:
        has_probabilities = self.schema.task.probabilities
        cells = criterion.prediction_cells(prediction, with_probability=has_probabilities)
        del cells[criterion.column]
        return {"label": criterion.verdict(prediction[0]), "probabilities": list(cells.items())}


def _facet_of(criterion: OutputCriterion) -> Facet:
    words = tuple((answer, criterion.word(answer)) for answer in criterion.options.values())
    stands_alone = criterion.verdict(words[0][0]) == words[0][1]
    title = "Label" if stands_alone else criterion.heading
    return Facet(criterion.name, title, (CRITERIA, criterion.name, "answer"), words)


def _shown_label(criterion: OutputCriterion, label: Fields) -> Fields:
    votes = label.get("votes", [])
    if criterion.options:
        counted = True if isinstance(label["answer"], bool) else label["answer"]
        tally = (
            f"{votes.count(counted)} of {len(votes)} votes for {criterion.word(counted).lower()}"
        )
    else:
        tally = f"Votes: {', '.join(map(criterion.word, votes))}"
    has_side = criterion.has_sides and bool(criterion.marks)
    return {
        "label": criterion.verdict(label["answer"]),
        "is_yes": criterion.suspicion(label)[0] if has_side else None,
        "tally": tally if votes else "",
    }


@dataclass(frozen=True)
class OutputAnalysis(Analysis):
    @property
    def has_pilot_study(self) -> bool:
        """Whether the task has the two sides that the study compares."""
        return _has_two_sides(self.schema)

    def pilot_cases(self, inputs: Sequence[Fields], gold: Sequence[Fields]) -> list[PilotCase]:
        criterion = as_output_criterion(self.criterion)
        return [
            PilotCase(
                task=each.get("task") or "No task",
                label=criterion.suspicion(label_of(criterion, labels))[0],
                against_source=labels.get(FLAGS, {}).get("label_src"),
                against_target=labels.get(FLAGS, {}).get("label_tgt"),
                is_fluent=labels.get(FLAGS, {}).get("fluent"),
            )
            for each, labels in zip(inputs, gold, strict=True)
        ]

    def slices(self, inputs: Fields, gold: Fields) -> dict[str, str]:
        label, task = label_of(self.criterion, gold), inputs.get("task", "")
        criterion = as_output_criterion(self.criterion)
        votes = label.get("votes", []) if criterion.options else []
        return {
            "NLG task": TASKS.get(task, task),
            "Reference": _REFERENCES[reference(inputs)] if _has_two_sides(self.schema) else "",
            "Checkpoint": inputs.get("model", ""),
            "Fluency": _FLUENCY[gold.get(FLAGS, {}).get("fluent")],
            AGREEMENT: f"{votes.count(label['answer'])} of {len(votes)} agree" if votes else "",
        }
