"""Hand an action over to be judged, as text that is within its limit."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from doxa.errors import BadInput, TooLarge
from doxa.features.actions import approvals, verdicts
from doxa.features.actions.results import Verdict
from doxa.settings import Settings
from doxa.txn.draft import Draft
from doxa.txn.rehearsal import Plan
from doxa.txn.session import Session, fingerprint_of

Proposed: TypeAlias = Mapping[str, Any] | str | bytes
"""An action, or its JSON."""

_SHORT = 1000
"""An action of so many characters is quicker to judge than to hand from a reader to the writer."""


def validate(session: Session, action: Proposed) -> Verdict:
    """The verdict, which is stored. No data changes."""
    return session.rehearse(verdicts.validate, _text(action, session.settings))


def propose(session: Session, action: Proposed, confirmed: bool = False) -> Verdict:
    """Commit an action if it conforms. One that needs approval waits for it, unless the
    speaker's person has just `confirmed` it."""
    text = _text(action, session.settings)
    if session.idempotency_key is not None and not session.fingerprint:  # From Python.
        session = replace(session, fingerprint=fingerprint_of(["propose", text]))
    if len(text) > _SHORT:
        verdict = session.rehearse(_screen, text, confirmed)
    else:
        verdict = session.write(verdicts.propose, text, confirmed)
    if "approval" in verdict and session.idempotency_key is not None:
        return session.read(approvals.outcome, verdict)
    return verdict


def _screen(draft: Draft, text: str, confirmed: bool) -> Verdict | Plan:
    """A refusal is final, as of the commit that it names. The writer judges all else again."""
    verdict = verdicts.propose(draft, text, confirmed)
    if not verdict["conforms"]:
        return verdict
    return Plan(partial(verdicts.propose, text=text, confirmed=confirmed))


def _text(action: Proposed, settings: Settings) -> str:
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
