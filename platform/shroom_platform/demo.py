"""Setting up the demo competition, through the same actions as a real one."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from shroom_fixtures import binary
from shroom_platform.accounts.actions import add_user, generate_password, issue_token
from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.importing import apply_import
from shroom_platform.datasets.planning import Choices, plan_import
from shroom_platform.packing import NamedFile, pack
from shroom_platform.submissions.uploading import Sending, submit_for_team
from shroom_platform.teams.actions import create_team, ensure_team, join_team
from shroom_scoring.problems import refusal

TEAM = "Demo team"


@transaction.atomic
def set_up_demo() -> list[str]:
    """Add the demo if it isn't there, and renew its logins. Returns the lines to print."""
    competition = Competition.objects.filter(slug=binary.SLUG).first() or _create()
    if not competition.is_demo:
        raise refusal(
            "demo", f'"{binary.SLUG}" is a real competition here, so the demo is not added.'
        )
    admin, participant = _account("demo-admin", admin=True), _account("demo-participant")
    join_team(participant, ensure_team(competition, TEAM))
    sample = settings.DATA_DIR / binary.SAMPLE_NAME
    sample.write_bytes(binary.sample())
    return [
        "Demo logins, new at each start:",
        f"  {admin.username:<18}{generate_password(admin)}",
        f"  {participant.username:<18}{generate_password(participant)}",
        f"Participant's token: {issue_token(participant, 'Demo token')}",
        f"A sample to upload:  {sample}",
    ]


def _create() -> Competition:
    files = [NamedFile(name, content) for name, content in binary.splits().items()]
    competition = apply_import(plan_import(files, Choices(binary.SLUG, open=True)))
    competition.title, competition.description = binary.TITLE, binary.DESCRIPTION
    competition.notice, competition.is_demo = binary.NOTICE, True
    competition.save()
    competition.attachments.create(name=binary.SAMPLE_NAME, packed=pack(binary.sample()))
    for system in binary.SYSTEMS:
        team = create_team(competition, system.team)
        for name, content in binary.uploads(system).items():
            sending = Sending(NamedFile(name, content), timezone.now(), system=system.name)
            submit_for_team(team, None, sending)
    return competition


def _account(name: str, *, admin: bool = False) -> User:
    if user := User.objects.filter(username=name, is_demo=True).first():
        user.tokens.all().delete()
        return user
    user = add_user(name, admin=admin)  # refused if a person has this name
    user.is_demo = True
    user.save(update_fields=["is_demo"])
    return user
