"""Sign in with a token or, where the server asks for none, as any speaker."""

from typing import Annotated

from fastapi import Form
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from doxa.api.console.guard import guarded_router
from doxa.api.console.links import link
from doxa.api.console.sign_in_form import sign_in_form
from doxa.api.console.visits import Visiting, authenticate_sign_in, sign_ins
from doxa.errors import DoxaError, NotFound, Unauthenticated

router = guarded_router()

Text = Annotated[str, Form()]


@router.get("")
@router.get("/")
def home(visit: Visiting) -> Response:
    if visit.sign_in or visit.viewer.speaker.id:
        return RedirectResponse(link("browse"), 303)
    return ask(visit.request)


@router.get("/sign-in")
def ask(request: Request, next: str = "") -> Response:
    return sign_in_form(request, 200, next=next)


@router.post("/sign-in")
def sign_in(request: Request, token: Text = "", speaker: Text = "", next: Text = "") -> Response:
    token, speaker = token.strip(), speaker.strip()
    try:
        _, viewer = authenticate_sign_in(request, token or None, speaker or None)
        if speaker and not viewer.speaker.id:
            raise NotFound("unknown-speaker", f"No Person has the speaker_id or id {speaker!r}.")
    except DoxaError as error:
        invalid = "That token is not valid. It may have been mistyped or revoked."
        fault = invalid if isinstance(error, Unauthenticated) else error.detail
        return sign_in_form(request, error.status, next=next, fault=fault, speaker=speaker)
    response = RedirectResponse(next if next.startswith(f"{link()}/") else link(), 303)
    sign_ins(request).begin(request, response, token, speaker)
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    response = RedirectResponse(link("sign-in"), 303)
    sign_ins(request).end(request, response)
    return response
