from doxa.web.tools import Call, reading_tool

from .counting import Tally, count


@reading_tool
def tally(call: Call, kind: str) -> Tally:
    """Count the members of a class."""
    return call.session.read(count, kind)
