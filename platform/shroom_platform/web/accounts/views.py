"""The account's page with its API tokens, and the page of a password reset link."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.forms import SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from shroom_platform.accounts.models import Token
from shroom_platform.accounts.users import change_email, issue_token
from shroom_platform.organizing.recovery import account_of_link, reset_password
from shroom_platform.web.accounts import lookups
from shroom_platform.web.accounts.adapter import forget_wrong_passwords
from shroom_platform.web.accounts.forms import EmailForm
from shroom_platform.web.forms import posted, refusals_shown_on
from shroom_platform.web.http import UserRequest, signed_in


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
