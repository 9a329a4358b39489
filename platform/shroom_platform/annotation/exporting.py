"""A released dataset as one archive."""

import io
import zipfile

from shroom_platform.access.gold import SplitView
from shroom_platform.accounts.models import User
from shroom_platform.annotation.models import Release
from shroom_platform.annotation.releasing import CARD, LICENCE
from shroom_platform.audit.log import record
from shroom_platform.common.packing import NamedFile, unpack_json
from shroom_platform.common.tables import Table

_USUAL_NAMES = {CARD: "README.md", LICENCE: "LICENSE.txt"}


def archive(release: Release, spelling: str, by: User, *, with_hidden_gold: bool) -> NamedFile:
    """Return a zip of the release's splits, card and licence, and log the download."""
    competition = release.project.competition
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, text in unpack_json(release.packed_files).items():
            zipped.writestr(_USUAL_NAMES.get(name, name), text)
        for split in release.splits():
            view = SplitView.for_viewer(
                by, split, want_gold=split.gold_is_public or with_hidden_gold
            )
            zipped.writestr(f"{split}.json", b"".join(view.export(spelling)))
    if with_hidden_gold:
        name, text = f"{competition.slug}.hidden-gold.zip", "Exported the dataset with hidden gold."
    else:
        name, text = f"{competition.slug}.zip", "Exported the dataset without hidden gold."
    record(competition, by, "download", text)
    return NamedFile(name, buffer.getvalue())


def origins_table(release: Release, by: User) -> Table:
    """Return the item that each released id stands for, and log the download.

    The table shows which items the test sets share, so it is in no archive.
    """
    record(release.project.competition, by, "download", "Downloaded the table of released ids.")
    names = sorted((int(number), name.partition("/")) for number, name in release.origins.items())
    return Table(["id", "item", "track"], [(n, key, pool) for n, (pool, _, key) in names])
