"""A person's rights over their own account: to get all that is kept of it, and to delete it."""

import json
from collections.abc import Iterator
from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import F, Q

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User, deleted_name
from shroom_platform.annotation.models import Assignment, Voter
from shroom_platform.audit.models import Event
from shroom_platform.common.compression import File, unpack, zipped
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import Competition
from shroom_platform.mail.models import Mail
from shroom_platform.submissions.models import Submission
from shroom_platform.teams.membership import remove_member
from shroom_platform.teams.models import Acceptance, Team
from shroom_scoring.problems import listing, refusal


def account_archive(user: User) -> Iterator[bytes]:
    """Return a zip of what the site keeps of the account, with the files that it uploaded.

    It holds no score, no gold and no secret. An upload's file is left out once they may no longer
    see it, as after they have left its team.
    """

    def files() -> Iterator[File]:
        described = json.dumps(_describe(user), cls=DjangoJSONEncoder, indent=1)
        yield "account.json", described.encode()
        for pk in list(Submission.objects.filter(user=user).values_list("pk", flat=True)):
            sent = Submission.objects.get(pk=pk)  # one at a time, so that one file is in memory
            if permissions.can_see_submission(user, sent):
                name = sent.file_name.replace("/", "_").replace("\\", "_")
                yield f"uploads/{pk}-{name}", unpack(sent.upload.packed)

    return zipped(files())


def _describe(user: User) -> dict[str, Any]:
    slug = F("competition__slug")
    rows = {
        "addresses": EmailAddress.objects.filter(user=user).values("email", "verified"),
        "sign_ins": SocialAccount.objects.filter(user=user).values("provider", "uid", "extra_data"),
        "tokens": user.tokens.values("name", "created_at"),
        "organizes": user.organized.values("slug"),
        "annotates": user.annotating.values(slug=slug),
        "teams": user.memberships.values("team__name", "is_approved", "joined_at", slug=slug),
        "accepted_terms": Acceptance.objects.filter(user=user).values(
            "terms", "accepted_at", slug=slug
        ),
        "uploads": Submission.objects.filter(user=user).values(
            "id", "received_at", "file_name", slug=slug
        ),
        "votes": Assignment.objects.filter(voter__user=user, answered_at__isnull=False).values(
            "item__key",
            "vote",
            "reason",
            "note",
            "answered_at",
            "project__competition__slug",
        ),
    }
    events = Event.objects.filter(Q(account=user) | Q(subject=user))
    return {
        "name": user.username,
        "full_name": user.get_full_name(),
        "email": user.email,
        "joined_at": user.date_joined,
        "last_signed_in_at": user.last_login,
        **{name: list(found) for name, found in rows.items()},
        "audit_log": [
            {"slug": each.competition.slug, "happened_at": each.happened_at, "text": each.what}
            for each in events.select_related("competition", "subject")
        ],
    }


def plan_deleting_account(user: User) -> Plan[None]:
    """Plan to erase the account's name, addresses, ways of signing in and roles."""

    def lock() -> None:
        accounts = User.objects.filter(Q(pk=user.pk) | Q(is_superuser=True)).order_by("pk")
        # Every admin's row is locked too, so that the last two admins can't leave at once.
        list(accounts.select_for_update(no_key=True))
        for competition in Competition.objects.filter(members__user=user).order_by("pk"):
            competition.lock()

    return Plan(
        title=f"Delete the account {user}",
        read=lambda: _effects_of_deleting(user),
        act=lambda: _delete(user),
        lock=lock,
    )


def _effects_of_deleting(user: User) -> Effects:
    other_admins = User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk)
    if user.is_superuser and not other_admins.exists():
        raise refusal("last-admin", "You are this site's only admin. Make another one first.")
    texts = {
        "deletes": "Your name, your addresses, your tokens and your ways of signing in are erased "
        "for good. The audit log keeps what you did, under a number."
    }
    if teams := [member.team.name for member in user.memberships.select_related("team")]:
        texts["leaves"] = (
            f"You leave {listing(teams)}. A team's uploads, name and results stay. If it has other "
            "members, so does its public profile: take your name out of that first."
        )
    if organized := [str(each) for each in user.organized.all()]:
        texts["stops-organizing"] = (
            f"You stop organizing {listing(organized)}. Check that no contact names you."
        )
    if Voter.objects.filter(user=user).exists():
        texts["keeps-votes"] = "Your votes as an annotator still count, under a number."
    return Effects(consequences=[consequence(code, text) for code, text in texts.items()])


def _delete(user: User) -> None:
    pk, name = user.pk, deleted_name(user.pk)
    for member in user.memberships.select_related("team", "competition"):
        team_id = member.team_id
        remove_member(member, user)
        Team.objects.filter(pk=team_id, members=None).update(member_names="")
    Voter.objects.filter(user=user).update(name=name, name_key=name)
    addresses = EmailAddress.objects.filter(user=user).values_list("email", flat=True)
    Mail.objects.filter(recipient__in=[user.email, *addresses]).delete()
    repairs = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(User))
    repairs.filter(object_id=str(pk)).delete()
    User.objects.get(pk=pk).delete()
    # An empty row keeps the id, which a restored database would otherwise give to someone new.
    placeholder = User(pk=pk, username=name, is_active=False)
    placeholder.set_unusable_password()
    placeholder.save(force_insert=True)
