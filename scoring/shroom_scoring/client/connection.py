"""Sending requests to a site's API, and turning each failure into a refusal."""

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


class _ServerProblem(Problem):
    """A problem that a server sent. Its text already names its file and its examples."""

    @property
    def description(self) -> str:
        return self.text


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
        return self._json(self._send("POST", path, **body))

    def download(self, *path: object, **query: object) -> SourceFile:
        """Return a file, under a name that can't lead out of the folder that it is saved in."""
        response = self._send("GET", path, params=query)
        headers = Message()
        headers["Content-Disposition"] = response.headers.get("Content-Disposition", "")
        if (name := headers.get_filename()) is None:
            raise self._not_the_api(response)
        # Windows' rules take both kinds of slash as separators.
        return SourceFile(PureWindowsPath(name).name.lstrip(".") or "download", response.content)

    def _send(self, method: str, path: tuple[object, ...], **options: Any) -> "httpx.Response":
        import httpx  # deferred, so that scoring offline starts quickly

        site, token = self.credentials.url, self.credentials.token
        url = "/".join([site, "api/v1", *(quote(str(part), safe="") for part in path)])
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            response = httpx.request(
                method, url, headers=headers, timeout=TIMEOUT_SECONDS, **options
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise refusal("unreachable", f"No answer from {site}: {error}") from None
        if response.is_success:
            return response
        body = self._json(response)
        if isinstance(body, dict) and body.get("problems"):
            raise Refused(*map(_problem_of, body["problems"]))
        raise self._not_the_api(response)

    def _json(self, response: "httpx.Response") -> Any:
        try:
            return response.json()
        except ValueError:
            raise self._not_the_api(response) from None

    def _not_the_api(self, response: "httpx.Response") -> Refused:
        status = f"{response.status_code} {response.reason_phrase}"
        text = f"{response.url} answered {status}, which is not a reply of the API."
        return refusal("bad-reply", f"{text} Check the address.")
