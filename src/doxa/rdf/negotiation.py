"""Choose a media type for an `Accept` header."""

from collections.abc import Sequence

import mimeparse

from doxa.errors import NotAcceptable


def negotiate(accept: str, offered: Sequence[str]) -> str:
    """The best of the offered types. Among equals, the first."""
    if accept in offered:
        return accept
    try:
        chosen: str = mimeparse.best_match(reversed(offered), accept.strip() or "*/*")
    except ValueError:
        chosen = ""
    if not chosen:
        raise NotAcceptable(
            "not-acceptable",
            f"Nothing here matches Accept: {accept}. Ask for {', '.join(offered)}.",
        )
    return chosen
