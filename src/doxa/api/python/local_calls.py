"""The calls of `KnowledgeBase`: hold, act and settle, on a folder."""

from collections.abc import Mapping, Sequence
from typing import Any

from doxa.api.python.values import as_arguments, as_result
from doxa.features.approvals import approvals
from doxa.features.calls import holding, listing, settling
from doxa.features.calls.results import Call, Status, ToolRules
from doxa.features.credentials import grants
from doxa.features.runs import runs
from doxa.features.runs.results import NewRun
from doxa.rdf.json_text import parse_json, to_json
from doxa.txn.session import Session


class LocalCalls:
    _session: Session

    def call(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        *,
        run: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call:
        """Ask to run a tool. Run it only if the `status` is `held`, and then settle the call."""
        session = self._session.using(idempotency_key=idempotency_key)
        return holding.call_tool(session, tool, self._as_sent(as_arguments(arguments)), run)

    def call_action(
        self,
        action: Mapping[str, Any] | str,
        *,
        run: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call:
        """As `call`, for an action or its JSON."""
        text = action if isinstance(action, str) else to_json(as_arguments(action))
        return holding.call_action(self._session.using(idempotency_key=idempotency_key), text, run)

    def call_done(self, id: str, result: Any = None) -> Call:
        """Report that the tool worked, so that the call's effect and result are committed."""
        return self._session.write(settling.done, id, self._as_sent(as_result(result)))

    def call_failed(self, id: str, error: str | None = None) -> Call:
        """Report that the tool surely did nothing, so that what the call held is freed."""
        return self._session.write(settling.failed, id, error)

    def confirm_call(self, id: str, *, approve: bool, reason: str | None = None) -> Call:
        """Report the answer of the caller's person to a call that waits. It is judged again."""
        return approvals.confirm(self._session, id, approve, reason)

    def withdraw_call(self, id: str) -> Call:
        """Give up a call that waits."""
        return self._session.write(holding.withdraw, id)

    def get_call(self, id: str) -> Call:
        return self._session.read(listing.one, id)

    def calls(
        self,
        *,
        status: Status | None = None,
        run: str | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Call]:
        """The latest first."""
        return self._session.read(listing.page, status, run, limit, offset)

    def tools(self) -> list[ToolRules]:
        """Each `tool` that a pack names, with its `description` and `rules`."""
        return self._session.read(listing.tools)

    def start_run(
        self, facts: Mapping[str, Any] | None = None, *, allow: Sequence[str] | None = None
    ) -> NewRun:
        """Start a run of the speaker, with what is known of it. Gives its `id`, and a
        `token` with the caller's scopes, or only those in `allow`."""
        scopes = None if allow is None else grants.scopes_named(allow)
        return runs.start(self._session, self._as_sent(as_arguments(facts or {})), scopes)

    def _as_sent(self, value: Any) -> Any:
        """As a server would read it, within the same limits."""
        return parse_json(to_json(value), self._session.settings)
