"""Collecting the archive's files, by asking the site's own views as a visitor with no account.

The archive therefore has no access rules of its own, and can't hold more than that visitor sees.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

from django.contrib.auth.models import AnonymousUser
from django.contrib.staticfiles import finders
from django.http import HttpRequest, QueryDict, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.urls import resolve, reverse

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.common.zipping import File, pieces_of
from shroom_platform.competitions.models import Competition
from shroom_platform.web.archive.addresses import Address, address_of
from shroom_platform.web.archive.lookups import public_response
from shroom_platform.web.archive.pages import Linker, frozen_page
from shroom_scoring.problems import refusal


class _Visit(HttpRequest):
    """A GET request with no account and no session."""

    def __init__(self, address: Address) -> None:
        super().__init__()
        self.method, self.user = "GET", AnonymousUser()
        self.path = self.path_info = address.path
        self.GET = QueryDict(address.query)
        self.resolver_match = resolve(address.path)

    def get_host(self) -> str:
        return "localhost"

    def _get_scheme(self) -> str:
        return "http"


def archive_of(competition: Competition, by: User | None) -> Iterator[File]:
    """Return the archive's files, which are made as they are read, and log who asked for them."""
    if not permissions.can_see_competition(AnonymousUser(), competition):
        text = f"{competition} isn't launched, so visitors see nothing of it. Launch it first."
        raise refusal("not-launched", text)
    record(competition, by, "download", "Wrote the static archive.")
    return _Crawl(competition).files()


class _Crawl:
    """Follows the links from a competition's overview to everything that belongs in its archive."""

    def __init__(self, competition: Competition) -> None:
        self._home = competition.get_absolute_url()
        self._places: dict[Address, str | None] = {}
        self._waiting: deque[tuple[Address, HttpResponseBase]] = deque()

    def files(self) -> Iterator[File]:
        yield ".nojekyll", b""  # or GitHub Pages would run the files through Jekyll
        self._place_of(Address(self._home))
        while self._waiting:
            address, response = self._waiting.popleft()
            place = address.place(self._home)
            if isinstance(response, StreamingHttpResponse):
                yield place, cast(Iterable[bytes], response.streaming_content)
            else:
                yield place, frozen_page(response.getvalue(), place, self._linker(address))

    def _linker(self, page: Address) -> Linker:
        def place_of_link(link: str) -> str | None:
            address = address_of(link, page)
            return self._place_of(address) if address else None

        return place_of_link

    def _place_of(self, address: Address) -> str | None:
        """Return where the archive has what is at this address, or None if it leaves that out."""
        if address not in self._places:
            self._places[address] = self._fetch(address)
        return self._places[address]

    def _fetch(self, address: Address) -> str | None:
        if address.path == reverse("home"):
            return self._place_of(Address(self._home))
        if not address.is_archived(self._home):
            return None
        response = _static_file(address) if address.is_static else public_response(_Visit(address))
        if response is None:
            return None
        if response.status_code == 302:
            return self._linker(address)(response["Location"])
        self._waiting.append((address, response))
        return address.place(self._home)


def _static_file(address: Address) -> StreamingHttpResponse | None:
    found = finders.find(address.static_name)
    return StreamingHttpResponse([Path(str(found)).read_bytes()]) if found else None


def write_archive(competition: Competition, folder: Path) -> int:
    """Write the archive into a folder, and return the number of its files.

    The folder must be new or empty, since a file of an earlier archive may no longer be public.
    What a repository of GitHub Pages needs, such as `.git` and `CNAME`, may stay in it.
    """
    try:
        if any(path.name != "CNAME" for path in folder.glob("[!.]*")):
            raise refusal("output", f"{folder} isn't empty. Empty it, or name a new folder.")
        count = 0
        for place, content in archive_of(competition, None):
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            with (folder / place).open("wb") as file:
                file.writelines(pieces_of(content))
            count += 1
    except OSError as error:
        raise refusal("output", f"Can't write {folder}: {error.strerror}.") from None
    return count
