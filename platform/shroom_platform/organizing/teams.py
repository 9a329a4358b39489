"""What organizers do to teams."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from shroom_platform.access.scores import counting_submissions
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.audit.models import ACCOUNT
from shroom_platform.boards.entries import void
from shroom_platform.boards.standings import refresh_standings
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.common.times import Moment
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.organizing.phases import end_extensions
from shroom_platform.organizing.portions import refuse_if_it_unblinds
from shroom_platform.organizing.trials import boards_after, official_results_stay
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.submissions.uploads import IncomingUpload, prepare_upload, store_upload
from shroom_platform.teams.membership import (
    dismiss,
    email_members,
    ensure_team,
    notify_team,
    refuse_if_full,
    team_named,
    tidy_after_departure,
)
from shroom_platform.teams.models import Member, Team
from shroom_scoring.problems import Problem, listing, refusal


def plan_approving(competition: Competition, members: Sequence[Member], by: User) -> Plan[None]:
    """Plan to admit those of the people who are still waiting, and to email them."""
    waiting = competition.members.filter(pk__in=[each.pk for each in members], is_approved=False)

    def read() -> Effects:
        changes = [
            f'{each} may get the data, and upload for "{each.team}".' for each in waiting.all()
        ]
        return Effects(changes=changes)

    def act() -> None:
        for member in waiting.all():
            found = Member.objects.filter(pk=member.pk)
            found.update(is_approved=True)
            record(competition, by, "teams", f'Approved {ACCOUNT} in "{member.team}".', member.user)
            text = f"You can now take part, in {member.team}."
            email_members(competition, found, "You are in", text)

    return Plan(title="Approve the registration", read=read, act=act, lock=competition.lock)


def plan_removing_member(member: Member, by: User) -> Plan[None]:
    """Plan to take a person out of their team, or to refuse their application."""

    def read() -> Effects:
        if member.is_approved:
            text = f"They leave {member.team}, whose invitation link ends. Its uploads stay."
        else:
            text = f"Their application to {member.team} is refused. They may apply again."
        return Effects(consequences=[consequence("leaves", f"{text} They are told so.")])

    return Plan(
        title=f"Remove {member}",
        read=read,
        act=lambda: dismiss(member, by),
        lock=member.competition.lock,
        reload=[member],
    )


def plan_moving(member: Member, team_name: str, by: User) -> Plan[Team]:
    """Plan to move a person to the named team, which is created if it is new."""
    return Plan(
        title=f"Move {member} to {team_name}",
        read=lambda: _effects_of_moving(member, team_name),
        act=lambda: _move(member, team_name, by),
        lock=member.competition.lock,
        reload=[member],
    )


def _effects_of_moving(member: Member, team_name: str) -> Effects:
    """Say if the move would make a new team, as a mistyped name would, or escape a ruling."""
    dangers = []
    if team_named(member.competition, team_name) is None:
        names = member.competition.teams.values_list("name", flat=True)
        alike = get_close_matches(team_name, names)
        hint = f" Did you mean {listing(alike)}?" if alike else ""
        text = f'There is no team "{team_name}", so this makes one, with a new quota.{hint}'
        dangers.append(consequence("new-team", text))
    if member.team.disqualified_for:
        text = f"The ruling stays with {member.team}, so {member} could compete again."
        dangers.append(consequence("escapes-ruling", text))
    return Effects(consequences=dangers)


def _move(member: Member, team_name: str, by: User) -> Team:
    """Move the person, and return their new team. Uploads stay with the team that sent them."""
    old_team = member.team
    team = ensure_team(member.competition, team_name)
    if team != old_team:
        refuse_if_full(team, 1)
        member.team = team
        member.save(update_fields=["team"])
        text = f'Moved {ACCOUNT} from "{old_team}" to "{team}".'
        record(team.competition, by, "teams", text, member.user)
        tidy_after_departure(old_team, member)
    return team


def _effects_on_boards(
    competition: Competition,
    entries: QuerySet[Entry],
    follows: Sequence[Problem],
    change: Callable[[], object],
) -> Effects:
    """Return the effects of a change to some entries, with the boards before and after it."""
    valid = entries.filter(pk__in=Entry.objects.eligible()).order_by("pk")
    phases = competition.phases.filter(pk__in=valid.values("phase"))
    return Effects(
        consequences=[*follows, *official_results_stay(phases)],
        facts={"entries": list(valid.values_list("pk", "chosen_at"))},
        previews=lambda: boards_after(competition, change),
    )


def _entries_of(*teams: Team) -> QuerySet[Entry]:
    return Entry.objects.filter(submission__team__in=teams)


def _afresh(team: Team) -> Team:
    return Team.objects.get(pk=team.pk)


def plan_merging(team: Team, into: Team, by: User) -> Plan[None]:
    """Plan to move a team's members and uploads into another team, and to delete the first."""
    competition = into.competition

    def act() -> None:
        _merge(_afresh(team), into, by)

    def read() -> Effects:
        if team == into or team.disqualified_for or into.disqualified_for:
            raise refusal("bad-merge", "Pick two different teams, neither of them disqualified.")
        refuse_if_full(into, team.members.count())
        text = (
            f"The members and uploads of {team} go to {into} for good. They share one quota, and "
            "only one of their entries counts on each board."
        )
        follows = [consequence("merges", text)]
        return _effects_on_boards(competition, _entries_of(team, into), follows, act)

    title = f"Merge {team} into {into}"
    return Plan(title=title, read=read, act=act, lock=competition.lock, reload=[team, into])


def _merge(team: Team, into: Team, by: User) -> None:
    """Merge the teams. Of two extensions, the later one is kept."""
    competition = into.competition
    for related in (team.members, team.submissions, team.notices):
        related.update(team=into)
    for extension in team.extensions.all():
        own = into.extensions.filter(phase=extension.phase)
        own.filter(closes_at__lt=extension.closes_at).delete()
        if not own.exists():
            into.extensions.add(extension)
    record(competition, by, "teams", f'Merged "{team}" into "{into}".')
    notify_team(
        into, "Teams merged", f"An organizer merged {team} into {into}, with all its uploads."
    )
    team.delete()
    refresh_standings(competition, team=into)


def plan_ruling(team: Team, reason: str, by: User) -> Plan[None]:
    """Plan to disqualify a team for a reason, or to reinstate it if the reason is empty."""
    competition = team.competition

    def act() -> None:
        Team.objects.filter(pk=team.pk).update(disqualified_for=reason)
        if reason:
            record(competition, by, "teams", f'Disqualified "{team}": {reason}')
            notify_team(team, "Disqualified", f"Your team was disqualified: {reason}")
        else:
            record(competition, by, "teams", f'Reinstated "{team}".')
            notify_team(team, "Reinstated", "Your team is no longer disqualified.")

    def read() -> Effects:
        if bool(reason) == bool(team.disqualified_for):
            raise refusal("changed", "Someone else has done that already.")
        fate = "leaves the boards, and can't upload" if reason else "is back on the boards"
        follows = [consequence("ruling", f"{team} {fate}. Its members are told so.")]
        return _effects_on_boards(competition, _entries_of(team), follows, act)

    title = f"{'Disqualify' if reason else 'Reinstate'} {team}"
    return Plan(title=title, read=read, act=act, lock=competition.lock, reload=[team])


def plan_voiding(submission: Submission, reason: str, by: User, *, refund: bool) -> Plan[None]:
    """Plan to void a submission. It needs confirming if its team is ranked by it."""
    competition = submission.competition

    def act() -> None:
        void(Submission.objects.get(pk=submission.pk), reason, by, refund=refund)

    def read() -> Effects:
        if not counting_submissions(by, competition).filter(pk=submission.pk).exists():
            return Effects()
        text = f"{submission.team} is ranked by it. Another entry counts then, if it has one."
        entries = Entry.objects.filter(submission__team=submission.team_id)
        entries = entries.filter(phase__in=submission.entries.values("phase"))
        return _effects_on_boards(competition, entries, [consequence("counts", text)], act)

    return Plan(title=f"Void submission {submission.pk}", read=read, act=act, lock=competition.lock)


def plan_filing(team: Team, incoming: IncomingUpload, by: User) -> Plan[Submission]:
    """Plan to store an upload that an organizer makes for a team, to any phase that has opened."""
    competition = team.competition
    checked = prepare_upload(competition, team, by, incoming, is_filed=True)
    phases = competition.phases.filter(pk__in=[entry.phase_id for entry in checked.entries])

    def read() -> Effects:
        follows = official_results_stay(phases.all())
        if team.disqualified_for:
            text = f"{team} is disqualified, so the upload is on no board until it is reinstated."
            follows.append(consequence("disqualified", text))
        return Effects(consequences=follows)

    def act() -> Submission:
        submission = store_upload(checked)
        if not submission.is_repeat:
            filed = f"submission {submission.pk}"
            record(competition, by, "results", f'Filed {filed} for "{team}".')
            notify_team(team, "An upload for you", f"An organizer filed {filed} for you.")
        return submission

    title = f"File the upload for {team}"
    return Plan(title=title, read=read, act=act, lock=competition.lock, reload=[team])


@transaction.atomic
def extend(team: Team, phase: Phase, closes: Moment | None, by: User) -> None:
    """Give a team a later deadline in a phase, or end its extension if `closes` is None."""
    team.competition.lock()
    phase.refresh_from_db()
    if closes is None:
        end_extensions(team.extensions.filter(phase=phase), by)
        return
    if phase.is_published:
        raise refusal("published", f"The phase {phase} is published, so it can't be extended.")
    if phase.closes is None or closes.instant <= phase.closes.instant:
        deadline = phase.closes or "never"
        raise refusal("bad-time", f"An extension must end after the phase closes ({deadline}).")
    if closes.instant <= timezone.now():
        text = f"{closes.in_words} has passed. To take a late file, file it for the team."
        raise refusal("bad-time", text)
    refuse_if_it_unblinds(phase)
    until = {"closes_at": closes.instant, "closes_zone": closes.zone}
    team.extensions.update_or_create(phase=phase, defaults=until)
    record(team.competition, by, "rules", f'Extended {phase} for "{team}" to {closes}.')
    notify_team(team, "Extension", f"You can upload to the {phase} phase until {closes.in_words}.")
