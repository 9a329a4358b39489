"""The teams of a phase, and how those with each approach did."""

from collections.abc import Mapping, Sequence
from statistics import median

from shroom_platform.boards.overall import OverallRow, OverallTable
from shroom_platform.common.exhibits import Content, Exhibit, or_dash
from shroom_platform.competitions.models import Question, QuestionType
from shroom_platform.organizing.approaches import Approach
from shroom_platform.teams.profiles import profiles_of

Approaches = Mapping[int | None, Approach]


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
    rows: list[list[Content]] = []
    best = set()
    for question in questions:
        if question.type == QuestionType.TEXT:
            continue
        groups = _teams_by_answer(table, approaches, question)
        leading = min((row.rank for own in groups.values() for row in own if row.rank), default=0)
        for answer, own in groups.items():
            # The table's rows are in the order of their ranks, so the first mean is the best.
            means = [row.mean for row in own if row.mean is not None]
            top, middle = (means[0], median(means)) if means else (None, None)
            if any(row.rank == leading for row in own):
                best.add((len(rows), 4))
            rows.append([question.text, answer, len(own), len(means), *map(or_dash, (top, middle))])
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


def _teams_by_answer(
    table: OverallTable, approaches: Approaches, question: Question
) -> dict[str, list[OverallRow]]:
    """Group the teams by their answers to a question. It is empty if none has answered."""
    groups: dict[str, list[OverallRow]] = {option: [] for option in question.options}
    others, silent = [], []
    for row in table.rows:
        if row.is_baseline:
            continue
        answers = _approach(row, approaches).answers_to(question)
        for option in groups.keys() & answers:
            groups[option].append(row)
        if not answers:
            silent.append(row)
        elif set(answers) - groups.keys():
            others.append(row)
    if not others and not any(groups.values()):
        return {}
    rest = {"(another answer)": others, "(no answer)": silent}
    return groups | {name: own for name, own in rest.items() if own}
