"""What a bundle's card and metadata say about each of its data files."""

from dataclasses import dataclass, field

from shroom_platform.access.splits import SplitView
from shroom_platform.bundles.shapes import Columns
from shroom_platform.datasets.models import Split

FILE_NAME = r"(?P<split>[\w-]+)\.(?P<track>[\w-]+)\.jsonl$"
"""The pattern of a data file's name."""


@dataclass
class DataFile:
    """One split of one track. Its columns and checksum are known once it has been written."""

    view: SplitView
    columns: Columns = field(default_factory=dict)
    sha256: str = ""

    @property
    def split(self) -> Split:
        return self.view.split

    @property
    def path(self) -> str:
        return f"data/{self.split}.jsonl"
