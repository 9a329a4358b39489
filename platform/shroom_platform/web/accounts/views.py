from django import forms
from django.contrib import messages
from django.contrib.auth.forms import SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from shroom_platform.accounts.tokens import issue_token
from shroom_platform.organizing.recovery import account_of_link, reset_password
from shroom_platform.web.forms import posted
from shroom_platform.web.http import UserRequest, signed_in


class TokenForm(forms.Form):
    name = forms.CharField(label="Token name", max_length=60, initial="My laptop")


@never_cache
@signed_in
def account(request: UserRequest) -> HttpResponse:
    form = TokenForm(posted(request))
    secret = issue_token(request.user, form.cleaned_data["name"]) if form.is_valid() else None
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.all()}
    return render(request, "accounts/account.html", context)


@require_POST
@signed_in
def revoke_token(request: UserRequest, pk: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")


@never_cache
def reset_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Where an organizer's reset link leads."""
    template = "account/password_reset_from_key.html"
    if (owner := account_of_link(secret)) is None:
        return render(request, template, {"token_fail": True}, status=404)
    form = SetPasswordForm(owner, posted(request))
    if form.is_valid():
        reset_password(owner, form.cleaned_data["new_password1"])
        messages.success(request, f"The password is set. Sign in as {owner}.")
        return redirect("account_login")
    return render(request, template, {"form": form})
