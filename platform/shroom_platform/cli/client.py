"""Talking to a server's API, with the address and token from the environment or `shroom login`."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from shroom_platform.cli.output import Rejection
from shroom_scoring.problems import refusal

TIMEOUT_SECONDS = 180


def _credentials_file() -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(folder) / "shroom" / "credentials.json"


def _saved_credentials() -> dict[str, str]:
    try:
        saved = json.loads(_credentials_file().read_text())
    except (OSError, ValueError):
        return {}
    return saved if isinstance(saved, dict) else {}


@dataclass(frozen=True)
class Client:
    url: str
    token: str

    @classmethod
    def at(cls, url: str, token: str) -> "Client":
        """Return a client for this address and token, or refuse if either is malformed."""
        url, token = url.strip().rstrip("/"), token.strip()
        if not url.startswith(("http://", "https://")):
            raise refusal(
                "bad-url",
                f'The server\'s address must start with https:// or http://, not "{url}".',
            )
        if not (token.isascii() and token.isprintable()):
            raise refusal("unauthorized", "That is not a token. Copy it from your account page.")
        return cls(url, token)

    @classmethod
    def configured(cls) -> "Client":
        """Return the client that the environment names, or else the one that `login` saved."""
        saved = _saved_credentials()
        url = os.environ.get("SHROOM_URL") or saved.get("url")
        if not url:
            raise refusal("no-server", "No server is set. Run `shroom login`, or set SHROOM_URL.")
        # A saved token goes only to the server that it was saved for.
        saved_token = saved.get("token", "") if url.rstrip("/") == saved.get("url") else ""
        return cls.at(url, os.environ.get("SHROOM_TOKEN") or saved_token)

    def save(self) -> Path:
        """Save the address and token in a file that only its owner reads, and return its path."""
        path = _credentials_file()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            path.chmod(0o600)
            path.write_text(json.dumps({"url": self.url, "token": self.token}))
        except OSError as error:
            raise refusal("unwritable", f"{error.strerror}.", file=str(path)) from None
        return path

    def get(self, *path: object) -> Any:
        return self.request("GET", *path).json()

    def request(self, method: str, *path: object, **options: Any) -> httpx.Response:
        """Send a request and return its successful JSON response. Anything else is a refusal."""
        url = "/".join([self.url, "api/v1", *(quote(str(part), safe="") for part in path)])
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            response = httpx.request(
                method, url, headers=headers, timeout=TIMEOUT_SECONDS, **options
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise refusal("unreachable", f"No answer from {self.url}: {error}") from None
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        if is_json and response.is_success:
            return response
        if is_json and isinstance(body := response.json(), dict) and body.get("problems"):
            raise Rejection(body["problems"])
        status = f"{response.status_code} {response.reason_phrase}"
        text = f"{url} answered {status}, which is not a reply of the API. Check the address."
        raise refusal("bad-reply", text)
