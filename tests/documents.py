"""The project's Markdown files, as the tests of the docs read them."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
GUIDES = [DOCS / f"{name}.md" for name in ("take-part", "run-a-task", "run-a-site", "develop")]


@dataclass(frozen=True)
class Block:
    """A fenced block of a guide."""

    language: str
    text: str
    note: str
    """The HTML comment above it, if any: "fails", or "not run" with the reason."""

    @property
    def file_name(self):
        """The file that the reader saves it as, which a comment on its first line names."""
        found = re.match(r"# (\S+\.\w+)\n", self.text)
        return found and found[1]

    @property
    def lines(self):
        return self.text.replace("\\\n", "").splitlines()


@dataclass(frozen=True)
class Picture:
    name: str


def markdown_files():
    folders = ("benchmarks", "docker", "docs", "fixtures", "platform", "scoring", "tests", "worker")
    nested = [path for folder in folders for path in (ROOT / folder).rglob("*.md")]
    return sorted([*ROOT.glob("*.md"), *nested])


def _tokens(path):
    return MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))


def links_in(path):
    """Return the target of each link and the source of each image."""
    inline = [child for token in _tokens(path) for child in token.children or ()]
    return [target for each in inline if (target := each.attrGet("href") or each.attrGet("src"))]


def anchors_in(path):
    """Return the anchors that GitHub gives the headings. It numbers those that repeat."""
    names, anchors = [], set()
    for opening, heading in pairwise(_tokens(path)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            name = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            anchors.add(f"{name}-{names.count(name)}" if name in names else name)
            names.append(name)
    return anchors


def steps_in(path):
    """Return the fenced blocks and the pictures, in order."""
    steps = []
    for before, token in pairwise(_tokens(path)):
        if token.type == "fence":
            note = before.content.strip("<!-> \n") if before.type == "html_block" else ""
            steps.append(Block(token.info, token.content, note))
        images = [child for child in token.children or () if child.type == "image"]
        steps += [Picture(Path(image.attrGet("src")).stem) for image in images]
    return steps
