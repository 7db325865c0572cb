"""The tool that gives a speaker's beliefs."""

from doxa.features.beliefs import states
from doxa.results import JsonLd
from doxa.web.tools import Call, reading_tool


@reading_tool
def read_beliefs(call: Call) -> JsonLd:
    """Give your belief state, as JSON-LD."""
    return call.session.read(states.read, None)
