"""Comparing several systems' predictions, with no server."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypedDict

from shroom_scoring.analysis.errors import differing
from shroom_scoring.datasets.splits import Split
from shroom_scoring.files.sources import Source, read_source
from shroom_scoring.kinds.analysis import side_by_side
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.limits import Limits
from shroom_scoring.predictions.offline import (
    Answered,
    Checked,
    check_predictions,
    mean_of_tracks,
    refuse_if_unscorable,
    score_track,
    tracks_left_out,
)
from shroom_scoring.predictions.scores import Result, html_table, with_interval
from shroom_scoring.problems import Problem, Refused, refusal
from shroom_scoring.uncertainty.paired import all_pairs, is_significant
from shroom_scoring.uncertainty.resamples import Interval, Resampled


class System(NamedTuple):
    name: str
    predictions: Source
    choice: FieldChoice


class PairedTest(TypedDict):
    first: str
    second: str
    metric: str
    difference: float | None
    interval: Interval | None
    test: str
    p_value: float | None
    p_holm: float | None


class DifferingItem(TypedDict):
    row: int
    id: object
    output: str
    errors: list[int]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    systems: list[str]
    results: list[Result]
    """In the order of `systems`."""
    pairs: list[PairedTest]
    """For each metric in turn, each pair of systems. A difference is the first less the second."""
    items: list[DifferingItem] | None = None
    """The datapoints that two systems label differently. None for more systems, or for a mean."""
    tracks: dict[str, "Comparison"] = field(default_factory=dict)
    """The comparison on each track, if there are several. The other fields are of their means."""

    def _repr_html_(self) -> str:
        scores = [[name, *r.cells()] for name, r in zip(self.systems, self.results, strict=True)]
        notes = [warning.description for result in self.results for warning in result.warnings]
        tests = [
            [
                *(pair["metric"], pair["first"], pair["second"]),
                with_interval(pair["difference"], pair["interval"]),
                with_interval(pair["p_holm"], None),
                "They differ" if is_significant(pair["p_holm"]) else "Can't be told apart",
            ]
            for pair in self.pairs
        ]
        headings = ["Metric", "A", "B", "A less B", "Holm's p", "At 5%"]
        scored = html_table(["System", *self.results[0].metrics], scores)
        return scored + html_table(headings, tests, notes)


def compare_systems(
    systems: Sequence[System], splits: Sequence[Split], limits: Limits | None = None
) -> Comparison:
    """Score the systems on the tracks that all of them cover, and test each pair."""
    checked = _check_all(systems, splits, limits)
    shared = set.intersection(*({a.split.name for a in each.answered} for each in checked))
    if not shared:
        text = "The predictions are for different splits or tracks, so they can't be compared."
        raise refusal("which-split", text)
    names = [system.name for system in systems]
    answered = [[a for a in each.answered if a.split.name in shared] for each in checked]
    scores = [list(map(score_track, own)) for own in answered]
    tracks = {
        of_track[0].split.title: _compare(names, scored, _differing_items(of_track))
        for of_track, scored in zip(
            zip(*answered, strict=True), zip(*scores, strict=True), strict=True
        )
    }
    if len(tracks) == 1:
        [whole] = tracks.values()
    else:
        whole = replace(_compare(names, list(map(mean_of_tracks, answered, scores))), tracks=tracks)
    results = [
        result.with_warnings([_in_system(name, each) for each in own.warnings + result.warnings])
        for name, own, result in zip(names, checked, whole.results, strict=True)
    ]
    left_out = tracks_left_out(answered[0], splits)
    results[0] = results[0].with_warnings(results[0].warnings + left_out)
    return replace(whole, results=results)


def _check_all(
    systems: Sequence[System], splits: Sequence[Split], limits: Limits | None
) -> list[Checked]:
    """Check every system before refusing, so that all their faults are reported at once."""
    checked, faults = [], []
    for system in systems:
        try:
            file = read_source(system.predictions, system.name)
            checked.append(check_predictions(file, splits, system.choice, limits))
            refuse_if_unscorable(checked[-1], file)
        except Refused as refused:
            faults += [_in_system(system.name, problem) for problem in refused.problems]
    if faults:
        raise Refused(*dict.fromkeys(faults))
    return checked


def _in_system(name: str, problem: Problem) -> Problem:
    """Say which system a problem is about, as runs in several folders often share a file name."""
    if problem.code == "no-gold":
        return problem
    if name.endswith(problem.file):
        return replace(problem, file=name)
    return replace(problem, file=f"{name}: {problem.file}")


def _compare(
    names: list[str],
    scores: Sequence[tuple[Result, Resampled]],
    items: list[DifferingItem] | None = None,
) -> Comparison:
    results, resamples = [score[0] for score in scores], [score[1] for score in scores]
    pairs = [
        PairedTest(
            first=names[pair.first],
            second=names[pair.second],
            metric=metric,
            difference=pair.difference.value,
            interval=pair.difference.interval,
            test=pair.difference.test,
            p_value=pair.difference.p_value,
            p_holm=pair.corrected,
        )
        for metric in results[0].metrics
        for pair in all_pairs(resamples, metric)
    ]
    return Comparison(systems=names, results=results, pairs=pairs, items=items)


def _differing_items(systems: Sequence[Answered]) -> list[DifferingItem] | None:
    if len(systems) != 2:
        return None
    dataset = systems[0].split.dataset
    kind, gold = dataset.kind, list(dataset.gold.values())
    judged = [
        side_by_side(
            [
                kind.analysis(criterion).judge(gold, [each.predictions[k] for k in dataset.gold])
                for criterion in kind.criteria
            ]
        )
        for each in systems
    ]
    return [
        DifferingItem(
            row=each.position + 1,
            id=dataset.items[each.position].inputs.get("id"),
            output=dataset.items[each.position].inputs.get(kind.schema.output_field, ""),
            errors=[each.first_errors, each.second_errors],
        )
        for each in differing(*judged)
    ]
