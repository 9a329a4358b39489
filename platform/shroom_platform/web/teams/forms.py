"""What a person can do about their team."""

from dataclasses import asdict

from django import forms
from django.core.validators import URLValidator
from django.urls import reverse
from django.utils.html import format_html

from shroom_platform.competitions.models import Competition
from shroom_platform.teams import membership
from shroom_platform.teams.models import LONGEST_TEAM_NAME, Member, Team
from shroom_platform.teams.profiles import Profile, profile_of, save_profile
from shroom_platform.web.actions import ActionForm


def _name_field() -> forms.CharField:
    return forms.CharField(
        label="Team name", max_length=LONGEST_TEAM_NAME, help_text="Shown on the leaderboards."
    )


class RegistrationForm(forms.Form):
    name = _name_field()
    accepts = forms.BooleanField(required=False)
    leaves = forms.BooleanField(required=False)

    def fit_to(
        self, competition: Competition, invited_to: Team | None, member: Member | None
    ) -> None:
        """Link to the competition's terms, and drop the fields that this person doesn't need."""
        url = reverse("terms", args=[competition.slug])
        self.fields["accepts"].label = format_html('I accept the <a href="{}">terms</a>', url)
        if not competition.terms:
            del self.fields["accepts"]
        if invited_to:
            del self.fields["name"]
        if member:
            self.fields["leaves"].label = f"Leave {member.team}"
            self.fields["leaves"].widget.attrs["required"] = True
        else:
            del self.fields["leaves"]


class Rename(ActionForm[Team]):
    name, button = "rename", "Rename the team"

    new_name = _name_field()

    def prepare(self) -> None:
        self.initial = {"new_name": self.subject.name}

    def act(self) -> str:
        membership.rename_team(self.subject, self.cleaned_data["new_name"], self.by)
        return f"The team is now {self.subject}."


def _link_field(label: str) -> forms.URLField:
    return forms.URLField(
        label=label,
        required=False,
        max_length=300,
        assume_scheme="https",
        validators=[URLValidator(["http", "https"])],
        error_messages={"invalid": "Give an http or https address."},
    )


class EditProfile(ActionForm[Team]):
    name, button = "profile", "Update the team's profile"
    hint = "It is public, on the boards and in the report. You can change it after publishing too."

    affiliation = forms.CharField(required=False, max_length=200)
    member_names = forms.CharField(
        label="Members' names",
        required=False,
        max_length=500,
        help_text="Separate the names with commas.",
    )
    paper_url = _link_field("Link to the paper")
    code_url = _link_field("Link to the code")

    def prepare(self) -> None:
        self.initial = asdict(profile_of(self.subject))

    def act(self) -> str:
        save_profile(self.subject, Profile(**self.cleaned_data), self.by)
        return "The profile is saved."


class RenewInvitation(ActionForm[Team]):
    name, button = "renew", "Make a new invitation link"
    hint = "The present one stops working."

    def act(self) -> str:
        membership.renew_invitation(self.subject)
        return "The team has a new invitation link."


class Leave(ActionForm[Member]):
    name, button = "leave", "Leave the team"
    hint = "Once a team has uploaded, only an organizer can move you."

    def act(self) -> str:
        membership.leave_team(self.subject)
        return "You have left the team."


class AcceptTerms(ActionForm[Competition]):
    name, button = "accept", "Accept the terms"

    def act(self) -> str:
        membership.accept_terms(self.by, self.subject)
        return "Thank you. Your acceptance is recorded."
