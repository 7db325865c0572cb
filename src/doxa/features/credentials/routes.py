"""Speaker tokens."""

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.responses import JSONResponse, Response

from doxa.access.speakers import Scope
from doxa.features.credentials import tokens
from doxa.features.credentials.results import NewToken, Revoked, Token
from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute

router = APIRouter(prefix="/admin/tokens", tags=["tokens"], route_class=JsonRoute)


class TokenRequest(BaseModel, extra="forbid"):
    speaker: str = Field(min_length=1, description="A Person's `speaker_id` or entity id.")
    label: str = Field("", description="What the token is for, as a reminder.")
    allow: list[str] | None = Field(
        None, description=f"Limit it to these scopes, of {', '.join(Scope)}."
    )
    actions: list[str] | None = Field(
        None, description="Limit `propose` and `call` to these action classes."
    )


@router.post("", response_model=NewToken)
def create_token(session: RequestSession, request: TokenRequest) -> Response:
    """Create a token that speaks as one Person. From then on every request needs a token."""
    made = tokens.issue(session, request.speaker, request.label, request.allow, request.actions)
    return JSONResponse(made, headers={"Cache-Control": "no-store"})


@router.get("")
def list_tokens(session: RequestSession) -> list[Token]:
    """List the speaker tokens, the latest first. Admins only."""
    return session.read(tokens.listing)


@router.delete("/{id}")
def revoke_token(session: RequestSession, id: str) -> Revoked:
    """Revoke a token, with effect from the next request. Admins only."""
    return session.write(tokens.revoke, id)
