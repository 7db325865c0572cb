"""Whether an exception leaves open if a tool did its work."""

import errno
import re
from collections.abc import Iterator

_BROKEN_OFF = re.compile(
    r"Time[dD]?[oO]ut|DeadlineExceeded|Connection(Error|Closed|Lost|Reset|Failure)|Disconnected"
    r"|^(Cancelled|Transport|Network|Protocol|SSL|EOF|ChunkedEncoding|ClientPayload)Error$"
    r"|^(IncompleteRead|BadStatusLine|EndOfStream|BrokenResourceError|BrokenExecutor)$"
)
"""Names of classes, so that no library need be imported, and one unknown here is still caught."""
_LOST_NETWORK = (errno.ENETDOWN, errno.ENETRESET, errno.ENETUNREACH, errno.EHOSTUNREACH)
_NO_CLEAR_ANSWER = (500, 502, 504)


def is_in_doubt(error: BaseException, earlier: BaseException | None) -> bool:
    """`earlier` was being handled when the tool was called, and is none of its doing."""
    return any(map(_broke_off, _chain(error, {id(earlier)} - {id(error)})))


def _chain(error: BaseException | None, seen: set[int]) -> Iterator[BaseException]:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield error
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for other in (error.__cause__, error.__context__, *members):
        yield from _chain(other, seen)


def _broke_off(error: BaseException) -> bool:
    kind = type(error)
    answer = getattr(error, "response", error)
    return (
        not isinstance(error, Exception)  # Cancellation, KeyboardInterrupt or SystemExit.
        or any(_BROKEN_OFF.search(base.__name__) for base in kind.__mro__)
        or (isinstance(error, OSError) and error.errno in _LOST_NETWORK)
        # A database driver's name for a lost connection.
        or (kind.__name__ == "OperationalError" and kind.__module__ != "sqlite3")
        or any(getattr(answer, n, None) in _NO_CLEAR_ANSWER for n in ("status_code", "status"))
    )
