"""Reading settings from environment variables, and a site's own secret key.

A bad value is refused by its variable's name. There is no fallback key.
"""

import os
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
        is_whole = "@" not in url.path + url.query + url.fragment  # or a password ended the host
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
