"""What is asked."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from doxa.errors import Invalid
from doxa.features.entities.values import instant_of

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_FAR = 2**62


@dataclass(frozen=True)
class Question:
    words: str
    type: str | None = None
    about: str | None = None
    """An entity's id, or any resource's IRI."""
    since: str | None = None
    until: str | None = None
    limit: int = 10
    offset: int = 0

    def span(self) -> tuple[int, int]:
        """The first and the last microsecond. A date stands for the whole of its day."""
        first = _given("since", self.since) if self.since else -_FAR
        last = _given("until", self.until) if self.until else _FAR
        is_a_day = len(self.until or "") == len("2026-01-31")
        return first, last + timedelta(days=1) // _MICROSECOND - 1 if is_a_day else last


class Meaning(NamedTuple):
    """A text as a model has embedded it."""

    model: str
    """The model's fingerprint."""
    vector: bytes


def microseconds(time: str) -> int | None:
    return None if (moment := instant_of(time)) is None else (moment - _EPOCH) // _MICROSECOND


def moment_at(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def _given(name: str, time: str) -> int:
    if (found := microseconds(time)) is None:
        raise Invalid(
            "bad-time",
            f"{name} is {time!r}, but must be a date or a time, like 2026-01-31 or "
            "2026-01-31T09:30:00Z. In a URL, write + as %2B.",
        )
    return found
