"""The stretch of time that a report covers, and the zone in which its days begin."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, available_timezones


@dataclass(frozen=True, slots=True)
class Period:
    since: datetime | None = None
    until: datetime | None = None  # not included
    zone: tzinfo = UTC

    def __contains__(self, moment: datetime) -> bool:
        return (self.since is None or self.since <= moment) and (self.until is None or moment < self.until)


def parse_period(since: str | None, until: str | None, timezone: str) -> Period:
    """Raises ValueError, with a message that names the option."""
    zone = _zone(timezone.strip())
    period = Period(_moment("--since", since, zone), _moment("--until", until, zone), zone)
    if period.since and period.until and period.since >= period.until:
        raise ValueError("--since must be before --until, which is not included: for one day, name the next there")
    return period


def _zone(name: str) -> tzinfo:
    if name.upper() == "UTC":
        return UTC
    with suppress(ValueError):
        return datetime.strptime(name, "%z").tzinfo or UTC
    for known in available_timezones():
        if known.lower() == name.lower():
            return ZoneInfo(known)
    raise ValueError(f"--timezone: expected a name such as Europe/Oslo or an offset such as +02:00, not {name!r}")


def _moment(option: str, given: str | None, zone: tzinfo) -> datetime | None:
    if given is None:
        return None
    text = given.strip().upper()
    try:
        moment = datetime.fromisoformat(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text)
    except ValueError:
        raise ValueError(f"{option}: expected 2026-03, 2026-03-31 or 2026-03-31T14:00, not {given!r}") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
