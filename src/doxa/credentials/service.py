"""Speaker tokens, for one caller."""

from dataclasses import replace
from typing import Any

from doxa.commit.session import Session
from doxa.credentials import tokens
from doxa.credentials.tokens import Hash, new_token


class Tokens:
    def __init__(self, session: Session) -> None:
        self._session = session

    def create(self, speaker: str, label: str = "") -> dict[str, Any]:
        """The answer holds the `token`. It is kept nowhere, so no retry can be given it again."""
        token, session = new_token(), replace(self._session, idempotency_key=None)
        return session.write(tokens.create, Hash.of(token), speaker, label) | {"token": token}

    def list(self) -> list[dict[str, Any]]:
        return self._session.read(tokens.listing)

    def revoke(self, token_id: str) -> dict[str, Any]:
        return self._session.write(tokens.revoke, token_id)
