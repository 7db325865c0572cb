"""Hand an action over to be judged, as text that is within its limit."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, TypeVar, cast

from doxa.access.speakers import Scope
from doxa.errors import BadInput, Conflict, TooLarge
from doxa.features.actions import verdicts
from doxa.features.actions.audit import find
from doxa.features.actions.holds import ledger
from doxa.features.actions.holds.futures import CALL_CONFLICT
from doxa.features.actions.results import Verdict
from doxa.settings import Settings
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.jobs import always_current, needs
from doxa.txn.rehearsal import Plan
from doxa.txn.session import Session, fingerprint_of

T = TypeVar("T")
Proposed: TypeAlias = Mapping[str, Any] | str | bytes
"""An action, or its JSON."""

_POLL_SECONDS = 0.02
_SHORT = 1000
"""An action of so many characters is quicker to judge than to hand from a reader to the writer."""


def validate(session: Session, action: Proposed) -> Verdict:
    """The verdict, which is stored. No data changes."""
    text = as_text(action, session.settings)
    return patiently(session, lambda: session.rehearse(verdicts.validate, text))


def propose(session: Session, action: Proposed, confirmed: bool = False) -> Verdict:
    """Commit an action if it conforms. One that needs approval waits for it, unless the
    speaker's person has just `confirmed` it."""
    text = as_text(action, session.settings)
    if session.idempotency_key is not None and not session.fingerprint:  # From Python.
        session = replace(session, fingerprint=fingerprint_of(["propose", text]))
    if len(text) > _SHORT:
        verdict = patiently(session, lambda: session.rehearse(_screen, text, confirmed))
    else:
        verdict = patiently(session, lambda: session.write(verdicts.propose, text, confirmed))
    if "approval" in verdict and session.idempotency_key is not None:
        return session.read(_outcome, verdict)
    return verdict


def patiently(session: Session, judge: Callable[[], T]) -> T:
    """Where held calls stand in the way, judge again whenever a hold changes, for a short while."""
    log, deadline = session.engine.log, time.monotonic() + session.settings.conflict_wait
    while True:
        before = ledger.changes(log)[0]
        try:
            return judge()
        except Conflict as conflict:
            if conflict.code != CALL_CONFLICT:
                raise
            while time.monotonic() < deadline and ledger.changes(log)[0] == before:
                time.sleep(_POLL_SECONDS)
            if time.monotonic() >= deadline:
                raise


@always_current
@needs(Scope.PROPOSE)
def _outcome(reading: Reading, asked: Verdict) -> Verdict:
    """What a retry is told of a proposal that was waiting when it was first answered."""
    if not (decision := reading.log.record(verdicts.DECISION, asked["id"])):
        return asked
    if not (final := decision.body["verdict"]):
        said = [
            f"The approval {asked['id']} was declined at {decision.time}.",
            decision.body.get("reason"),
            "Nothing was committed. To ask again, use a new Idempotency-Key.",
        ]
        raise Conflict("approval-declined", " ".join(filter(None, said)), committed=False)
    return cast(Verdict, find(reading, final).body["verdict"])


@needs(Scope.PROPOSE)
def _screen(draft: Draft, text: str, confirmed: bool) -> Verdict | Plan:
    """A refusal is final, as of the commit that it names. The writer judges all else again."""
    verdict = verdicts.propose(draft, text, confirmed)
    if not verdict["conforms"]:
        return verdict
    return Plan(partial(verdicts.propose, text=text, confirmed=confirmed))


def as_text(action: Proposed, settings: Settings) -> str:
    try:
        if isinstance(action, Mapping):
            action = json.dumps(dict(action), default=str, ensure_ascii=False)
        data = action.encode() if isinstance(action, str) else action
        if len(data) > settings.max_action_bytes:
            raise TooLarge(
                "too-large",
                f"The action is larger than {settings.cite('max_action_bytes')} bytes. "
                "Refer to stored nodes by their ids, or raise the limit.",
            )
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise BadInput("syntax-error", "The action is not UTF-8. Save it as UTF-8.") from None
