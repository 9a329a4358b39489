"""What a team says about itself in public: its affiliation, its members' names and its links."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.teams.models import Team
from shroom_scoring.problems import quote, refusal

_EMAIL_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(\.[\w-]+)*\.[^\W\d_]{2,}")


@dataclass(frozen=True)
class Profile:
    """A team's public details. Each is empty until the team fills it in."""

    affiliation: str = ""
    member_names: str = ""
    paper_url: str = ""
    code_url: str = ""


FIELDS = [field.name for field in fields(Profile)]


def profile_of(team: Team) -> Profile:
    return Profile(*(getattr(team, name) for name in FIELDS))


def profiles_of(team_ids: Iterable[int | None]) -> dict[int | None, Profile]:
    """Return the profile for each id. A baseline's None, or a deleted team, gets an empty one.

    Boards look profiles up as they are now, so that a team can add its paper after publishing.
    """
    profiles = dict.fromkeys(team_ids, Profile())
    stored = Team.objects.filter(pk__in=[pk for pk in profiles if pk]).values_list("pk", *FIELDS)
    return profiles | {pk: Profile(*values) for pk, *values in stored}


@transaction.atomic
def save_profile(team: Team, profile: Profile, by: User) -> None:
    """Replace the team's profile, at any time. One that holds an email address is refused."""
    values = asdict(profile)
    if address := _EMAIL_ADDRESS.search("\n".join(values.values())):
        text = f"Everyone can read this, so leave out the email address {quote(address[0])}."
        raise refusal("email-address", text)
    if changes := describe_changes(asdict(profile_of(team)), values):
        Team.objects.filter(pk=team.pk).update(**values)
        record(team.competition, by, "teams", f'Changed the profile of "{team}". {changes}')
