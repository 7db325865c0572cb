"""Tokens, as callers get them."""

from typing import Literal

from doxa.results import Result


class Token(Result):
    id: str
    speaker: str
    """The entity id of the Person that it speaks as."""
    label: str
    created: str


class NewToken(Token):
    token: str
    """The secret. It is shown only this once."""


class Revoked(Result):
    status: Literal["revoked"]
    id: str
