"""Faults and warnings, gathered so that a person sees them all at once."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

EXAMPLES_SHOWN = 5
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace control characters and lone surrogates, which upset terminals and databases."""
    return _UNPRINTABLE.sub("\ufffd", text)


def shorten(text: str, width: int = 40) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def quote(value: object) -> str:
    """Format a value from a user's file for use inside a message."""
    if isinstance(value, str):
        return f'"{shorten(value)}"' if value.strip() else "empty"
    return "null" if value is None else shorten(repr(value))


def listing(names: Iterable[str], most: int = 20) -> str:
    """Quote the first few names and join them with commas."""
    shown = [quote(name) for name in names]
    if len(shown) > most:
        shown = [*shown[:most], "…"]
    return ", ".join(shown)


def advice(options: Iterable[str]) -> str:
    """Return a sentence that names the command-line options to use, or "" if there are none."""
    flags = " or ".join("--" + option.replace("_", "-") for option in options)
    return f" Use {flags}." if flags else ""


@dataclass(frozen=True, kw_only=True)
class Problem:
    """One fault or warning, with the first few places where it occurs."""

    code: str
    text: str
    file: str = ""
    count: int = 0
    examples: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    """The options that would solve it, such as `track` or `label_field`."""
    fields: tuple[str, ...] = ()
    """The file's fields, where one has to be picked."""

    @property
    def description(self) -> str:
        """The problem in words, without advice on command-line options."""
        words = f"{self.file}: {self.text}" if self.file else self.text
        if self.examples:
            more = ", …" if self.count > len(self.examples) else "."
            words += f" ({self.count:,}): {', '.join(self.examples)}{more}"
        return printable(words)

    @property
    def message(self) -> str:
        """The problem in words, followed by the command-line options that solve it."""
        return self.description + advice(self.options)

    def as_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "message": self.message,
            "file": printable(self.file),
            "count": self.count,
            "examples": [printable(example) for example in self.examples],
            "options": list(self.options),
            "fields": [printable(name) for name in self.fields],
        }


class Refused(Exception):
    """The input can't be used; `problems` says why."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(problem.message for problem in self.problems)


def refusal(code: str, text: str, *, file: str = "", options: tuple[str, ...] = ()) -> Refused:
    """Build a `Refused` exception with a single problem."""
    return Refused(Problem(code=code, text=text, file=file, options=options))


_EXTRAS = {"pyarrow": "pyarrow", "pandas": "pandas", "sklearn": "scikit-learn", "scipy": "scipy"}
"""The libraries that the light wheel leaves to its extras, by their modules' names."""


@contextmanager
def needing_extras(purpose: str) -> Iterator[None]:
    """Refuse, with the command that installs it, if a library of an extra is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = _EXTRAS.get((error.name or "").partition(".")[0])
        if library is None:
            raise
        text = f"{purpose} needs {library}. To install it, run: pip install {library}"
        raise refusal("no-extra", text) from None


@dataclass
class _Tally:
    count: int = 0
    examples: list[str] = field(default_factory=list)


@lru_cache(64)
def _problem(
    code: str, text: str, file: str, options: tuple[str, ...], fields: tuple[str, ...]
) -> Problem:
    """Build a problem once, however many rows have it."""
    return Problem(code=code, text=text, file=file, options=options, fields=fields)


class Notes:
    """A collection of faults, or of warnings, in which repeats are counted."""

    def __init__(self, file: str, tallies: dict[Problem, _Tally]) -> None:
        self._file = file
        self._tallies = tallies

    def __call__(
        self,
        code: str,
        text: str,
        example: str | None = None,
        *,
        options: tuple[str, ...] = (),
        fields: tuple[str, ...] = (),
    ) -> None:
        """Record a problem. With an `example`, `text` is a heading and takes no full stop."""
        problem = _problem(code, text, self._file, options, fields)
        tally = self._tallies.get(problem) or self._tallies.setdefault(problem, _Tally())
        if example is not None:
            tally.count += 1
            if len(tally.examples) < EXAMPLES_SHOWN:
                tally.examples.append(example)

    def extend(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self._tallies[problem] = _Tally(problem.count, list(problem.examples))

    def about(self, file: str) -> "Notes":
        """Return a view that adds to the same collection and names `file` in each problem."""
        return Notes(file, self._tallies)

    def gathered(self) -> tuple[Problem, ...]:
        return tuple(
            replace(problem, count=tally.count, examples=tuple(tally.examples))
            for problem, tally in self._tallies.items()
        )


@dataclass(frozen=True)
class Findings:
    """The faults and warnings found in a file. Call `fault(...)` or `warn(...)` to add one."""

    fault: Notes = field(default_factory=lambda: Notes("", {}))
    warn: Notes = field(default_factory=lambda: Notes("", {}))

    def about(self, file: str) -> "Findings":
        """Return a view that adds to the same findings and names `file` in each."""
        return Findings(self.fault.about(file), self.warn.about(file))

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return self.warn.gathered()

    def refuse_if_faulty(self) -> None:
        if faults := self.fault.gathered():
            raise Refused(*faults)
