"""Actions, their verdicts and their approvals, for one caller."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from doxa.actions import approvals, audit, trials, verdicts
from doxa.actions.audit import Selection
from doxa.commit.session import Session, Trace, fingerprint_of
from doxa.errors import BadInput, TooLarge

Proposed: TypeAlias = Mapping[str, Any] | str | bytes
"""An action, or its JSON."""


class Actions:
    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def _records(self) -> Session:
        """A verdict never changes, and carries its own pins."""
        return replace(self._session, at=None)

    def validate(self, action: Proposed) -> dict[str, Any]:
        """The verdict, which is stored. No data changes."""
        return self._session.write(verdicts.validate, self._text(action))

    def propose(self, action: Proposed, confirmed: bool = False) -> dict[str, Any]:
        """Commit an action if it conforms. One that needs approval waits for it, unless the
        speaker's person has just `confirmed` it."""
        session, text = self._session, self._text(action)
        if session.idempotency_key is not None and not session.fingerprint:  # From Python.
            session = replace(session, fingerprint=fingerprint_of(["propose", text]))
        return session.write(verdicts.propose, text, confirmed)

    def report_of(self, verdict: Mapping[str, Any]) -> str:
        """The SHACL report, as Turtle, of a verdict that this caller was just given."""
        return replace(self._records, trace=Trace()).read(audit.report_just_given, verdict["id"])

    def verdicts(
        self, selection: Selection | None = None, limit: int = 100, offset: int = 0
    ) -> list[dict[str, Any]]:
        return self._session.read(audit.page, selection or Selection(), limit, offset)

    def verdict(self, id: str) -> dict[str, Any]:
        return self._records.read(audit.one, id)

    def report(self, id: str) -> str:
        return self._records.read(audit.report, id)

    def as_schema_org(self, id: str) -> dict[str, Any]:
        return self._records.read(audit.as_schema_org, id)

    def stats(self, selection: Selection | None = None) -> dict[str, Any]:
        return self._session.read(audit.stats, selection or Selection())

    def replay(self, id: str, current_shapes: bool = False) -> dict[str, Any]:
        return self._records.read(trials.replay, id, current_shapes)

    def approvals(self, limit: int = 100, offset: int = 0) -> list[dict[str, Any]]:
        return self._records.read(approvals.waiting, limit, offset)

    def approval(self, id: str) -> dict[str, Any]:
        return self._records.read(approvals.state, id)

    def settle(self, id: str, approve: bool) -> dict[str, Any]:
        return self._session.write(approvals.settle, id, approve)

    def _text(self, action: Proposed) -> str:
        settings = self._session.engine.settings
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
