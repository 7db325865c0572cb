"""Tokens, as callers get them."""

from typing import Literal

from doxa.results import Result


class Limits(Result, total=False):
    allow: list[str]
    """Its scopes. Without any, it may do all that its Person may."""
    actions: list[str]
    """The only action classes that it may propose or call, if not all."""


class Token(Limits):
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
