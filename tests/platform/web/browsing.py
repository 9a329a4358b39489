"""Reading a page's forms and sending them as a browser would, with their hidden inputs."""

from dataclasses import dataclass
from html import unescape
from html.parser import HTMLParser

from tests.platform.helpers import text


@dataclass
class Control:
    """An input, a textarea or a select. `values` is what a browser would send for it."""

    name: str
    type: str
    values: list[str]
    options: list[str]


@dataclass
class Form:
    person: object
    address: str
    uses_htmx: bool
    controls: list[Control]
    buttons: list[dict[str, str]]
    """The attributes of each button, and its `text`."""

    @property
    def data(self):
        data = {}
        for control in self.controls:
            data.setdefault(control.name, []).extend(control.values)
        return data

    def button(self, label=""):
        return next(button for button in self.buttons if button["text"].startswith(label))

    def send(self, label="", follow=True, **changes):
        """Press the first button whose text starts with `label`."""
        return self._post(label, changes, follow)

    def _post(self, label, changes, follow):
        button = self.button(label)
        pressed = {button["name"]: button.get("value", "")} if "name" in button else {}
        return self.person.post(self.address, self.data | pressed | changes, follow=follow)

    def press(self, label="", **changes):
        """Press a button, and return the page that follows."""
        return Page(self.person, self._post(label, changes, follow=True))


class Page(HTMLParser):
    def __init__(self, person, response):
        super().__init__()
        self.person, self.address = person, response.request["PATH_INFO"]
        self.forms, self._inside, self._words = [], None, []
        self._is_in_form = False
        self.source = text(response)
        self.feed(self.source)
        self.html = unescape(self.source)
        self.text = " ".join("".join(self._words).split())

    def __contains__(self, words):
        return words in self.text

    def __repr__(self):
        return self.text

    def form(self, label):
        """Return the form that has a button whose text starts with `label`."""
        for form in self.forms:
            if any(button["text"].startswith(label) for button in form.buttons):
                return form
        raise LookupError(f"No button {label!r} in: {self.text}")

    def press(self, label, **changes):
        return self.form(label).press(label, **changes)

    def confirm(self, label):
        """Press the button of the confirmation page, whose text starts with `label`."""
        assert self.form(label).button(label)["name"] == "confirmed"
        return self.press(label)

    def handle_starttag(self, tag, attributes):
        found = {name: value or "" for name, value in attributes}
        self._words.append(" " if tag in ("dt", "dd", "td", "th", "li") else "")
        if tag == "form" and found.get("method") == "post":
            address = found.get("action") or self.address
            self.forms.append(Form(self.person, address, "hx-post" in found, [], []))
            self._is_in_form = True
        elif self._is_in_form:
            self._add_to(self.forms[-1], tag, found)

    def _add_to(self, form, tag, found):
        if tag == "button":
            self._inside = tag
            form.buttons.append(found | {"text": ""})
        elif tag == "option" and self._inside == "select":
            select = form.controls[-1]
            select.options.append(found["value"])
            if "selected" in found or not select.values:
                select.values = [found["value"]]
        elif "name" not in found or "disabled" in found:
            return
        elif tag in ("textarea", "select"):
            self._inside = tag
            form.controls.append(Control(found["name"], tag, [""] if tag == "textarea" else [], []))
        elif found.get("type") in ("checkbox", "radio"):
            value = found.get("value", "on")
            ticked = [value] if "checked" in found else []
            form.controls.append(Control(found["name"], "checkbox", ticked, [value]))
        elif tag == "input" and found.get("type") != "file":
            control = Control(found["name"], found.get("type"), [found.get("value", "")], [])
            form.controls.append(control)

    def handle_data(self, data):
        self._words.append(data)
        if self._inside == "button":
            self.forms[-1].buttons[-1]["text"] += data.strip()
        elif self._inside == "textarea":
            self.forms[-1].controls[-1].values = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        if tag == self._inside:
            self._inside = None
        if tag == "form":
            self._is_in_form = False


def visit(person, address):
    response = person.get(address, follow=True)
    assert response.status_code == 200, address
    return Page(person, response)
