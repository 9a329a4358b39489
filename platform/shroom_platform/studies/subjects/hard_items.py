"""The datapoints that a board's systems get wrong."""

from collections.abc import Sequence

from shroom_platform.access.scores import System
from shroom_platform.common.exhibits import Content, Exhibit
from shroom_platform.studies.systems import Datapoints
from shroom_scoring.analysis.errors import contradicted, hardest

BEST = 5

Notes = list[tuple[int, str]]
"""The positions of datapoints, each with a remark to show above it."""


def item_lists(datapoints: Datapoints, systems: Sequence[System]) -> list[tuple[Exhibit, Notes]]:
    """List the hardest datapoints, and those on which the best systems all oppose the gold.

    The systems must be in the board's order. Baselines count only on a board with no teams.
    """
    counted = [system for system in systems if system.team_id] or systems
    if not counted:
        return []
    judged = [datapoints.judge(datapoints.predictions(system)) for system in counted]
    if judged[0].is_empty:
        return []
    kind, best = datapoints.split.kind, counted[:BEST]
    shares, opposed = hardest(judged), contradicted(judged[:BEST])

    def table(name: str, title: str, caption: str, heading: str, by: dict[int, float]) -> Exhibit:
        rows: list[list[Content]] = [
            [at + 1, datapoints.keys[at], value, datapoints.inputs[at][kind.schema.output_field]]
            for at, value in by.items()
        ]
        return Exhibit(name, title, caption, ["Row", "Key", heading, "Output"], rows)

    def units(at: int) -> str:
        size = judged[0].sizes[at]
        return f" on {opposed[at]:,} of {size:,} {kind.display.unit}" if size > 1 else ""

    hard = table(
        "hardest",
        "The hardest datapoints",
        f"By the share of wrong labels from the board's systems ({len(counted):,}).",
        "Share of wrong labels",
        shares,
    )
    doubtful = table(
        "contradicted",
        "Where the best systems all contradict the gold",
        f"{len(opposed):,} of {len(datapoints.keys):,} datapoints, on which the gold may be worth "
        f"a second look. The systems are {', '.join(system.name for system in best)}.",
        f"Contradicted {kind.display.unit}",
        dict(opposed),
    )
    return [
        (hard, [(at, f"{share:.0%} of the labels are wrong") for at, share in shares.items()]),
        (doubtful, [(at, f"All oppose the gold{units(at)}") for at in opposed]),
    ]
