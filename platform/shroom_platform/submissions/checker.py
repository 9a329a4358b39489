"""The part of checking an upload that reads its file. It runs in a capped process."""

from dataclasses import dataclass

from shroom_platform.common.capped.child import caps
from shroom_platform.common.stored_json import to_json
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.limits import Limits
from shroom_scoring.predictions.files import (
    prediction_tables,
    read_predictions,
    scaled,
)
from shroom_scoring.predictions.targets import Target, route
from shroom_scoring.problems import Findings, Problem


@dataclass(frozen=True)
class Offer:
    """A board that the upload could be for."""

    phase: str
    split: str
    track: str
    dataset: int
    """The place of its split's inputs in the list of datasets."""
    is_open: bool
    is_chosen: bool
    schedule: str
    """When its split's phases closed and will open, to tell someone whose upload isn't in time."""


def check_file(
    datasets: list[Dataset],
    offers: list[Offer],
    content: bytes,
    name: str,
    fields: FieldChoice,
    limits: Limits,
) -> tuple[dict[Offer, bytes], tuple[Problem, ...]]:
    """Return the predictions as JSON for each board that the file is for, and the warnings."""
    targets = {
        Target(each.phase, each.split, each.track, datasets[each.dataset], each.is_open): each
        for each in offers
    }
    chosen = [target for target, offer in targets.items() if offer.is_chosen]
    open_ones = {offer.dataset for offer in offers if offer.is_open}
    limits = scaled(limits, (datasets[place] for place in open_ones), len(content))
    findings = Findings()
    entries = {}
    with caps(limits):
        tables = prediction_tables(content, name, datasets[0].kind, fields, limits, findings)
        for target, table in route(tables, list(targets), chosen, findings).items():
            if target.is_open:
                entries[targets[target]] = read_predictions(table, target.dataset, fields, findings)
            else:
                text = f"No phase is open for this file. {targets[target].schedule}".strip()
                findings.about(table.name).fault("closed", text, options=("phase",))
    findings.refuse_if_faulty()
    return {offer: to_json(rows) for offer, rows in entries.items()}, findings.warnings
