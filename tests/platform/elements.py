"""Reading a page by its elements and codes, so that rewording it breaks and disarms no test."""

import re

import lxml.html

RAISED = []
"""The problems of every refusal in the running test. A fixture keeps this list."""


def _elements(page, selector):
    """Search a `Page`, a response, or HTML as text or bytes."""
    html = getattr(page, "source", None) or getattr(page, "content", page)
    html = html.decode() if isinstance(html, bytes) else html
    return lxml.html.document_fromstring(html).cssselect(selector)


def texts(page, selector):
    """Return the text of each element that a CSS selector matches."""
    return [" ".join(each.text_content().split()) for each in _elements(page, selector)]


def attributes(page, selector, name):
    """Return an attribute of each element that a CSS selector matches."""
    return [each.get(name) for each in _elements(page, selector)]


def shown_codes(page):
    """Return the codes of the faults and warnings that a page shows.

    A list of problems carries their codes. A message or a form's error has only a refusal's words,
    so it is matched with the refusals that were raised.
    """
    [whole] = texts(page, "body")
    listed = {each.get("data-code") for each in _elements(page, "[data-code]")}
    return listed | {each.code for each in RAISED if " ".join(each.text.split()) in whole}


def outcomes(page):
    """Return the level of each message about what was just done: success, warning or error."""
    return [each.get("class").split()[-1] for each in _elements(page, ".callout[role=status]")]


def faulty_fields(page):
    """Return the names of the fields that a form marks as wrong."""
    return {each.get("name") for each in _elements(page, "[aria-invalid=true]")}


def conflicts(page):
    """Return what a form says has changed, as pairs of the value now and the one on the page."""
    values = texts(page, ".conflict dd")
    return list(zip(values[::2], values[1::2], strict=True))


def numbers(*sentences):
    """Return the whole numbers in some sentences, in order."""
    return [int(digits) for digits in re.findall(r"\b\d+\b", " ".join(sentences))]
