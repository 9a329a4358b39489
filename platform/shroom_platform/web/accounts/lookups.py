"""Fetching and authorizing for the account's pages."""

from django.shortcuts import get_object_or_404

from shroom_platform.accounts.models import Token, User


def own_token(user: User, pk: int) -> Token:
    return get_object_or_404(user.tokens, pk=pk)
