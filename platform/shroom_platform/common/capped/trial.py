"""Try out an organizer's file in a capped process, before the web process reads it."""

from dataclasses import replace
from typing import Any

from shroom_platform.common.capped.child import caps
from shroom_platform.common.capped.pool import CAPPED
from shroom_scoring.files import read_tables
from shroom_scoring.limits import Limits
from shroom_scoring.problems import Findings

_MEMORY_PER_MEGABYTE_UNPACKED = 8
_MEGABYTES_UNPACKED_PER_SECOND = 4


def refuse_if_too_costly(content: bytes, limits: Limits) -> None:
    """Refuse a file that takes more to read than the largest honest one. It may have any fault."""
    CAPPED.call(_read, content, limits)


def _read(kept: list[Any], content: bytes, limits: Limits) -> None:
    largest = replace(
        limits,
        check_mb=limits.check_mb + _MEMORY_PER_MEGABYTE_UNPACKED * limits.unpacked_mb,
        check_seconds=limits.check_seconds + limits.unpacked_mb // _MEGABYTES_UNPACKED_PER_SECOND,
    )
    with caps(largest):
        read_tables(content, "", (), limits, Findings())
