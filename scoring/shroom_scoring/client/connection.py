"""Sending requests to a site's API, and turning each failure into a refusal."""

import os
import re
from dataclasses import dataclass
from email.message import Message
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from shroom_scoring.client import replies
from shroom_scoring.client.credentials import Credentials
from shroom_scoring.files.sources import SourceFile
from shroom_scoring.problems import Problem, Refused, advice, refusal

if TYPE_CHECKING:
    import httpx

TIMEOUT_SECONDS = 180
_GATEWAY_FAILURES = (502, 504)
_UPLOAD_IN_DOUBT = "The upload may have been stored. Sending it again is free."
_CHANGE_IN_DOUBT = "The change may have been made. Look before you send it again."


class _ServerProblem(Problem):
    """A problem that a server sent. Its text already names its file and its examples."""

    @property
    def description(self) -> str:
        return self.text


class Unconfirmed(Refused):
    """A change was refused because its `plan` has to be confirmed first."""

    def __init__(self, plan: replies.Plan, *problems: Problem) -> None:
        super().__init__(*problems)
        self.plan = plan


def _problem_of(reply: replies.Problem) -> Problem:
    return _ServerProblem(
        code=reply["code"],
        text=reply["message"].removesuffix(advice(reply["options"])),
        file=reply["file"],
        count=reply["count"],
        examples=tuple(reply["examples"]),
        options=tuple(reply["options"]),
        fields=tuple(reply["fields"]),
    )


@dataclass(frozen=True)
class Connection:
    credentials: Credentials

    def get(self, *path: object, **query: object) -> Any:
        return self._json(self._send("GET", path, params=query))

    def post(self, *path: object, **body: Any) -> Any:
        """Send httpx's `json`, or its `data` and `files`, and return the reply."""
        in_doubt = _UPLOAD_IN_DOUBT if path[-1] == "submissions" else _CHANGE_IN_DOUBT
        return self._json(self._send("POST", path, in_doubt, **body))

    def download(self, *path: object, **query: object) -> SourceFile:
        """Return a file, under a name that can't lead out of the folder that it is saved in."""
        response = self._send("GET", path, params=query)
        headers = Message()
        headers["Content-Disposition"] = response.headers.get("Content-Disposition", "")
        if (name := headers.get_filename()) is None:
            raise self._not_the_api(response)
        # Windows' rules take both kinds of slash as separators.
        return SourceFile(PureWindowsPath(name).name.lstrip(".") or "download", response.content)

    def _send(
        self, method: str, path: tuple[object, ...], in_doubt: str = "", **options: Any
    ) -> "httpx.Response":
        """Return a successful response. `in_doubt` is said if the site may have acted unheard."""
        import httpx  # deferred, so that scoring offline starts quickly

        site, token = self.credentials.url, self.credentials.token
        url = "/".join([site, "api/v1", *(quote(str(part), safe="") for part in path)])
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            response = httpx.request(
                method, url, headers=headers, timeout=TIMEOUT_SECONDS, **options
            )
        except (httpx.ReadError, httpx.ReadTimeout, httpx.RemoteProtocolError) as error:
            text = f"{site} broke off without an answer ({_cause(error)}). {in_doubt}"
            raise refusal("unreachable", text.strip()) from None
        except Exception as error:  # noqa: BLE001 - bad proxies and certificates raise all sorts
            text = f"Can't connect to {site} ({_cause(error)}). {_network_advice()}"
            raise refusal("unreachable", text) from None
        if response.is_success:
            return response
        if response.status_code in _GATEWAY_FAILURES:
            text = f"A proxy got no answer from {site} ({_status(response)})."
            raise refusal("gateway", f"{text} {in_doubt or 'Try again in a moment.'}")
        if response.next_request:
            target = str(response.next_request.url).partition("/api/v1/")[0]
            text = f"{site} redirects to {target}. If that is the site, use it as the address."
            raise refusal("redirected", text)
        body = self._json(response)
        if isinstance(body, dict) and body.get("problems"):
            problems = map(_problem_of, body["problems"])
            raise Unconfirmed(body["plan"], *problems) if "plan" in body else Refused(*problems)
        raise self._not_the_api(response)

    def _json(self, response: "httpx.Response") -> Any:
        try:
            return response.json()
        except ValueError:
            raise self._not_the_api(response) from None

    def _not_the_api(self, response: "httpx.Response") -> Refused:
        text = f"{response.url} answered {_status(response)}, which is not a reply of the API."
        return refusal("bad-reply", f"{text} Check the address.")


def _status(response: "httpx.Response") -> str:
    return f"{response.status_code} {response.reason_phrase}".strip()


def _cause(error: Exception) -> str:
    """Return an error's words, without the name and password that a proxy's address may hold."""
    return re.sub(r"://\S*@", "://", str(error)).rstrip(".") or type(error).__name__


def _network_advice() -> str:
    """Say what to check, which includes each variable that changes how requests travel."""
    known = ("ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")
    names = [name for name, value in os.environ.items() if value and name.upper() in known]
    return f"Check {', '.join(['the address', *sorted(names)])}."
