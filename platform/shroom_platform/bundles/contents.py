"""A bundle's data files as its card and metadata describe them, and the columns that they lack."""

from dataclasses import dataclass, field

from shroom_platform.access.bundles import views_in_bundle
from shroom_platform.access.gold import SplitView
from shroom_platform.bundles.shapes import Columns
from shroom_platform.competitions.models import Bundle
from shroom_platform.datasets.models import Split
from shroom_scoring.problems import listing

FILE_NAME = r"(?P<split>[\w-]+)\.(?P<track>[\w-]+)\.jsonl$"
"""The pattern of a data file's name."""
SAMPLED_ROWS = 50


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


def omissions(bundle: Bundle) -> list[str]:
    """Tell an organizer in sentences what the bundle leaves out. Empty if it has everything."""
    views = views_in_bundle(bundle)
    found = [
        f"The split {slug} is left out, as it isn't released."
        for slug in bundle.splits
        if all(view.split.slug != slug for view in views)
    ]
    private: set[str] = set()
    for view in views:
        version = view.split.version
        if version.has_gold and not view.shows_gold:
            found.append(f"The labels of {view.split.slug} are left out, as they aren't released.")
        for extra in version.items.values_list("extra", flat=True)[:SAMPLED_ROWS]:
            private.update(extra or ())
    if columns := sorted(private - set(bundle.competition.task.public)):
        found.append(
            f"These columns are left out, as the task keeps them private: {listing(columns)}."
        )
    return list(dict.fromkeys(found))
