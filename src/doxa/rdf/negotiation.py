"""Choose a media type for an `Accept` header."""

from collections.abc import Sequence
from functools import lru_cache

import mimeparse

from doxa.errors import NotAcceptable


def negotiate(accept: str, offered: Sequence[str]) -> str:
    """The best of the offered types. Among equals, the first."""
    return accept if accept in offered else _best_match(accept, tuple(offered))


@lru_cache(maxsize=64)
def _best_match(accept: str, offered: tuple[str, ...]) -> str:
    try:
        chosen: str = mimeparse.best_match(reversed(offered), accept.strip().lower() or "*/*")
    except ValueError:
        chosen = ""
    if not chosen:
        raise NotAcceptable(
            "not-acceptable",
            f"Nothing here matches Accept: {accept}. Ask for {', '.join(offered)}.",
        )
    return chosen
