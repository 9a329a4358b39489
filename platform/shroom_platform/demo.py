"""Setting up the demo competitions, through the same actions as real ones."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from shroom_fixtures import DEMOS
from shroom_fixtures.demo import NOTICE, SAMPLE_NAME, SYSTEMS, Demo
from shroom_platform.accounts.models import User
from shroom_platform.accounts.users import add_user, generate_password, issue_token
from shroom_platform.baselines.runs import detectors_for, start_runs
from shroom_platform.common.compression import NamedFile, pack
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.imports.reader import read_import
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_platform.submissions.uploads import IncomingUpload, accept_upload
from shroom_platform.teams.membership import create_team, ensure_team, join_team, membership
from shroom_scoring.problems import refusal
from shroom_worker import Needs
from shroom_worker.runs.choices import RunChoices

TEAM = "Demo team"


@transaction.atomic
def set_up_demo() -> list[str]:
    """Add the demos that aren't there, and renew their logins. Returns the lines to print."""
    # The home page lists the newest competition first, so the first demo is created last.
    competitions = [_find(demo) or _create(demo) for demo in reversed(DEMOS)]
    admin, participant = _account("demo-admin", admin=True), _account("demo-participant")
    for competition in competitions:
        if membership(participant, competition) is None:
            join_team(participant, ensure_team(competition, TEAM))
    sample = settings.DATA_DIR / SAMPLE_NAME
    sample.write_bytes(DEMOS[0].sample())
    return [
        "Demo logins, new at each start:",
        f"  {admin.username:<18}{generate_password(admin)}",
        f"  {participant.username:<18}{generate_password(participant)}",
        f"Participant's token: {issue_token(participant, 'Demo token')}",
        f"A sample to upload:  {sample}",
    ]


def _find(demo: Demo) -> Competition | None:
    """Return the demo's competition if it exists, and refuse if a real one has its slug."""
    competition = Competition.objects.filter(slug=demo.slug).first()
    if competition and not competition.is_demo:
        raise refusal("demo", f'"{demo.slug}" is a real competition here, so no demo is added.')
    return competition


def _create(demo: Demo) -> Competition:
    """Create the demo's competition, with its teams' uploads and the baselines needing no model."""
    files = [NamedFile(name, content) for name, content in demo.splits().items()]
    # Its splits are too small to divide, and a visitor may upload as often as they like.
    choices = ImportChoices(demo.slug, open=True, public_share=1)
    competition = plan_import(read_import(files, choices)).apply(yes=True)
    competition.phases.update(daily_quota=None)
    competition.title, competition.description = demo.title, demo.description
    competition.notice, competition.is_demo = NOTICE, True
    competition.save()
    competition.attachments.create(name=SAMPLE_NAME, packed=pack(demo.sample()))
    for system in SYSTEMS:
        team = create_team(competition, system.team)
        for name, content in demo.uploads(system).items():
            incoming = IncomingUpload(NamedFile(name, content), timezone.now(), system=system.name)
            accept_upload(competition, team, None, incoming)
    model_free = [d for d in detectors_for(competition) if d.needs is Needs.TEXTS and not d.members]
    start_runs(competition, model_free, RunChoices())
    return competition


def _account(name: str, *, admin: bool = False) -> User:
    """Return the demo account with its old tokens revoked, or create it if it is new."""
    if user := User.objects.filter(username=name, is_demo=True).first():
        user.tokens.all().delete()
        return user
    user = add_user(name, admin=admin)  # refused if a person has this name
    user.is_demo = True
    user.save(update_fields=["is_demo"])
    return user
