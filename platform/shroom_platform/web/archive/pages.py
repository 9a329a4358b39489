"""Turning one of the site's pages into a file that needs no server."""

import posixpath
from collections.abc import Callable
from urllib.parse import urldefrag

from django.utils import timezone
from lxml import html

from shroom_platform.web.archive.addresses import is_external

Linker = Callable[[str], str | None]
"""Returns the path in the archive of what a link leads to, or None if it isn't there."""

_NEEDS_A_SERVER = "//script | //form | //meta[@name='htmx-config'] | //*[@data-live]"
"""A template marks with `data-live` whatever else makes no sense in an archive."""
_IS_A_CONTROL = "ancestor::nav | self::*[not(self::a) or contains(@class, 'button')]"


def frozen_page(content: bytes, place: str, linker: Linker) -> bytes:
    """Return the page to keep at `place`, with relative links and nothing that needs a server.

    A tab or a button that leads out of the archive is removed. Any other such link keeps its text.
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
        else:
            element.drop_tag()
    note = html.Element("footer", {"class": "wrap hint"})
    note.text = f"This is an archive, as of {timezone.now():%d %B %Y}. It takes no uploads."
    page.body.append(note)
    frozen: bytes = html.tostring(page, doctype="<!doctype html>", encoding="utf-8")
    return frozen
