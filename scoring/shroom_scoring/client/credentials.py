"""A server's address and token, from the caller, the environment or `shroom login`."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from shroom_scoring.problems import refusal


@dataclass(frozen=True)
class Credentials:
    url: str
    token: str = field(repr=False)  # notebooks are shared with their outputs

    def save(self) -> Path:
        """Save them in a file that only its owner reads, and return its path."""
        path = _file()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            path.chmod(0o600)
            path.write_text(json.dumps({"url": self.url, "token": self.token}))
        except OSError as error:
            raise refusal("unwritable", f"{error.strerror}.", file=str(path)) from None
        return path


def find_credentials(url: str | None, token: str | None) -> Credentials:
    """Take what isn't given from the environment, or else from what `shroom login` saved."""
    saved = _saved()
    url = (url or os.environ.get("SHROOM_URL") or saved.get("url", "")).strip().rstrip("/")
    if not url:
        raise refusal("no-server", "No server is set. Run `shroom login`, or set SHROOM_URL.")
    if not url.startswith(("http://", "https://")):
        text = f'The server\'s address must start with https:// or http://, not "{url}".'
        raise refusal("bad-url", text)
    # A saved token goes only to the server that it was saved for.
    saved_token = saved.get("token", "") if url == saved.get("url") else ""
    token = (token or os.environ.get("SHROOM_TOKEN") or saved_token).strip()
    if not (token.isascii() and token.isprintable()):
        raise refusal("unauthorized", "That is not a token. Copy it from your account page.")
    return Credentials(url, token)


def _file() -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(folder) / "shroom" / "credentials.json"


def _saved() -> dict[str, str]:
    try:
        saved = json.loads(_file().read_text())
    except (OSError, ValueError):
        return {}
    return saved if isinstance(saved, dict) else {}
