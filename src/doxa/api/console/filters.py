"""The filters that lists of verdicts and calls share, as a form sends them."""

import re
from datetime import datetime, timedelta
from typing import Annotated

from fastapi import Depends

from doxa.errors import Invalid
from doxa.features.actions.audit import Selection

_LAST_UNITS = {
    r"[\d-]+": timedelta(days=1),
    r"[\d-]+[T ]\d\d:\d\d": timedelta(minutes=1),
    r"[\d-]+[T ]\d\d:\d\d:\d\d": timedelta(seconds=1),
}


def _selection(speaker: str = "", type: str = "", since: str = "", until: str = "") -> Selection:
    """A field that was left empty selects everything."""
    return Selection(
        _moment(since) if since else None,
        _end_of(until) if until else None,
        speaker or None,
        type or None,
    )


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        detail = f"{text[:80]!r} is not a time. Give one such as 2026-05-15T14:30, in UTC."
        raise Invalid("invalid-request", detail) from None


def _end_of(text: str) -> datetime:
    """Until 14:30 takes in all that a page shows as 14:30."""
    start = _moment(text)
    for form, unit in _LAST_UNITS.items():
        if re.fullmatch(form, text):
            return start + (unit - timedelta.resolution)
    return start


Filtered = Annotated[Selection, Depends(_selection)]
