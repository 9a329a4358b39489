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
    """A point in time, with the zone that it was written in."""

    instant: datetime
    """The point in time. For a deadline, it is the first instant that is too late."""
    zone: str = "UTC"
    is_deadline: bool = False

    @classmethod
    def parse(cls, text: str, *, is_deadline: bool = False) -> "Moment":
        """Read a written time. A deadline includes all of the day, minute or second it names."""
        found = _WRITTEN.fullmatch(" ".join(text.replace("−", "-").split()))
        if found is None:
            raise _bad_time(f'{quote(text)} is not a time. Write it like "{EXAMPLE}".')
        zone = _zone_name(found["zone"])
        clock = found["clock"] or ("23:59" if is_deadline else "0:00")
        try:
            hour, minute, second, *_ = map(int, f"{clock}:0".split(":"))
            local = datetime.fromisoformat(found["date"]).replace(
                hour=hour, minute=minute, second=second, tzinfo=_zone(zone)
            )
        except ValueError as error:
            raise _bad_time(f"{quote(text)} is not a time: {error}.") from None
        _refuse_if_clocks_change(text, local)
        instant = local.astimezone(UTC)
        if is_deadline:
            instant += SECOND if found["seconds"] else MINUTE
        return cls(instant, zone, is_deadline)

    @property
    def named(self) -> datetime:
        """Return the time to show, in its zone. For a deadline, that is its last second."""
        instant = self.instant - SECOND if self.is_deadline else self.instant
        return instant.astimezone(_zone(self.zone))

    def __str__(self) -> str:
        """Write it in the form that `parse` reads."""
        return f"{self.named:%Y-%m-%d} {self._clock}"

    @property
    def in_words(self) -> str:
        return f"{self.named.day} {self.named:%b %Y}, {self._clock}"

    @property
    def _clock(self) -> str:
        pattern = "%H:%M:%S" if self.instant.second else "%H:%M"
        return f"{self.named.strftime(pattern)} {self.zone}"


def day_around(instant: datetime, zone: str) -> tuple[datetime, datetime]:
    """Return the midnights before and after an instant in a zone, not always 24 hours apart."""
    date = instant.astimezone(_zone(zone)).date()
    start, end = (datetime.combine(day, time(), _zone(zone)) for day in (date, date + DAY))
    return start.astimezone(UTC), end.astimezone(UTC)


def _bad_time(text: str) -> Refused:
    return refusal("bad-time", text)


def _refuse_if_clocks_change(text: str, local: datetime) -> None:
    """Refuse a local time that a change of the clocks skips or repeats."""
    before, after = local, local.replace(fold=1)
    if before.utcoffset() == after.utcoffset():
        return
    if before.astimezone(UTC) > after.astimezone(UTC):
        raise _bad_time(f"{quote(text)} doesn't exist, as the clocks go forward then.")
    offsets = " or ".join(_zone_name(f"{each:%z}"[:5]) for each in (before, after))
    raise _bad_time(
        f"{quote(text)} comes twice, as the clocks go back. For its zone, write {offsets}."
    )


@cache
def _zone_names() -> dict[str, str]:
    """Return the name of every time zone, by its lower-case spelling."""
    known = {name.casefold(): name for name in available_timezones() - {"localtime", "Factory"}}
    return known | {"aoe": "AoE", "z": "UTC"}


def _zone_name(text: str) -> str:
    """Return the standard spelling of a zone's name or offset, or refuse an unknown one."""
    if offset := _OFFSET.fullmatch(text.casefold()):
        sign, hours, minutes = offset[1], int(offset[2]), int(offset[3] or 0)
        return f"UTC{sign}{hours:02}:{minutes:02}" if hours or minutes else "UTC"
    if name := _zone_names().get(text.casefold().replace(" ", "_")):
        return name
    cause = f"{quote(text)} is not a time zone." if text else "The time needs a zone."
    raise _bad_time(
        f"{cause} Write AoE, UTC, an offset such as UTC+2, or a name such as Europe/Paris."
    )


def _zone(name: str) -> tzinfo:
    if offset := _OFFSET.fullmatch("-12" if name == "AoE" else name.casefold()):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-length if offset[1] == "-" else length)
    return ZoneInfo(name)
