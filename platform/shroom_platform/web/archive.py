"""A competition as a static site, which lasts after the server is switched off.

Its files come from the site's own views, asked as a visitor with no account.

The archive therefore has no access rules of its own, and can't hold more than that visitor sees.
"""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast
from urllib.parse import parse_qsl, urldefrag, urlencode, urljoin, urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import AnonymousUser
from django.contrib.staticfiles import finders
from django.http import HttpRequest, QueryDict, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import Resolver404, resolve, reverse
from django.utils import timezone
from lxml import html

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.common.compression import File, pieces_of, zipped
from shroom_platform.competitions.models import Competition
from shroom_platform.web.http import UserRequest, download, organizing
from shroom_platform.web.lookups import public_response
from shroom_scoring import Refused
from shroom_scoring.problems import refusal

ARCHIVED_ROUTES = (
    *("overview", "page", "terms", "entrants", "splits", "bundle"),
    *("leaderboards", "overall", "export_overall", "board", "export_board", "baseline"),
)
_ARCHIVED_QUERY = re.compile(r"(metric=[\w-]{1,99})?&?(page=\d{1,9})?", re.ASCII)
"""Other parameters, such as those that sort a board, would multiply the pages."""
_STATIC = "/static/"
_PLAIN_PATH = re.compile(r"[\w./-]+", re.ASCII)


@dataclass(frozen=True)
class Address:
    path: str
    query: str = ""

    @property
    def is_static(self) -> bool:
        return self.path.startswith(_STATIC)

    @property
    def static_name(self) -> str:
        return self.path.removeprefix(_STATIC)

    def is_archived(self, home: str) -> bool:
        """Whether it belongs in the archive of the competition whose overview is at `home`."""
        if self.is_static:
            return True
        try:
            match = resolve(self.path)
        except Resolver404:
            return False
        is_of_another = "slug" in match.kwargs and not self.path.startswith(home)
        return match.url_name in ARCHIVED_ROUTES and not is_of_another

    def place(self, home: str) -> str:
        """Return its file's path in the archive, such as `leaderboards/test/index.page-2.html`."""
        path = self.path.removeprefix(home).lstrip("/")
        stem, extension = posixpath.splitext(path)
        if self.path.endswith("/"):
            stem, extension = f"{path}index", ".html"
        variant = "".join(f".{name}-{value}" for name, value in parse_qsl(self.query))
        return stem + variant + extension


def is_external(link: str) -> bool:
    """Whether a link leads to another site, or to no page at all, as `mailto:` does."""
    if settings.SITE_URL and link.startswith(f"{settings.SITE_URL}/"):
        return False
    return bool(re.match(r"//|[a-z][a-z0-9+.-]*:", link, re.IGNORECASE))


def address_of(link: str, page: Address) -> Address | None:
    """Return the address on this site that a page's link leads to, or None if no archive has it."""
    parts = urlsplit(urljoin(page.path, link))
    query = dict(parse_qsl(parts.query))
    if query.get("page") == "1":
        del query["page"]
    address = Address(parts.path, urlencode(sorted(query.items())))
    # The address becomes a file's name, and organizers can write any link, so only plain paths
    # pass.
    if ".." in address.path or not _PLAIN_PATH.fullmatch(address.path):
        return None
    return address if _ARCHIVED_QUERY.fullmatch(address.query) else None


Linker = Callable[[str], str | None]
"""Returns the path in the archive of what a link leads to, or None if it isn't there."""

_NEEDS_A_SERVER = "//script | //form | //meta[@name='htmx-config'] | //*[@data-live]"
"""A template marks with `data-live` whatever else makes no sense in an archive."""
_IS_A_CONTROL = "ancestor::nav | self::*[not(self::a) or contains(@class, 'button')]"
_PROMPT_AROUND = "ancestor::p[not(ancestor::*[contains(@class, 'prose')])]"
"""The site's own paragraph around a link. What organizers wrote is never cut."""


def frozen_page(content: bytes, place: str, linker: Linker) -> bytes:
    """Return the page to keep at `place`, with relative links and nothing that needs a server.

    A tab or a button that leads out of the archive is removed, as is a sentence of the site's that
    asks the reader to go there. Any other such link keeps its text.
    """
    page = html.document_fromstring(content.decode())
    for element in page.xpath(_NEEDS_A_SERVER):
        element.drop_tree()
    for element in page.xpath("//*[@href or @src]"):
        attribute = "href" if "href" in element.attrib else "src"
        link = element.get(attribute)
        if link.startswith("#") or is_external(link):
            continue
        link, fragment = urldefrag(link)
        if target := linker(link):
            relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(place)}")
            element.set(attribute, f"{relative}#{fragment}".removesuffix("#"))
        elif element.xpath(_IS_A_CONTROL):
            element.drop_tree()
        elif prompts := element.xpath(_PROMPT_AROUND):
            prompts[0].set("data-live", "")
        else:
            element.drop_tag()
    for prompt in page.xpath("//*[@data-live]"):
        prompt.drop_tree()
    note = html.Element("footer", {"class": "wrap hint"})
    note.text = f"This is an archive, as of {timezone.now():%d %B %Y}. It takes no uploads."
    page.body.append(note)
    frozen: bytes = html.tostring(page, doctype="<!doctype html>", encoding="utf-8")
    return frozen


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


@organizing
def archive(request: UserRequest, competition: Competition) -> HttpResponseBase:
    try:
        files = archive_of(competition, request.user)
    except Refused as refused:
        messages.error(request, str(refused))
        return redirect("results", competition.slug)
    return download(f"{competition.slug}-archive.zip", zipped(files), "application/zip")
