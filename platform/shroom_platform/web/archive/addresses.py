"""Which of the site's addresses the archive has, and where it keeps each."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from django.conf import settings
from django.urls import Resolver404, resolve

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
    # Organizers write links too, and an address becomes a file's name.
    if ".." in address.path or not _PLAIN_PATH.fullmatch(address.path):
        return None
    return address if _ARCHIVED_QUERY.fullmatch(address.query) else None
