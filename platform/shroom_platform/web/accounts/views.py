"""The account's page, the steps that mend or delete an account, and the privacy notice."""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.stages import EmailVerificationStage
from allauth.core import ratelimit
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.forms import SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from shroom_platform.accounts.models import PrivacyNotice, Token, User
from shroom_platform.accounts.users import change_email, issue_token
from shroom_platform.common.forms import EditForm
from shroom_platform.organizing.accounts import account_of_link, reset_password
from shroom_platform.privacy import account_archive, plan_deleting_account
from shroom_platform.web import lookups
from shroom_platform.web.accounts.adapter import forget_wrong_passwords
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, download, signed_in
from shroom_platform.web.plans import carry_out
from shroom_scoring import Refused


class VerificationStage(EmailVerificationStage):  # type: ignore[misc]
    """Asks for confirmation only from accounts that have `must_verify` set.

    That leaves out those that an admin made, an organizer activated, or that signed up before the
    site could send email.
    """

    def handle(self) -> Any:
        return super().handle() if self.login.user.must_verify else (None, True)


class EmailForm(EditForm):
    """Changes an account's email address.

    It asks for the password, so it also works for people who can't sign in until they confirm.
    """

    account = forms.CharField(label="Username", max_length=254)
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    email = forms.EmailField(label="Email address", max_length=254)

    owner: User
    """The account whose password was given, once the form is valid."""

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        self.request = request
        if isinstance(request.user, User):
            self.initial = {"account": request.user.username, "email": request.user.email}
            self.fields["account"].disabled = True

    def clean(self) -> None:
        if self.errors:
            return
        name, password = self.cleaned_data["account"], self.cleaned_data["password"]
        # The adapter counts wrong passwords together with those of signing in.
        owner = get_adapter().authenticate(self.request, username=name, password=password)
        if owner is None or not owner.is_active:
            raise forms.ValidationError("The username or the password is wrong.")
        if not ratelimit.consume(self.request, action="manage_email", user=owner):
            raise forms.ValidationError("That is too many changes. Try again in a minute.")
        self.owner = owner


class PrivacyForm(EditForm):
    text = forms.CharField(
        label="Privacy notice",
        required=False,
        max_length=100_000,
        widget=forms.Textarea,
        help_text="In Markdown. Everyone sees it when they sign up. Leave it empty to have none.",
    )


class TokenForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "Token name"}


@never_cache
@signed_in
def account(request: UserRequest) -> HttpResponse:
    form = TokenForm(posted(request), initial={"name": "My laptop"})
    secret = issue_token(request.user, form.cleaned_data["name"]) if form.is_valid() else None
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.all()}
    return render(request, "accounts/account.html", context, status=201 if secret else 200)


@require_POST
@signed_in
def revoke_token(request: UserRequest, pk: int) -> HttpResponse:
    lookups.own_token(request.user, pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")


@never_cache
def email(request: HttpRequest) -> HttpResponse:
    """Let someone correct their address, and ask them to confirm it if their account needs that."""
    form = EmailForm(request)
    if form.is_valid():
        with refusals_shown_on(form):
            address = change_email(form.owner, form.cleaned_data["email"])
            text = f"Your address is now {address.email}."
            if settings.SENDS_EMAIL and form.owner.must_verify and not address.verified:
                address.send_confirmation(request)
                text += " Follow the link that is being sent there, to confirm it."
            messages.success(request, text)
            return redirect("account" if request.user.is_authenticated else "account_login")
    return render(request, "accounts/email.html", {"form": form})


@never_cache
def reset_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Let the holder of an organizer's reset link set the account's password."""
    template = "account/password_reset_from_key.html"
    if (owner := account_of_link(secret)) is None:
        return render(request, template, {"token_fail": True}, status=404)
    form = SetPasswordForm(owner, posted(request))
    if form.is_valid():
        reset_password(owner, form.cleaned_data["new_password1"])
        forget_wrong_passwords(request, owner)
        messages.success(request, f"The password is set. Sign in as {owner}.")
        return redirect("account_login")
    return render(request, template, {"form": form})


@signed_in
def download_account(request: UserRequest) -> HttpResponseBase:
    return download("account.zip", account_archive(request.user), "application/zip")


@require_POST
@signed_in
def delete_account(request: UserRequest) -> HttpResponse:
    try:
        carry_out(request, plan_deleting_account(request.user))
    except Refused as refused:
        messages.error(request, str(refused))
        return redirect("account")
    logout(request)
    messages.success(request, "Your account is deleted.")
    return redirect("home")


def privacy(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/privacy.html")


@signed_in
def edit_privacy(request: UserRequest) -> HttpResponse:
    lookups.require_admin(request.user)
    form = PrivacyForm(posted(request), initial={"text": PrivacyNotice.current()})
    if form.is_valid():
        PrivacyNotice.replace(form.cleaned_data["text"])
        messages.success(request, "The privacy notice is saved.")
        return redirect("privacy")
    return render(request, "accounts/edit_privacy.html", {"form": form})
