"""The differences from a release that were made on purpose.

Each is a shell pattern for the text with which a check reports the difference.
"""

import re
from fnmatch import fnmatchcase
from pathlib import Path

CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"

MIGRATED = {
    "0.3.0": [
        # The API's `kind` shows that the task now holds it.
        "competitions_competition > * > kind_name is missing",
        # The published boards show that these were filled in rightly.
        "boards_snapshot > rows > * > metrics was None, *",
        "boards_snapshot > rows > * > uncertainty was None, *",
        # Default phases on hidden gold. tests/platform/boards/test_portions.py checks which ones.
        "competitions_phase > rows > * > daily_quota was None, and is 5",
        "competitions_phase > rows > * > decimals was None, and is 4",
        # It was only a digest of an import's preview, which is now worked out when needed.
        "datasets_stagedimport > * > fingerprint is missing",
        # The log refers to accounts by id. test_privacy.py checks that its lines read as before.
        "audit_event > rows > * > actor was *",
        "audit_event > rows > * > text was *{account}*",
        "audit_event > rows > * > text was *: changed*",
        # Labels moved under their criteria's names. Downloads, fresh scores, repeats and imports
        # of the same files show that they are whole.
        "datasets_gold > rows > * > data *",
        "datasets_splitversion > rows > * > facet_counts > *label is missing",
        "submissions_entry > rows > * > packed was *",
        "submissions_entry > rows > * > digest was *",
        # Search ignores more differences. The tests of searching check the migration.
        "datasets_item > rows > * > search_text was *",
    ],
}
"""The stored values that each version's migrations rewrite, and what checks their new form."""

_RESULT = re.compile(r" > (rows|entries) > \d+ > (metrics|intervals|signature|rank|rank_range)\b")


def unmigrated(faults, release):
    """Return the differences in stored rows that no migration since the release accounts for."""
    return _unmatched(faults, MIGRATED, release)


def unannounced(faults, release, changelog=CHANGELOG):
    """Return the differences in the interface that the changelog doesn't list since the release.

    An entry lists them as `<!-- changes: PATTERN -->`. No entry can excuse a changed score or rank.
    """
    sections = re.findall(r"(?ms)^## (\S+)(.*?)(?=^## |\Z)", changelog.read_text(encoding="utf-8"))
    listed = {version: re.findall(r"<!-- changes: (.+) -->", text) for version, text in sections}
    unlisted = _unmatched(faults, listed, release)
    return [fault for fault in faults if fault in unlisted or _RESULT.search(fault)]


def _unmatched(faults, patterns_by_version, release):
    patterns = [
        pattern
        for version, of_version in patterns_by_version.items()
        if _numbers(version) > _numbers(release)
        for pattern in of_version
    ]
    return [fault for fault in faults if not any(fnmatchcase(fault, p) for p in patterns)]


def _numbers(version):
    return [int(part) for part in version.split(".")]
