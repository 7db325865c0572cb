"""Speaker tokens."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import Response

from doxa.credentials import tokens
from doxa.http.context import RequestSession
from doxa.http.json_route import JsonRoute

router = APIRouter(prefix="/admin/tokens", tags=["tokens"], route_class=JsonRoute)


class TokenRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    speaker: str = Field(min_length=1, description="A Person's `speaker_id` or entity id.")
    label: str = Field("", description="What the token is for, as a reminder.")


class Token(BaseModel):
    id: str
    speaker: str = Field(description="The entity id of the Person that it speaks as.")
    label: str
    created: str


class NewToken(Token):
    token: str = Field(description="The secret. It is shown only this once.")


class Revoked(BaseModel):
    status: str
    id: str


@router.post("", response_model=NewToken)
def create_token(session: RequestSession, request: TokenRequest, response: Response) -> Any:
    """Create a token that speaks as one Person. From then on every request needs a token."""
    response.headers["Cache-Control"] = "no-store"
    return tokens.issue(session, request.speaker, request.label)


@router.get("", response_model=list[Token])
def list_tokens(session: RequestSession) -> Any:
    """List the speaker tokens, the latest first. Admins only."""
    return session.read(tokens.listing)


@router.delete("/{id}", response_model=Revoked)
def revoke_token(session: RequestSession, id: str) -> Any:
    """Revoke a token, with effect from the next request. Admins only."""
    return session.write(tokens.revoke, id)
