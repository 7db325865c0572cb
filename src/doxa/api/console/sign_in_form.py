"""The form that asks for a token or, where the server needs none, for a speaker."""

from starlette.requests import Request
from starlette.responses import Response

from doxa.access.speakers import OPERATOR
from doxa.api.console.reads import people
from doxa.api.console.rendering import render


def sign_in_form(request: Request, status: int, **values: str) -> Response:
    guarded, speakers = request.app.state.keyring.look_up(None).guarded, []
    if not guarded:
        # Anyone may speak as anyone here, so the list tells nobody more than they could ask.
        speakers = request.scope["doxa"].using(caller=OPERATOR, at=None).read(people.speakers)
    was_sent = request.method == "POST"
    return render(
        "sign_in", status, guarded=guarded, speakers=speakers, was_sent=was_sent, **values
    )
