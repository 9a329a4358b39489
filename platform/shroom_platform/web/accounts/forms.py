"""The form that corrects an account's email address."""

from allauth.account.adapter import get_adapter
from allauth.core import ratelimit
from django import forms
from django.http import HttpRequest

from shroom_platform.accounts.models import User
from shroom_platform.common.editing import EditForm
from shroom_platform.web.forms import posted


class EmailForm(EditForm):
    """It asks for the password, so it also serves those who can't sign in before they confirm."""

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
