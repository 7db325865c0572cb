"""Every refusal that Doxa gives. A message names the cause, the place and the remedy."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, ClassVar


class DoxaError(Exception):
    """A request that was refused or failed. `code` is stable; `detail` is for reading."""

    status: ClassVar[int] = 500

    def __init__(self, code: str, detail: str, **extra: Any) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.extra = extra

    def __str__(self) -> str:
        return self.detail

    def as_json(self) -> dict[str, Any]:
        return {"detail": self.detail, "code": self.code, **self.extra}


class BadInput(DoxaError):
    """The request cannot be parsed, or asks for something that Doxa never does."""

    status = 400


class Unauthenticated(DoxaError):
    status = 401


class Forbidden(DoxaError):
    status = 403


class NotFound(DoxaError):
    """Absent or hidden: the two must read alike."""

    status = 404


class NotAcceptable(DoxaError):
    status = 406


class Conflict(DoxaError):
    status = 409


class TooLarge(DoxaError):
    status = 413


class UnsupportedFormat(DoxaError):
    status = 415


class Invalid(DoxaError):
    """Well formed, but against the ontology or a rule of the store."""

    status = 422


class Refused(Invalid):
    """A guarded tool did not run. Its text is for the model, and its `verdict` is the call."""

    def __init__(self, verdict: Mapping[str, Any]) -> None:
        super().__init__("refused", verdict["summary"] or f"The call is {verdict['status']}.")
        self.args = (verdict,)  # So that it can be pickled.
        self.verdict = verdict


class TooManyRequests(DoxaError):
    """The caller is over their share. `extra["retry_after"]` is how many seconds to wait."""

    status = 429


class Unavailable(DoxaError):
    """A deadline, a full queue or a failed disk. The same request may succeed later."""

    status = 503


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is none of the `known` ones."""
    names = {other.lower(): other for other in known}
    if near := get_close_matches(name.lower()[:100], names, n=1):
        return f"Unknown {what} {name!r}. Did you mean {names[near[0]]}?"
    return f"Unknown {what} {name!r}. Use one of {', '.join(names.values())}."
