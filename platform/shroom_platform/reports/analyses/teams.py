"""The teams of a phase, and how those with each approach did."""

from collections.abc import Mapping, Sequence

from shroom_platform.boards.overall import OverallRow, OverallTable
from shroom_platform.common.exhibits import Content, Exhibit, or_dash
from shroom_platform.competitions.models import Question, QuestionType
from shroom_platform.organizing.roster import Approach
from shroom_platform.teams.profiles import profiles_of

Approaches = Mapping[int | None, Approach]

ANOTHER, NONE = "(another answer)", "(no answer)"


def _teams_by_name(table: OverallTable) -> list[OverallRow]:
    teams = [row for row in table.rows if not row.is_baseline]
    return sorted(teams, key=lambda row: row.name.casefold())


def teams(table: OverallTable, approaches: Approaches) -> Exhibit:
    """Tabulate the teams with their members and affiliations, leaving out what none has given."""
    rows = _teams_by_name(table)
    profiles = profiles_of(row.team_id for row in rows)
    columns: dict[str, Sequence[Content]] = {
        "Team": [row.name for row in rows],
        "Members": [profiles[row.team_id].member_names for row in rows],
        "Affiliation": [profiles[row.team_id].affiliation for row in rows],
        "System": [", ".join(_approach(row, approaches).systems) for row in rows],
    }
    if len(table.tracks) > 1:
        columns["Tracks"] = [row.entered for row in rows]
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    caption = f"Those with a rank in the {table.phase} phase."
    return Exhibit(
        "teams", "Teams", caption, list(filled), list(zip(*filled.values(), strict=True))
    )


def papers(table: OverallTable) -> Exhibit | None:
    """List the links to the teams' papers and code. None if no team has given one."""
    found = _teams_by_name(table)
    profiles = profiles_of(row.team_id for row in found)
    links = [(row.name, profiles[row.team_id]) for row in found]
    rows = [
        [name, what, url]
        for name, profile in links
        for what, url in (("Paper", profile.paper_url), ("Code", profile.code_url))
        if url
    ]
    if not rows:
        return None
    headings = ["Team", "Link", "Address"]
    return Exhibit("papers", "Papers and code", "As the teams gave them.", headings, rows, groups=1)


def _approach(row: OverallRow, approaches: Approaches) -> Approach:
    """Return a team's approach, which is empty if its submissions have moved to another team."""
    return approaches.get(row.team_id, Approach(()))


def by_approach(
    table: OverallTable, approaches: Approaches, questions: Sequence[Question]
) -> Exhibit | None:
    """Count the teams that gave each answer, with their results. None if no choice was made."""
    import pandas as pd  # slow to import, so the site starts without it

    rows: list[list[Content]] = []
    best = set()
    for question in (each for each in questions if each.type != QuestionType.TEXT):
        given = [
            (answer, row.mean, row.rank)
            for row in table.rows
            if not row.is_baseline
            for answer in _answers(_approach(row, approaches), question)
        ]
        frame = pd.DataFrame(given, columns=["answer", "score", "place"]).set_index("answer")
        frame = frame.astype(float)
        if (frame.index == NONE).all():
            continue
        # The table's rows are in the order of their ranks, so a group's first mean is its best.
        figures = frame.groupby("answer").score.agg(["size", "count", "first", "median"])
        answers = [*question.options, *(each for each in (ANOTHER, NONE) if each in frame.index)]
        leading = frame.index[frame.place == frame.place.min()]
        best |= {(len(rows) + answers.index(answer), 4) for answer in leading}
        figures = figures.reindex(answers).fillna({"size": 0, "count": 0})
        for answer, size, ranked, *means in figures.itertuples():
            rows.append([question.text, answer, int(size), int(ranked), *map(or_dash, means)])
    if not rows:
        return None
    score = table.rule.heading if len(table.tracks) > 1 else table.rule.metric.title
    return Exhibit(
        "approaches",
        "Teams by approach",
        "A team counts under each answer that it gave for an entry on a board. "
        f"The scores ({score}) are those of the teams with an overall rank.",
        ["Question", "Answer", "Teams", "Ranked", "Best", "Median"],
        rows,
        groups=1,
        best=best,
    )


def _answers(approach: Approach, question: Question) -> set[str]:
    """Return the groups that a team counts under for a question."""
    given = approach.answers_to(question)
    return {answer if answer in question.options else ANOTHER for answer in given} or {NONE}
