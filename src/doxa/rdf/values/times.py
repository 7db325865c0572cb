"""Dates, times and durations. Unlike Python's, they take any year and any fraction of a second."""

import calendar
import re
from datetime import UTC, date, datetime
from decimal import ROUND_FLOOR, Decimal
from typing import NamedTuple

from doxa.rdf.terms import Term, literal
from doxa.rdf.values.numbers import EXACT, digits_of
from doxa.rdf.vocabulary import XSD

DAY = 86_400
_DAYS_IN_400_YEARS = 146_097
"""After which the calendar repeats."""
_USUAL_DATE = {"year": 1972, "month": 1, "day": 1}

LAYOUTS: dict[Term, str] = {
    XSD.dateTime: "{year}-{month}-{day}T{clock}",
    XSD.date: "{year}-{month}-{day}",
    XSD.time: "{clock}",
    XSD.gYearMonth: "{year}-{month}",
    XSD.gYear: "{year}",
    XSD.gMonthDay: "--{month}-{day}",
    XSD.gMonth: "--{month}",
    XSD.gDay: "---{day}",
}
_FIELDS = {
    "year": r"(?P<year>-?(?:[1-9][0-9]{3,99}|0[0-9]{3}))",
    "month": r"(?P<month>0[1-9]|1[0-2])",
    "day": r"(?P<day>0[1-9]|[12][0-9]|3[01])",
    "clock": r"(?P<clock>(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?"
    r"|24:00:00(?:\.0+)?)",
}
_ZONE = r"(?P<zone>Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_MOMENTS = {kind: f"{layout.format(**_FIELDS)}{_ZONE}?" for kind, layout in LAYOUTS.items()}
_MOMENTS[XSD.dateTimeStamp] = _MOMENTS[XSD.dateTime].removesuffix("?")

_COUNT = "([0-9]{1,99})"
_DURATION = (
    rf"(-?)P(?=.)(?:{_COUNT}Y)?(?:{_COUNT}M)?(?:{_COUNT}D)?"
    rf"(?:T(?=.)(?:{_COUNT}H)?(?:{_COUNT}M)?(?:([0-9]{{1,99}}(?:\.[0-9]+)?)S)?)?"
)
_DURATIONS = {
    XSD.duration: _DURATION,
    XSD.yearMonthDuration: rf"(?=[^DT]*$){_DURATION}",
    XSD.dayTimeDuration: rf"(?=[^YM]*(?:T|$)){_DURATION}",
}
MOMENT_TYPES, DURATION_TYPES = tuple(_MOMENTS), tuple(_DURATIONS)


class Duration(NamedTuple):
    datatype: Term
    months: int
    seconds: Decimal
    """Never of the opposite sign to the months."""

    def __str__(self) -> str:
        if not (self.months or self.seconds):
            return "P0M" if self.datatype == XSD.yearMonthDuration else "PT0S"
        years, months = divmod(abs(self.months), 12)
        days, clock = _split(self.seconds.copy_abs(), DAY)
        hours, minutes, seconds = clock_parts(clock)
        dated = "".join(f"{n}{unit}" for n, unit in [(years, "Y"), (months, "M"), (days, "D")] if n)
        timed = "".join(f"{n}{unit}" for n, unit in [(hours, "H"), (minutes, "M")] if n)
        timed += f"{digits_of(seconds)}S" if seconds else ""
        return f"{'-' * (self.months < 0 or self.seconds < 0)}P{dated}{timed and 'T'}{timed}"


class Moment(NamedTuple):
    """A field that its type lacks has the value given here. 1972 is a leap year."""

    datatype: Term
    year: int = 1972
    month: int = 1
    day: int = 1
    clock: Decimal = Decimal(0)
    """Seconds since midnight."""
    zone: int | None = None
    """Minutes ahead of UTC."""

    @property
    def instant(self) -> Decimal:
        """Its place on the time line, in seconds."""
        cycles, year = divmod(self.year - 1, 400)
        days = cycles * _DAYS_IN_400_YEARS + date(year + 1, self.month, self.day).toordinal()
        return EXACT.add(self.clock, days * DAY - 60 * (self.zone or 0))

    @property
    def zone_text(self) -> str:
        if not self.zone:
            return "" if self.zone is None else "Z"
        return "{}{:02}:{:02}".format("-" if self.zone < 0 else "+", *divmod(abs(self.zone), 60))

    def has(self, field: str) -> bool:
        return field in LAYOUTS[self.datatype]

    def as_type(self, datatype: Term) -> "Moment":
        """With only the fields that this type has."""
        kept = {name: getattr(self, name) for name in _FIELDS if name in LAYOUTS[datatype]}
        return Moment(datatype, zone=self.zone, **kept)

    def plus(self, months: int, seconds: Decimal) -> "Moment":
        """A day that the new month lacks becomes its last."""
        year, month = divmod(12 * self.year + self.month - 1 + months, 12)
        day = min(self.day, _days_in(year, month + 1))
        local = Moment(self.datatype, year, month + 1, day, self.clock).instant
        days, clock = _split(EXACT.add(local, seconds), DAY)
        cycles, ordinal = divmod(days - 1, _DAYS_IN_400_YEARS)
        year, month, day = date.fromordinal(ordinal + 1).timetuple()[:3]
        later = Moment(self.datatype, year + 400 * cycles, month, day, clock, self.zone)
        return later.as_type(self.datatype)

    def in_zone(self, zone: int) -> "Moment":
        """The same instant. One without a zone is taken to be there already."""
        ahead = 0 if self.zone is None else zone - self.zone
        return self.plus(0, Decimal(60 * ahead))._replace(zone=zone)

    def __str__(self) -> str:
        hours, minutes, seconds = clock_parts(self.clock)
        fields = {
            "year": f"{'-' * (self.year < 0)}{abs(self.year):04}",
            "month": f"{self.month:02}",
            "day": f"{self.day:02}",
            "clock": f"{hours:02}:{minutes:02}:{'0' * (seconds < 10)}{digits_of(seconds)}",
        }
        return LAYOUTS[self.datatype].format_map(fields) + self.zone_text


def read_moment(text: str, datatype: Term) -> Moment | None:
    if not (found := re.fullmatch(_MOMENTS[datatype], text)):
        return None
    given = found.groupdict()
    hours, minutes, seconds = given.get("clock", "0:0:0").split(":")
    year, month, day = (int(given.get(name, usual)) for name, usual in _USUAL_DATE.items())
    clock = EXACT.add(Decimal(seconds), 3600 * int(hours) + 60 * int(minutes))
    datatype = XSD.dateTime if datatype == XSD.dateTimeStamp else datatype
    moment = Moment(datatype, year, month, day, clock, _minutes_ahead(given["zone"]))
    if moment.day > _days_in(moment.year, moment.month):
        return None
    return moment.plus(0, Decimal(0)) if hours == "24" else moment


def read_duration(text: str, datatype: Term) -> Duration | None:
    if not (found := re.fullmatch(_DURATIONS[datatype], text)):
        return None
    minus, *counts, seconds = found.groups("0")
    years, months, days, hours, minutes = map(int, counts)
    whole = EXACT.add(Decimal(seconds), DAY * days + 3600 * hours + 60 * minutes)
    sign = -1 if minus else 1
    return Duration(datatype, sign * (12 * years + months), EXACT.multiply(whole, sign))


def clock_parts(clock: Decimal) -> tuple[int, int, Decimal]:
    minutes, seconds = _split(clock, 60)
    return minutes // 60, minutes % 60, seconds


def _split(seconds: Decimal, unit: int) -> tuple[int, Decimal]:
    """Whole units, rounded down, and what is left."""
    units = int(seconds.to_integral_value(ROUND_FLOOR)) // unit
    return units, EXACT.subtract(seconds, units * unit)


def _days_in(year: int, month: int) -> int:
    return calendar.monthrange(year % 400 + 400, month)[1]


def _minutes_ahead(zone: str | None) -> int | None:
    if zone is None or zone == "Z":
        return None if zone is None else 0
    return int(zone[:3]) * 60 + int(zone[0] + zone[4:])


def clock_terms(now: datetime) -> dict[str, Term]:
    """`$now` and `$today`, by name, for a shape, an effect or a canned query."""
    now = now.astimezone(UTC)
    return {
        "now": literal(now.isoformat().replace("+00:00", "Z"), XSD.dateTime),
        "today": literal(now.date().isoformat(), XSD.date),
    }
