"""Printing the table of all tracks."""

from shroom_platform.cli.output import print_table
from shroom_platform.common.formatting import format_metric
from shroom_scoring.client.replies import OverallLeaderboard, OverallLeaderboardRow, TrackResult

TRACKS_ACROSS = 5
"""How many tracks fit across a terminal."""


def print_overall(table: OverallLeaderboard) -> None:
    print(f"{table['phase']} / all tracks")
    if not table["rows"]:
        print(
            "Hidden until the results are published.\n" if table["hidden"] else "No scores yet.\n"
        )
        return
    mean = "mean rank" if table["overall"] == "mean-rank" else f"mean {table['metric']}"
    standings = [
        [row["rank"] or "", _name(row), _mean(row), row["entered"]] for row in table["rows"]
    ]
    print_table(["rank", "team", mean, "entered"], standings)
    slugs = list(table["tracks"])
    for start in range(0, len(slugs), TRACKS_ACROSS):
        block = slugs[start : start + TRACKS_ACROSS]
        rows = [
            [_name(row), *(_result(row["tracks"].get(slug)) for slug in block)]
            for row in table["rows"]
        ]
        print()
        print_table(["team", *(table["tracks"][slug] for slug in block)], rows)
    print(f"In brackets, the rank on each track. {table['rule']}\n")


def _name(row: OverallLeaderboardRow) -> str:
    if not row["baseline"]:
        return row["team"]
    return f"{row['team']} (proxy baseline)" if row["proxy"] else f"{row['team']} (baseline)"


def _mean(row: OverallLeaderboardRow) -> str:
    return "" if row["mean"] is None else format_metric(row["mean"])


def _result(result: TrackResult | None) -> str:
    if result is None:
        return ""
    score = format_metric(result["score"])
    return f"{score} ({result['rank']})" if result["rank"] else score
