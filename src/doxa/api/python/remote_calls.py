"""The calls of `AsyncClient`: hold, act and settle, on a server."""

import uuid
from collections.abc import Mapping
from itertools import count
from typing import Any, cast

from doxa.api.python.endpoint import Endpoint, step
from doxa.api.python.values import as_arguments, as_result
from doxa.errors import Conflict
from doxa.rdf.json_text import parse_json, to_json
from doxa.results import JsonObject as Call
from doxa.settings import Settings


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
        """Ask to run a tool. Run it only if the `status` is `held`, and then settle the call."""
        body = _body(tool=tool, arguments=as_arguments(arguments), run=run)
        return await self._judge("/calls", body, idempotency_key)

    async def call_action(
        self,
        action: Mapping[str, Any] | str,
        *,
        run: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call:
        """As `call`, for an action or its JSON."""
        given = parse_json(action, Settings()) if isinstance(action, str) else as_arguments(action)
        return await self._judge("/calls", _body(action=given, run=run), idempotency_key)

    async def call_done(self, id: str, result: Any = None) -> Call:
        """Report that the tool worked, so that the call's effect is committed."""
        return await self._settle(id, "done", _body(result=as_result(result)))

    async def call_failed(self, id: str, error: str | None = None) -> Call:
        """Report that the tool surely did nothing, so that what the call held is freed."""
        return await self._settle(id, "failed", _body(error=error))

    async def confirm_call(self, id: str, *, approve: bool, reason: str | None = None) -> Call:
        """Report the answer of the caller's person to a call that waits. It is judged again."""
        body = _body(approve=approve, reason=reason)
        return await self._judge(f"/calls/{step(id)}/confirm", body, None)

    async def withdraw_call(self, id: str) -> Call:
        """Give up a call that waits."""
        return cast(Call, await self._server.write(f"/calls/{step(id)}", "DELETE", exact=True))

    async def get_call(self, id: str) -> Call:
        return cast(Call, await self._server.read(f"/calls/{step(id)}", exact=True))

    async def calls(
        self,
        *,
        status: str | None = None,
        run: str | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Call]:
        """The latest first."""
        params = {"status": status, "run": run}
        return await self._server.listing("/calls", limit, offset, params=params, exact=True)

    async def tools(self) -> list[dict[str, Any]]:
        """Each `tool` that a pack names, with its `description` and `rules`."""
        return cast(list[dict[str, Any]], await self._server.read("/calls/tools"))

    async def start_run(self, facts: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Start a run of the speaker, with what is known of it. Gives its `id` and `token`."""
        body = None if facts is None else _body(facts=as_arguments(facts))
        return cast(dict[str, Any], await self._server.write_once("/runs", content=body))

    async def _judge(self, path: str, body: bytes, key: str | None) -> Call:
        """A conflict ends once the calls that stand in the way are settled."""
        key, connection = uuid.uuid4().hex if key is None else key, self._server.connection
        for attempt in count():
            try:
                call: Call = await self._server.write(path, key=key, content=body, exact=True)
                break
            except Conflict as conflict:
                if conflict.code != "call-conflict" or attempt >= connection.retries:
                    raise
            await connection.pause(attempt)
        return call

    async def _settle(self, id: str, outcome: str, body: bytes) -> Call:
        """Settling twice the same way changes nothing, so it needs no key."""
        path = f"/calls/{step(id)}/{outcome}"
        return cast(Call, await self._server.read(path, "POST", content=body, exact=True))


def _body(**members: Any) -> bytes:
    given = {name: value for name, value in members.items() if value is not None}
    return to_json(given).encode(errors="surrogatepass")
