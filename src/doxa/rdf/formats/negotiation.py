"""Choose a media type for an `Accept` header."""

from collections.abc import Sequence

import mimeparse

from doxa.errors import NotAcceptable


def negotiate(accept: str, offered: Sequence[str]) -> str:
    """The best of the offered types. Among equals, the first."""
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
