"""The calls of `AsyncClient`: hold, act and settle, on a server."""

# mypy: warn-return-any=false
from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

from doxa.api.python.endpoint import Endpoint, new_key, step
from doxa.api.python.values import as_arguments, as_result
from doxa.errors import Conflict
from doxa.rdf.json_text import parse_json, to_json
from doxa.settings import Settings

if TYPE_CHECKING:
    from doxa.features.calls.results import Call, Status, ToolRules
    from doxa.features.runs.results import NewRun


class RemoteCalls:
    _server: Endpoint

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        *,
        run: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call:
        body = _body(tool=tool, arguments=as_arguments(arguments), run=run)
        return await self._judge("/calls", body, idempotency_key)

    async def call_action(
        self,
        action: Mapping[str, Any] | str,
        *,
        run: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call:
        given = parse_json(action, Settings()) if isinstance(action, str) else as_arguments(action)
        return await self._judge("/calls", _body(action=given, run=run), idempotency_key)

    async def call_done(self, id: str, result: Any = None) -> Call:
        return await self._settle(id, "done", _body(result=as_result(result)))

    async def call_failed(self, id: str, error: str | None = None) -> Call:
        return await self._settle(id, "failed", _body(error=error))

    async def confirm_call(self, id: str, *, approve: bool, reason: str | None = None) -> Call:
        body = _body(approve=approve, reason=reason)
        return await self._judge(f"/calls/{step(id)}/confirm", body, None)

    async def withdraw_call(self, id: str) -> Call:
        return await self._server.write(f"/calls/{step(id)}", "DELETE")

    async def get_call(self, id: str) -> Call:
        return await self._server.read(f"/calls/{step(id)}")

    async def calls(
        self,
        *,
        status: Status | None = None,
        run: str | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Call]:
        params = {"status": status, "run": run}
        return await self._server.listing("/calls", limit, offset, params=params)

    async def tools(self) -> list[ToolRules]:
        return await self._server.read("/calls/tools")

    async def start_run(
        self, facts: Mapping[str, Any] | None = None, *, allow: Sequence[str] | None = None
    ) -> NewRun:
        body = _body(facts=as_arguments(facts or {}), allow=None if allow is None else list(allow))
        return await self._server.write_once("/runs", content=body)

    async def _judge(self, path: str, body: bytes, key: str | None) -> Call:
        """A conflict ends once the calls that stand in the way are settled."""
        key, connection = new_key() if key is None else key, self._server.connection
        for attempt in count():
            try:
                call: Call = await self._server.write(path, key=key, content=body)
                break
            except Conflict as conflict:
                if conflict.code != "call-conflict" or attempt >= connection.retries:
                    raise
            await connection.pause(attempt)
        return call

    async def _settle(self, id: str, outcome: str, body: bytes) -> Call:
        """Settling twice the same way changes nothing, so it needs no key."""
        path = f"/calls/{step(id)}/{outcome}"
        return await self._server.read(path, "POST", content=body)


def _body(**members: Any) -> bytes:
    given = {name: value for name, value in members.items() if value is not None}
    return to_json(given).encode(errors="surrogatepass")
