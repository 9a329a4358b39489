"""The lists of teams and participants, with each team's results, systems and answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from shroom_platform.access.permissions import Viewer
from shroom_platform.access.scores import entries_on, view_board
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.boards.overall import overall_table
from shroom_platform.boards.view import BoardView, by_phase, main_board
from shroom_platform.common.forms import search_terms, searchable
from shroom_platform.common.tables import Cell, Table
from shroom_platform.competitions.answers import choices_in, joined
from shroom_platform.competitions.models import Competition, Question, QuestionType
from shroom_platform.datasets.boards import boards_of
from shroom_platform.submissions.models import Submission
from shroom_platform.teams.models import Acceptance, Member, Team
from shroom_platform.teams.profiles import FIELDS, profile_of


def find_teams(competition: Competition, search: str) -> QuerySet[Team]:
    """Return the teams whose name, or a member's name or address, contains each search term.

    Each team has the number of its submissions as `uploads`.
    """
    teams = competition.teams.all()
    for term in search_terms(search):
        names = competition.teams.values_list("pk", "name")
        named = [pk for pk, name in names if searchable(term) in searchable(name)]
        people = Q(user__username__icontains=term) | Q(user__email__icontains=term)
        has_person = Exists(competition.members.filter(people, team=OuterRef("pk")))
        teams = teams.filter(Q(pk__in=named) | has_person)
    teams = teams.annotate(uploads=Count("submissions"))
    return teams.order_by("name_key").prefetch_related("members__user")


def applicants(competition: Competition) -> QuerySet[Member]:
    """Return the people who are waiting for approval."""
    return competition.members.select_related("user", "team").filter(is_approved=False)


def members_with_email(competition: Competition) -> QuerySet[Member]:
    """Return the approved participants who have an email address."""
    approved = competition.members.select_related("user").filter(is_approved=True)
    return approved.exclude(user__email="")


def members_with_acceptances(team: Team) -> list[tuple[Member, Acceptance | None]]:
    """Return each member of the team with their latest acceptance of the terms."""
    acceptances = team.competition.acceptances.filter(user__memberships__team=team)
    latest = {each.user_id: each for each in acceptances}
    return [(member, latest.get(member.user_id)) for member in team.members.select_related("user")]


def export_contacts(competition: Competition, by: User) -> Table:
    """Return every participant's team and address, and record the download in the audit log."""
    record(competition, by, "download", "Downloaded the participants' contacts.")
    current = competition.acceptances.filter(terms=competition.terms)
    accepted = {each.user_id: each.accepted_at.isoformat(timespec="seconds") for each in current}
    members = competition.members.select_related("team", "user").order_by("team__name_key", "pk")
    rows = [
        (
            member.team.name,
            member.user.username,
            member.user.email,
            _status(member),
            accepted.get(member.user_id),
        )
        for member in members
    ]
    return Table(["team", "account", "email", "status", "accepted_current_terms"], rows)


def _status(member: Member) -> str:
    if member.team.disqualified_for:
        return "disqualified"
    return "approved" if member.is_approved else "waiting"


@dataclass(frozen=True)
class Approach:
    """What a team has said of its systems. It may have said different things for two tracks."""

    submissions: Sequence[Submission]

    @property
    def systems(self) -> list[str]:
        return _distinct(submission.system for submission in self.submissions)

    def answers_to(self, question: Question) -> list[str]:
        """Return the different answers given. An answer of several choices gives each of them."""
        answers = _distinct(each.answers.get(question.slug, "") for each in self.submissions)
        if question.type == QuestionType.TEXT:
            return answers
        return _distinct(
            choice for answer in answers for choice in choices_in(question, answer) or [answer]
        )


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def approaches_on(views: Sequence[BoardView]) -> dict[int | None, Approach]:
    """Return each team's approach by the team's id, from its submissions that are on the boards."""
    team_of: dict[int, int] = {}
    for view in views:
        behind = entries_on(view)
        team_of |= {
            behind[row.score_id][0]: row.team_id
            for row in view.rows
            if row.team_id and row.score_id in behind
        }
    by_team = defaultdict(list)
    counted = Submission.objects.filter(pk__in=team_of).only("system", "answers")
    for submission in counted.order_by("pk"):
        by_team[team_of[submission.pk]].append(submission)
    return {team: Approach(own) for team, own in by_team.items()}


def export_teams(competition: Competition, by: User) -> Table:
    """Return the `team_table`, and record the download in the audit log."""
    record(competition, by, "download", "Downloaded the list of teams.")
    return team_table(by, competition)


def team_table(viewer: Viewer, competition: Competition) -> Table:
    """Return a row for each team, with its profile, its overall results and its answers.

    Systems and answers are those that count in the main phase, or else the team's latest.
    """
    views = [view_board(viewer, board) for board in boards_of(competition)]
    entered = by_phase(view for view in views if view.has_teams)
    approaches: dict[int | None, Approach] = {}
    if entered:
        main = main_board([own[0].board for own in entered.values()])
        approaches = approaches_on(entered[main.phase])
    tables = [overall_table(own) for own in entered.values()]
    results = [{row.team_id: row for row in table.rows} for table in tables]
    questions = list(competition.questions.all())

    headings = ["team", *FIELDS, "disqualified", "uploads", "systems"]
    headings += [f"{each.phase}_{part}" for each in tables for part in ("entered", "rank", "mean")]
    headings += [f"answer: {question.slug}" for question in questions]
    rows = []
    for team in competition.teams.annotate(uploads=Count("submissions")).order_by("name_key"):
        approach = approaches.get(team.pk) or Approach(list(team.submissions.all()[:1]))
        cells: list[Cell] = [team.name, *asdict(profile_of(team)).values()]
        cells += [bool(team.disqualified_for), team.uploads, joined(approach.systems)]
        for by_team in results:
            row = by_team.get(team.pk)
            cells += [row.entered, row.rank, row.mean] if row else [0, None, None]
        rows.append(cells + [joined(approach.answers_to(question)) for question in questions])
    return Table(headings, rows)
