"""Decide who a request may speak as, given the token that it brings."""

import secrets
from dataclasses import replace
from typing import NamedTuple

from doxa.access.speakers import Caller
from doxa.errors import Unauthenticated
from doxa.features.credentials.tokens import RUN_TOKEN, SPEAKER_TOKEN, Hash, find_caller
from doxa.txn.engine import Engine

_TOKENS_KEPT = 100_000


class TokenStatus(NamedTuple):
    """What a token, or the lack of one, is good for."""

    guarded: bool
    """Whether the store asks for credentials at all."""
    holder: Caller | None
    """None without a valid token. The API token's holder has no name."""

    def caller(self, name: str | None) -> Caller:
        """Who speaks, given the name that the request claims."""
        if self.holder is not None:
            return replace(self.holder, name=name) if name else self.holder
        if self.guarded:
            raise Unauthenticated(
                "unauthenticated",
                "This server needs a valid token. Send `Authorization: Bearer TOKEN`, with the "
                "API token or one from `doxa token create`.",
            )
        return Caller(name)


class Keyring:
    """Remembers what the log says of each token, until a token is next created or revoked."""

    def __init__(self, engine: Engine, exposed: bool = False) -> None:
        """An `exposed` server can be reached from other machines, and so is never unguarded."""
        api_token = engine.settings.api_token.strip()
        self._engine = engine
        self._api_hash = Hash.of(api_token) if api_token else None
        self._exposed = exposed
        self._known: dict[Hash | None, tuple[int | None, TokenStatus]] = {}

    def has_credentials(self) -> bool:
        return bool(self._api_hash or self._engine.log.records(SPEAKER_TOKEN, limit=1))

    def authenticate(self, token: str | None, name: str | None = None) -> Caller:
        """Raises `Unauthenticated`. It may read the log, so keep it off the event loop."""
        return (self.recall(token) or self.look_up(token)).caller(name)

    def recall(self, token: str | None) -> TokenStatus | None:
        """Answers from memory. None means that the log has to be asked."""
        hashed = Hash.of(token) if token else None
        if self._is_api_token(hashed):
            return TokenStatus(True, Caller())
        revision, status = self._known.get(hashed, (None, None))
        return status if revision is not None and revision == self._revision() else None

    def look_up(self, token: str | None) -> TokenStatus:
        hashed = Hash.of(token) if token else None
        if self._is_api_token(hashed):
            return TokenStatus(True, Caller())
        revision = self._revision()  # Before the reads, so that a change during them outdates it.
        holder = find_caller(self._engine.log, hashed) if hashed else None
        status = TokenStatus(self._exposed or self.has_credentials(), holder)
        if len(self._known) >= _TOKENS_KEPT:
            self._known.clear()
        self._known[hashed] = revision, status
        return status

    def _is_api_token(self, hashed: Hash | None) -> bool:
        known = self._api_hash
        return bool(hashed and known and secrets.compare_digest(hashed.digest, known.digest))

    def _revision(self) -> int | None:
        return self._engine.revision_of(SPEAKER_TOKEN, RUN_TOKEN)
