"""The links and names in the docs. The guides are also followed, in `end_to_end/test_guides.py`."""

import re
import shlex
from importlib.metadata import version
from urllib.parse import unquote, urlsplit

import pytest
from typer.main import get_command

from shroom_platform.cli import app
from tests.documents import (
    DOCS,
    GUIDES,
    ROOT,
    Block,
    anchors_in,
    links_in,
    markdown_files,
    steps_in,
)

README = ROOT / "README.md"
each_guide = pytest.mark.parametrize("guide", [README, *GUIDES], ids=lambda path: path.stem)


def broken_links(page):
    """Return the page's links to a file or an anchor that is missing. Other sites aren't asked."""
    broken = []
    for link in links_in(page):
        address = urlsplit(link)
        if address.scheme:
            continue
        target = page.parent / unquote(address.path) if address.path else page
        anchor = unquote(address.fragment)
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            broken.append(link)
    return broken


def test_every_link_leads_to_a_file_and_its_anchor():
    pages = markdown_files()
    assert {README, *GUIDES} < set(pages)
    broken = [f"{page.relative_to(ROOT)}: {link}" for page in pages for link in broken_links(page)]
    assert broken == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# 1. `Own` metrics\n## Twice\n## Twice\n"
        "[a](#1-own-metrics) [b](page.md#twice-1) [c](#gone) `[d](code.md)` ![e](gone.png)\n\n"
        "| x |\n|---|\n| [f](gone.md) |\n"
    )
    assert broken_links(page) == ["#gone", "gone.png", "gone.md"]


def test_every_page_and_picture_is_linked_to():
    linked = {
        (page.parent / urlsplit(link).path).resolve()
        for page in markdown_files()
        for link in links_in(page)
    }
    files = {path.resolve() for pattern in ("*.md", "*.png") for path in DOCS.rglob(pattern)}
    assert files - linked == set()


def test_every_command_that_the_guides_name_has_its_options():
    """This covers the commands that no test can run, and those inside sentences."""
    lines = []
    for guide in (README, *GUIDES):
        lines += re.findall(r"`(shroom [^`]+)`", guide.read_text())
        blocks = [each for each in steps_in(guide) if isinstance(each, Block)]
        lines += [line for block in blocks if block.language == "sh" for line in block.lines]
    calls = [found[1] for line in lines if (found := re.search(r"(?:^| )shroom (.+)", line))]
    assert len(calls) > 30
    for call in calls:
        command, words = get_command(app), shlex.split(call, comments=True)
        if words[0] in ("changepassword", "makemigrations"):  # Django's own
            continue
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= options, call


@each_guide
def test_the_targets_paths_and_version_that_a_guide_names_exist(guide):
    text = guide.read_text()
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    assert set(re.findall(r"(?m)(?:^|`)make ([\w-]+)", text)) <= set(targets)
    paths = re.findall(r"`((?:\.ci|docker|fixtures|platform|scoring|tests|worker)/[\w./]+)`", text)
    modules = [f"{name.replace('.', '/')}.py" for name in re.findall(r"python -m (\w+\.\S+)", text)]
    assert [path for path in (*paths, *modules) if not (ROOT / path).exists()] == []
    assert set(re.findall(r"shroom_platform-([\d.]+)-", text)) <= {version("shroom-platform")}
