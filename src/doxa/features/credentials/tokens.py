"""Tokens as the log keeps them: by their hash, each bound to one Person."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from doxa.access.speakers import Bearer, Caller, Grant, Scope, Tier
from doxa.errors import NotFound
from doxa.features.credentials import grants
from doxa.features.credentials.results import NewToken, Revoked, Token
from doxa.rdf.vocabulary import ENTITY
from doxa.store.log.commits import Record
from doxa.store.log.log import Log
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.jobs import needs
from doxa.txn.session import Session

SPEAKER_TOKEN = "token"
RUN_TOKEN = "run-token"
"""A kind of its own, because starting a run does not make the server ask everyone for a token."""

_PREFIX = "doxa_"
_ID_DIGITS = 16


class Hash(NamedTuple):
    """All that is kept of a token. Tokens are 256 random bits, so a fast hash is enough."""

    digest: str

    @classmethod
    def of(cls, token: str) -> Self:
        return cls(hashlib.sha256(token.encode(errors="surrogateescape")).hexdigest())

    @property
    def id(self) -> str:
        """Names the token in lists, and is no secret."""
        return self.digest[:_ID_DIGITS]


def new_token() -> str:
    """Call it outside the job, and pass only its hash in: a job's result may be logged."""
    return _PREFIX + secrets.token_urlsafe(32)


def issue(
    session: Session,
    speaker: str,
    label: str,
    allow: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
) -> NewToken:
    """The answer holds the `token`. It is kept nowhere, so no retry can be given it again."""
    token, session = new_token(), replace(session, idempotency_key=None)
    made = session.write(_create, Hash.of(token), speaker, label, allow, actions)
    return {**made, "token": token}


@needs(Scope.ADMIN)
def _create(
    draft: Draft,
    hashed: Hash,
    speaker: str,
    label: str,
    allow: Sequence[str] | None,
    actions: Sequence[str] | None,
) -> Token:
    _require_admin(draft)
    person = draft.people.find(speaker)
    if person is None:
        raise NotFound(
            "unknown-speaker",
            f"No Person has the speaker_id or id {speaker!r}. Create the Person first.",
        )
    grant = grants.asked_for(allow, actions, draft.ontology)
    return _describe(_keep(draft, SPEAKER_TOKEN, hashed, ENTITY(person), grant, label=label))


def keep_run_token(draft: Draft, hashed: Hash, run: str, grant: Grant) -> None:
    """Let a token stand for one run of the draft's speaker."""
    stated = replace(grant, scopes=grant.scopes or tuple(Scope))
    _keep(draft, RUN_TOKEN, hashed, draft.speaker.id, stated, run=run)


def listing(reading: Reading) -> list[Token]:
    _require_admin(reading)
    return [_describe(record) for record in reading.log.records(SPEAKER_TOKEN)]


def revoke(draft: Draft, token_id: str) -> Revoked:
    _require_admin(draft)
    if not (token_id.isalnum() and draft.log.record(SPEAKER_TOKEN, token_id)):
        raise NotFound("unknown-token", "No token has that id. `doxa token list` shows the ids.")
    draft.keep(Record(SPEAKER_TOKEN, token_id, None))
    return {"status": "revoked", "id": token_id}


def find_caller(log: Log, hashed: Hash) -> Caller | None:
    record = log.record(SPEAKER_TOKEN, hashed.id) or log.record(RUN_TOKEN, hashed.id)
    if record is None or not secrets.compare_digest(record.body["sha256"], hashed.digest):
        return None
    bearer = Bearer(record.speaker, record.body["person_created"])
    run, grant = record.body.get("run"), grants.kept_in(record.body)
    if run and "allow" not in record.body:  # It was handed out before there were calls to settle.
        grant = Grant((Scope.READ, Scope.PROPOSE))
    return Caller(record.speaker, bearer=bearer, run=run, grant=grant)


def _keep(
    draft: Draft, kind: str, hashed: Hash, person: str, grant: Grant, **details: str
) -> Record:
    created = draft.people.bearer(person).created
    body = {"sha256": hashed.digest, "person_created": created, **grants.as_json(grant), **details}
    record = Record(kind, hashed.id, body, person, draft.stamp)
    draft.keep(record)
    return record


def _describe(record: Record) -> Token:
    return {
        "id": record.key,
        "speaker": record.speaker,
        "label": record.body["label"],
        "created": record.time,
        **grants.as_json(grants.kept_in(record.body)),
    }


def _require_admin(reading: Reading) -> None:
    reading.speaker.require(Tier.ADMIN, "manage tokens")
