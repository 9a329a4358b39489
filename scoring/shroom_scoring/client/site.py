"""The client's methods, one for each thing that a participant can do."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from shroom_scoring.client import replies
from shroom_scoring.client.connection import Connection
from shroom_scoring.client.credentials import find_credentials
from shroom_scoring.client.downloads import save_downloads
from shroom_scoring.files.sources import Source, SourceFile, read_source
from shroom_scoring.problems import Refused, printable, refusal

Folder = str | os.PathLike[str]
Summary = TypeVar("Summary", replies.SplitSummary, replies.BoardSummary)

WAIT_SECONDS = 600


class Client:
    """A participant's connection to a site. Every method raises `Refused` if it fails.

    What isn't given comes from `SHROOM_URL` and `SHROOM_TOKEN`, or else from `shroom login`.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._api = Connection(find_credentials(url, token))

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    @property
    def url(self) -> str:
        return self._api.credentials.url

    def me(self) -> replies.Account:
        """Return the account that the token belongs to."""
        return cast(replies.Account, self._api.get("me"))

    def remember(self) -> Path:
        """Save the address and token for later clients and commands, and return their file."""
        return self._api.credentials.save()

    def competitions(self) -> list[replies.CompetitionName]:
        return list(self._pages("competitions", "competitions"))

    def competition(self, competition: str) -> replies.CompetitionDetails:
        """Return a competition's splits, boards and questions."""
        return cast(replies.CompetitionDetails, self._api.get("competitions", competition))

    def splits(
        self, competition: str, split: str = "", track: str = ""
    ) -> list[replies.SplitSummary]:
        """Return the released splits, or only those of one name or track."""
        offered = self.competition(competition)["splits"]
        return _matching(offered, f"splits in {competition}", split=split, track=track)

    def boards(
        self, competition: str, phase: str = "", track: str = ""
    ) -> list[replies.BoardSummary]:
        """Return the competition's boards, or only those of one phase or track."""
        offered = self.competition(competition)["boards"]
        return _matching(offered, f"boards in {competition}", phase=phase, track=track)

    def leaderboard(
        self, competition: str, phase: str, track: str, *, metric: str = ""
    ) -> replies.Leaderboard:
        route = ("competitions", competition, "leaderboards", phase, track)
        return cast(replies.Leaderboard, self._api.get(*route, metric=metric))

    def overall(
        self, competition: str, phase: str, *, metric: str = ""
    ) -> replies.OverallLeaderboard:
        """Return a phase's table of all tracks, with each team's overall rank."""
        route = ("competitions", competition, "leaderboards", phase)
        return cast(replies.OverallLeaderboard, self._api.get(*route, metric=metric))

    def load(self, competition: str, split: str, track: str = "") -> list[dict[str, Any]]:
        """Return a split's datapoints. The track may be left out if only one has the split."""
        found = self.splits(competition, split, track)
        if len(found) > 1:
            tracks = ", ".join(each["track"] for each in found)
            raise refusal("which-track", f"Name one of the tracks of {split}: {tracks}.")
        rows = self._api.get("competitions", competition, "data", split, found[0]["track"])
        return cast(list[dict[str, Any]], rows)

    def download(
        self,
        competition: str,
        folder: Folder = ".",
        *,
        split: str = "",
        track: str = "",
        spelling: str = "",
        format: str = "",
        update: bool = False,
    ) -> list[Path]:
        """Save the released splits. `update` replaces earlier downloads that are outdated."""
        route = ("competitions", competition, "data")
        files = [
            self._api.download(
                *route, each["split"], each["track"], spelling=spelling, format=format
            )
            for each in self.splits(competition, split, track)
        ]
        return save_downloads(files, Path(folder), update=update)

    def attachments(self, competition: str) -> list[replies.Attachment]:
        """Return the files that the organizers have released."""
        return list(self._pages("files", "competitions", competition, "files"))

    def download_attachments(
        self, competition: str, folder: Folder = ".", *, update: bool = False
    ) -> list[Path]:
        files = [
            self._api.download("competitions", competition, "files", each["id"])
            for each in self.attachments(competition)
        ]
        return save_downloads(files, Path(folder), update=update)

    def download_kit(self, competition: str, folder: Folder = ".", *, update: bool = False) -> Path:
        """Save the starter kit, which is a zip."""
        return _save(self._api.download("competitions", competition, "kit"), folder, update=update)

    def quota(self, competition: str) -> list[replies.Quota]:
        """Return what the team may still upload to each board that is open to it."""
        return list(self._api.get("competitions", competition, "quota")["quota"])

    def submit(
        self,
        competition: str,
        *predictions: Source,
        phase: str = "",
        track: str = "",
        label_field: str = "",
        probability_field: str = "",
        system: str = "",
        description: str = "",
        answers: Mapping[str, Any] | None = None,
        wait: bool = True,
    ) -> replies.SubmissionDetails:
        """Upload predictions for one track or several, and by default wait for their scores."""
        files = [read_source(each, "predictions.json") for each in predictions]
        fields = {
            "phase": phase,
            "track": track,
            "label_field": label_field,
            "probability_field": probability_field,
            "system": system,
            "description": description,
            "answers": json.dumps(answers or {}),
        }
        parts = [("file", (printable(file.name), file.content)) for file in files]
        sent = self._api.post("competitions", competition, "submissions", data=fields, files=parts)
        return self._wait_for_scores(sent) if wait else cast(replies.SubmissionDetails, sent)

    def _wait_for_scores(self, submission: replies.SubmissionDetails) -> replies.SubmissionDetails:
        deadline, pause, id = time.monotonic() + WAIT_SECONDS, 0.05, submission["id"]
        while submission["status"] in ("queued", "scoring"):
            if time.monotonic() > deadline:
                text = f"Submission {id} is safely stored, but has no score yet."
                raise refusal("timeout", f"{text} See {self.url}/submissions/{id}/")
            time.sleep(pause)
            pause = min(pause * 1.5, 2)
            with suppress(Refused):  # the upload is safe, so a server that restarts is waited for
                submission = self.submission(id)
        return submission

    def submissions(self, competition: str) -> list[replies.Submission]:
        """Return all the team's submissions, the newest first."""
        return list(self._pages("submissions", "competitions", competition, "submissions"))

    def submission(self, id: int) -> replies.SubmissionDetails:
        return cast(replies.SubmissionDetails, self._api.get("submissions", id))

    def download_submission(self, id: int, folder: Folder = ".") -> Path:
        """Save an earlier upload exactly as it was sent."""
        return _save(self._api.download("submissions", id, "file"), folder, update=False)

    def choose(self, id: int, tracks: Sequence[str] = ()) -> replies.SubmissionDetails:
        """Make a submission the one that counts, on the given tracks or on all of its own."""
        return self._act(id, "choose", tracks=list(tracks))

    def unchoose(self, id: int, tracks: Sequence[str] = ()) -> replies.SubmissionDetails:
        """Take a choice back, so that the team's last entry counts again."""
        return self._act(id, "unchoose", tracks=list(tracks))

    def withdraw(self, id: int, *, force: bool = False) -> replies.SubmissionDetails:
        """Take a submission off the boards. Its quota stays spent.

        `force` is needed for the team's only entry on a board where it has no quota left.
        """
        return self._act(id, "withdraw", force=force)

    def edit(
        self,
        id: int,
        *,
        system: str | None = None,
        description: str | None = None,
        answers: Mapping[str, Any] | None = None,
    ) -> replies.SubmissionDetails:
        """Change a submission's details. Whatever isn't given stays as it is."""
        return self._act(id, "edit", system=system, description=description, answers=answers or {})

    def _act(self, id: int, action: str, **fields: Any) -> replies.SubmissionDetails:
        reply = self._api.post("submissions", id, action, json=fields)
        return cast(replies.SubmissionDetails, reply)

    def _pages(self, key: str, *path: object) -> Iterator[Any]:
        """Yield the items under `key` from every page of a list."""
        page = 1
        while page:
            reply = self._api.get(*path, page=page)
            yield from reply[key]
            page = reply.get("next_page")


def _save(file: SourceFile, folder: Folder, *, update: bool) -> Path:
    return save_downloads([file], Path(folder), update=update)[0]


def _matching(offered: list[Summary], what: str, **wanted: str) -> list[Summary]:
    """Return the splits or boards that have the wanted values. An empty value fits all."""

    def values(summary: Mapping[str, object]) -> list[str]:
        return [str(summary[key]) for key in wanted]

    def fits(summary: Summary) -> bool:
        return all(w in ("", v) for w, v in zip(wanted.values(), values(summary), strict=True))

    if found := list(filter(fits, offered)):
        return found
    names = ", ".join(" / ".join(values(each)) for each in offered)
    raise refusal("not-found", f"No such {what}. It has: {names or 'none yet'}.")
