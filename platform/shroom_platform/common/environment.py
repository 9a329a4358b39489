"""Reading settings from environment variables, and a site's own secret key.

A bad value is refused by its variable's name. There is no fallback key.
"""

import hashlib
import os
import re
import secrets
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import environ

from shroom_scoring.problems import refusal

_ESCAPES = "In a password, write / ? # [ and ] as %2F %3F %23 %5B and %5D."
_SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}


def text(name: str) -> str:
    """Return the variable's value as it is, with no meaning given to any character."""
    return os.environ.get(name, "")


def names(name: str) -> list[str]:
    """Return the variable's names, which commas or spaces separate."""
    return text(name).replace(",", " ").split()


def number(name: str, default: int, least: int = 1) -> int:
    """Return the variable's whole number, and refuse any other value."""
    value = text(name).strip() or str(default)
    if not value.isdecimal() or int(value) < least:
        raise refusal("setting", f"{name} must be a whole number, and at least {least}.")
    return int(value)


def database(name: str) -> dict[str, Any]:
    """Return Django's settings for the database that the variable's URL names."""
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        found: dict[str, Any] = environ.Env.db_url_config(text(name).strip())
        if found.get("ENGINE", "").endswith((".postgresql", ".sqlite3")):
            return found
    raise refusal(
        "setting", f"{name} must be like postgresql://USER:PASSWORD@HOST/NAME. {_ESCAPES}"
    )


def mail_server(name: str) -> dict[str, Any]:
    """Return Django's settings for the mail server that the variable's URL names."""
    with suppress(ValueError):
        url = urlparse(text(name).strip())
        # An "@" after the host means that an unescaped character in the password cut the host
        # short.
        is_whole = "@" not in url.path + url.query + url.fragment
        if url.scheme in _SMTP_PORTS and url.hostname and is_whole:
            found: dict[str, Any] = environ.Env.email_url_config(url)
            return found | {"EMAIL_PORT": url.port or _SMTP_PORTS[url.scheme]}
    raise refusal(
        "setting",
        f"{name} must be like smtp+tls://USER:PASSWORD@HOST:587, or start with smtp:// or "
        f"smtp+ssl://. {_ESCAPES}",
    )


def stored_secret(path: Path) -> str:
    """Read the key, creating it first if it is missing. Processes that race get the same key."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:  # readable by us alone
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    return path.read_text().strip()


def identity_providers() -> dict[str, dict[str, Any]]:
    """Return allauth's settings for each provider of sign-ins that the variables set up."""
    providers: dict[str, dict[str, Any]] = {}
    if github := _all_or_none("SHROOM_GITHUB_ID", "SHROOM_GITHUB_SECRET"):
        providers["github"] = {"APP": {"client_id": github[0], "secret": github[1]}}
    if orcid := _all_or_none("SHROOM_ORCID_ID", "SHROOM_ORCID_SECRET"):
        app = {"client_id": orcid[0], "secret": orcid[1], "name": "ORCID"}
        providers["orcid"] = {"APP": app}
    if own := _all_or_none("SHROOM_OIDC_ID", "SHROOM_OIDC_SECRET", "SHROOM_OIDC_URL"):
        client_id, secret, issuer = own[0], own[1], own[2].partition("/.well-known/")[0].rstrip("/")
        if not re.match(r"https://\S|http://(localhost|127\.0\.0\.1)(:\d+)?(/|$)", issuer):
            raise refusal("setting", "SHROOM_OIDC_URL must be like https://login.example.org.")
        app = {
            "client_id": client_id,
            "secret": secret,
            "name": text("SHROOM_OIDC_NAME") or urlparse(issuer).hostname or "",
            # Two issuers may give one user id to different people. So each account's link is stored
            # under a hash of its issuer.
            "provider_id": hashlib.sha256(issuer.encode()).hexdigest()[:12],
        }
        providers["openid_connect"] = {
            "APP": app | {"settings": {"server_url": issuer}},
            "OAUTH_PKCE_ENABLED": True,
        }
    return providers


def _all_or_none(*variables: str) -> list[str]:
    """Return the values of variables that go together, or an empty list if none of them is set."""
    given = [name for name in variables if text(name).strip()]
    if given and (missing := [name for name in variables if name not in given]):
        raise refusal("setting", f"{missing[0]} must be set too, since {given[0]} is.")
    return [text(name).strip() for name in given]
