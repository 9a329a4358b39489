"""Write the parts of the reference that the code already knows.

Run `python -m docs.reference.generate` after changing a command, a setting, a metric or a baseline.
It replaces the text between `<!-- generated: NAME -->` and `<!-- end -->` on each page.
"""

import ast
import inspect
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import django
import typer.main

from shroom_platform.cli import app
from shroom_scoring.limits import Limits
from shroom_scoring.metrics.registry import metrics_of
from shroom_worker.detectors.base import Detector, Family, Needs
from shroom_worker.detectors.registry import all_detectors

PAGES = sorted(Path(__file__).parent.glob("*.md"))
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_KINDS = ("binary", "classes", "ratings", "words", "spans")
_USES_OF_A_COMMON_OPTION = 3


def commands() -> Iterator[str]:
    """Describe the options that many commands share, and then each command."""
    found = list(_commands_under(typer.main.get_command(app), "shroom"))
    uses = Counter(_option_line(each) for _, _, command in found for each in _options(command))
    common = [line for line, count in uses.items() if count >= _USES_OF_A_COMMON_OPTION]
    yield from ("## Common options", "", *common, "")
    sections = defaultdict(list)
    for section, name, command in found:
        sections[section].append((name, command))
    for section, members in sections.items():
        yield from (f"## {section}", "")
        for name, command in members:
            lines = {each.opts[0]: _option_line(each) for each in _options(command)}
            shared = [f"`{option}`" for option, line in lines.items() if line in common]
            also = f" It takes {_listed(shared)}." if shared else ""
            yield from (f"### {name}", "", f"`{_usage(name, command)}`", "")
            yield from (" ".join(command.help.split()) + also, "")
            if own := [line for line in lines.values() if line not in common]:
                yield from (*own, "")


def _commands_under(group: Any, name: str, section: str = "") -> Iterator[tuple[str, str, Any]]:
    """Yield each command with its section of `shroom --help` and its full name."""
    for word, command in group.commands.items():
        place = section or command.rich_help_panel
        if hasattr(command, "commands"):
            yield from _commands_under(command, f"{name} {word}", place)
        else:
            yield place, f"{name} {word}", command


def _options(command: Any) -> list[Any]:
    """Return the options that may be left out. The others are in the command's usage."""
    return [each for each in command.params if each.opts[0].startswith("-") and not each.required]


def _usage(name: str, command: Any) -> str:
    arguments = [each for each in command.params if not each.opts[0].startswith("-")]
    words = [name]
    for each in arguments:
        word = each.name.upper() + ("..." if each.nargs == -1 else "")
        words.append(word if each.required else f"[{word}]")
    required = [each for each in command.params if each.required and each not in arguments]
    return " ".join([*words, *map(_spelling, required)])


def _spelling(option: Any) -> str:
    if option.is_flag:
        return str((option.secondary_opts or option.opts)[0])
    return f"{option.opts[0]} {option.metavar or option.opts[0].rpartition('-')[2].upper()}"


def _option_line(option: Any) -> str:
    if option.secondary_opts:
        return f"- `{option.opts[0]}`, `{_spelling(option)}`: {option.help}"
    line = f"- `{_spelling(option)}`: {option.help}"
    if option.multiple and not re.search("again|repeated|once", option.help):
        line += " It can be repeated."
    if not option.is_flag and option.default not in (None, ""):
        line += f" The default is `{option.default}`."
    return line


def metrics() -> Iterator[str]:
    for kind in _KINDS:
        yield from (f"## For the kind `{kind}`", "")
        for metric in metrics_of(kind):
            needs = f" It needs {_listed(metric.needs)}." if metric.needs else ""
            direction = "" if metric.higher_is_better else " Lower is better."
            yield f"- `{metric.name}`: {metric.description}{needs}{direction}"
        yield ""


def baselines() -> Iterator[str]:
    for family in Family:
        members = [each for each in all_detectors().values() if each.family is family]
        if family is not Family.PLUG_IN:
            yield from (f"### {family.value}", "", *map(_baseline_line, members), "")


def _baseline_line(detector: Detector) -> str:
    sentences = [f"- `{detector.name}`, for {_listed(detector.kinds)}: {detector.method}"]
    if detector.models:
        sentences.append(f"It runs {_either(detector.models)}.")
    elif detector.needs is not Needs.TEXTS:
        sentences.append(f"It needs {detector.needs.value}.")
    if detector.needs_fit:
        sentences.append("It needs labelled data to fit on.")
    for name, (default, *others) in detector.options.items():
        sentences.append(f"Its option `{name}` is `{default}`, unless you give {_either(others)}.")
    sentences += [f"It takes the option `{name}`." for name in detector.free_options]
    return " ".join(sentences)


def limits() -> Iterator[str]:
    """List each field of `Limits` with the docstring that follows it."""
    [definition] = ast.parse(inspect.getsource(Limits)).body
    assert isinstance(definition, ast.ClassDef)
    for field, docstring in pairwise(definition.body):
        if isinstance(field, ast.AnnAssign):
            assert isinstance(docstring, ast.Expr), f"{ast.unparse(field)} needs a docstring"
            name, text = ast.unparse(field.target), ast.literal_eval(docstring.value)
            yield f"- `SHROOM_MAX_{name.upper()}` ({getattr(Limits, name):,}): {text}"
    yield ""


def competition() -> Iterator[str]:
    """List the keys of the competition file, with the hints that their forms show."""
    from shroom_platform.common.declarations import settings_of
    from shroom_platform.competitions import models

    tables = {
        "At the top of the file": models.Competition,
        "`[[phases]]`": models.Phase,
        "`[[questions]]`": models.Question,
        "`[[pages]]`": models.Page,
        "`[[announcements]]`": models.Announcement,
        "`[[files]]`": models.Attachment,
        "`[[bundles]]`": models.Bundle,
    }
    for heading, model in tables.items():
        yield from (f"### {heading}", "")
        for key, setting in settings_of(model).items():
            values = [value for value, _ in setting.column.choices or ()]
            text = f"{setting.hint} Choose {_either(values)}." if values else setting.hint
            yield f"- `{key}`: {text.strip()}" if text else f"- `{key}`"
        yield ""


def _listed(words: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _either(values: Iterable[str]) -> str:
    return _listed([f"`{value}`" for value in values], "or")


_WRITERS: dict[str, Callable[[], Iterator[str]]] = {
    writer.__name__: writer for writer in (commands, metrics, baselines, limits, competition)
}


def current_text(page: Path) -> str:
    """Return a page with its generated parts written from today's code."""

    def rewritten(block: re.Match[str]) -> str:
        return "\n".join([block[1], *_WRITERS[block[2]](), block[3]])

    return _BLOCK.sub(rewritten, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    for page in PAGES:
        page.write_text(current_text(page), encoding="utf-8")
