"""Times as organizers write them, such as `2024-01-31 23:59 AoE`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from shroom_scoring.problems import Refused, quote, refusal

EXAMPLE = "2024-01-31 23:59 AoE"
SECOND, MINUTE, DAY = timedelta(seconds=1), timedelta(minutes=1), timedelta(days=1)

_WRITTEN = re.compile(
    r"(?P<date>2\d{3}-\d\d-\d\d)(?:[ T]+(?P<clock>\d\d?:\d\d(?P<seconds>:\d\d)?))? *(?P<zone>.*)",
    re.ASCII,
)
_OFFSET = re.compile(r"(?:utc|gmt)? *([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?", re.ASCII)


@dataclass(frozen=True, order=True)
class Moment:
    instant: datetime
    """Of a deadline, the first instant that is too late."""
    zone: str = "UTC"
    is_deadline: bool = False

    @classmethod
    def parse(cls, text: str, *, is_deadline: bool = False) -> "Moment":
        """A deadline includes all of the day, minute or second that it names."""
        found = _WRITTEN.fullmatch(" ".join(text.replace("−", "-").split()))
        if found is None:
            raise _bad(f'{quote(text)} is not a time. Write it like "{EXAMPLE}".')
        zone = _zone_name(found["zone"])
        clock = found["clock"] or ("23:59" if is_deadline else "0:00")
        try:
            hour, minute, second, *_ = map(int, f"{clock}:0".split(":"))
            local = datetime.fromisoformat(found["date"]).replace(
                hour=hour, minute=minute, second=second, tzinfo=_zone(zone)
            )
        except ValueError as error:
            raise _bad(f"{quote(text)} is not a time: {error}.") from None
        _refuse_if_clocks_change(text, local)
        length = SECOND if found["seconds"] else MINUTE
        return cls(local.astimezone(UTC) + length * is_deadline, zone, is_deadline)

    @property
    def named(self) -> datetime:
        """The last second of a deadline, or else the instant, in its zone."""
        return (self.instant - SECOND * self.is_deadline).astimezone(_zone(self.zone))

    def __str__(self) -> str:
        """As `parse` reads it."""
        return f"{self.named:%Y-%m-%d} {self._clock}"

    @property
    def in_words(self) -> str:
        return f"{self.named.day} {self.named:%b %Y}, {self._clock}"

    @property
    def _clock(self) -> str:
        return f"{self.named:%H:%M}{f'{self.named::%S}' if self.instant.second else ''} {self.zone}"


def day_around(instant: datetime, zone: str) -> tuple[datetime, datetime]:
    """From midnight to midnight in a zone, which isn't always 24 hours."""
    date = instant.astimezone(_zone(zone)).date()
    start, end = (datetime.combine(day, time(), _zone(zone)) for day in (date, date + DAY))
    return start.astimezone(UTC), end.astimezone(UTC)


def _bad(text: str) -> Refused:
    return refusal("bad-time", text)


def _refuse_if_clocks_change(text: str, local: datetime) -> None:
    before, after = local, local.replace(fold=1)
    if before.utcoffset() == after.utcoffset():
        return
    if before.astimezone(UTC) > after.astimezone(UTC):
        raise _bad(f"{quote(text)} doesn't exist, as the clocks go forward then.")
    offsets = " or ".join(_zone_name(f"{each:%z}"[:5]) for each in (before, after))
    raise _bad(f"{quote(text)} comes twice, as the clocks go back. For its zone, write {offsets}.")


@cache
def _names() -> dict[str, str]:
    known = {name.casefold(): name for name in available_timezones() - {"localtime", "Factory"}}
    return known | {"aoe": "AoE", "z": "UTC"}


def _zone_name(text: str) -> str:
    if offset := _OFFSET.fullmatch(text.casefold()):
        sign, hours, minutes = offset[1], int(offset[2]), int(offset[3] or 0)
        return f"UTC{sign}{hours:02}:{minutes:02}" if hours or minutes else "UTC"
    if name := _names().get(text.casefold().replace(" ", "_")):
        return name
    cause = f"{quote(text)} is not a time zone." if text else "The time needs a zone."
    raise _bad(f"{cause} Write AoE, UTC, an offset such as UTC+2, or a name such as Europe/Paris.")


def _zone(name: str) -> tzinfo:
    if offset := _OFFSET.fullmatch("-12" if name == "AoE" else name.casefold()):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-length if offset[1] == "-" else length)
    return ZoneInfo(name)
