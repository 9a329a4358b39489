"""The study of one entry, which shows where it goes wrong."""

from dataclasses import dataclass
from typing import Any, Literal

from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import systems_for, view_scores
from shroom_platform.common.exhibits import Exhibit
from shroom_platform.studies.subjects import diagnosis
from shroom_platform.studies.systems import Datapoints, datapoints_for, entry_name
from shroom_platform.submissions.models import Entry
from shroom_scoring.analysis.errors import confident_errors

Obstacle = Literal["scores-hidden", "not-scored", "gold-hidden"]
"""Why a viewer gets no study of an entry."""


@dataclass(frozen=True)
class EntryStudy:
    score_id: int
    datapoints: Datapoints
    predictions: list[Any]
    slices: Exhibit
    confusion: Exhibit | None
    """This and what follows are empty for a kind that doesn't tell right labels from wrong."""
    charts: list[Exhibit]
    errors: list[int]
    """The positions of the datapoints with a wrong label, the most confident error first."""

    @property
    def exhibits(self) -> list[Exhibit]:
        if self.confusion is None:
            return [self.slices]
        return [self.slices, self.confusion, *self.charts, self.error_list]

    @property
    def error_list(self) -> Exhibit:
        """A table of all the errors, by which they can be found in the split's file."""
        inputs = self.datapoints.inputs
        return Exhibit(
            "errors",
            "Errors",
            f"Datapoints with a wrong label: {len(self.errors):,}. The most confident come first.",
            ["Number", "Id", "Output"],
            [
                [place + 1, str(inputs[place].get("id", "")), self._output(place)]
                for place in self.errors
            ],
        )

    def _output(self, place: int) -> str:
        return str(self.datapoints.inputs[place][self.datapoints.split.kind.schema.output_field])


def study_entry(entry: Entry, viewer: Viewer, criterion: str = "") -> EntryStudy | Obstacle:
    """Study an entry on the last version that it was scored on, or say what prevents that."""
    scores = view_scores(viewer, entry.submission)
    if entry not in scores:
        return "scores-hidden"
    score = scores[entry]
    if score is None or not (systems := systems_for(viewer, {score.pk: entry_name(entry)})):
        return "not-scored"
    datapoints = datapoints_for(viewer, entry.split, score.version, criterion)
    if datapoints is None:
        return "gold-hidden"
    predictions, unit = datapoints.predictions(systems[0]), entry.split.kind.display.unit
    slices, judged = diagnosis.slices(datapoints, predictions), datapoints.judge(predictions)
    if judged.is_empty:
        return EntryStudy(score.pk, datapoints, predictions, slices, None, [], [])
    return EntryStudy(
        score_id=score.pk,
        datapoints=datapoints,
        predictions=predictions,
        slices=slices,
        confusion=diagnosis.confusion(judged, datapoints.analysis.criterion, unit),
        charts=[*diagnosis.threshold_curves(judged, unit), diagnosis.calibration(judged, unit)],
        errors=confident_errors(judged),
    )
