"""The groups of binary datapoints that are scored apart."""

from shroom_scoring.kinds.binary import schema
from shroom_scoring.kinds.binary.schema import HALLUCINATION
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.judging import AGREEMENT, PilotCase

_REFERENCES = {"src": "Source-referential", "tgt": "Target-referential", "either": "Either"}
_FLUENCY = {True: "Fluent", False: "Not fluent", None: ""}


def slices(inputs: Fields, gold: Fields) -> dict[str, str]:
    votes, task = gold.get("labels", []), inputs.get("task", "")
    return {
        "NLG task": schema.TASKS.get(task, task),
        "Reference": _REFERENCES[schema.reference(inputs)],
        "Checkpoint": inputs.get("model", ""),
        "Fluency": _FLUENCY[gold.get("fluent")],
        AGREEMENT: f"{votes.count(gold['label'])} of {len(votes)} agree" if votes else "",
    }


def pilot_case(inputs: Fields, gold: Fields) -> PilotCase:
    return PilotCase(
        task=inputs.get("task") or "No task",
        label=gold["label"] == HALLUCINATION,
        against_source=gold.get("label_src"),
        against_target=gold.get("label_tgt"),
        is_fluent=gold.get("fluent"),
    )
