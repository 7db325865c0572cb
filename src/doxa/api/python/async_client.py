"""`KnowledgeBase`'s methods on a server, as coroutines."""

# mypy: warn-return-any=false
from __future__ import annotations

import copy
import json
import os
from collections.abc import Awaitable, Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from doxa.api.python.connections import Connection
from doxa.api.python.endpoint import Endpoint, step
from doxa.api.python.guard import Guarding
from doxa.api.python.remote_calls import RemoteCalls
from doxa.api.python.remote_files import RemoteFiles
from doxa.api.python.remote_recall import RemoteRecall
from doxa.api.python.rows import ACCEPT, Answer, as_dataframe, by_name, plain_table, read_answer
from doxa.api.servers import DEFAULT_URL, address, default_token
from doxa.errors import BadInput
from doxa.packs.pack import pack_name
from doxa.packs.results import Schema
from doxa.results import JsonLd

if TYPE_CHECKING:
    import pandas

    from doxa.features.actions.results import Replay, StoredVerdict, Verdict
    from doxa.features.approvals.results import Declined
    from doxa.features.beliefs.results import Commit, Difference, Snapshot, Stale
    from doxa.features.changes.results import Changes
    from doxa.features.entities.results import PropertyChange
    from doxa.features.erasure.results import Erased, PastErasure
    from doxa.features.graphs.results import Changed, Explanation, Inconsistencies
    from doxa.features.ontologies.results import Uninstalled


class AsyncClient(RemoteFiles, RemoteCalls, RemoteRecall, Guarding):
    """A running server, with the methods of `KnowledgeBase` as coroutines.

    `url`, `token` and `speaker` default to DOXA_URL, DOXA_TOKEN and DOXA_SPEAKER. An answer may
    take `timeout` seconds, and a request that is safe to repeat is sent up to `retries` more times.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        speaker: str | None = None,
        timeout: float | None = 150,
        retries: int = 3,
    ) -> None:
        self._server = Endpoint(
            Connection(address(url or os.environ.get("DOXA_URL") or DEFAULT_URL), retries),
            default_token() if token is None else token,
            os.environ.get("DOXA_SPEAKER") if speaker is None else speaker,
            timeout,
        )

    async def close(self) -> None:
        await self._server.connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def speaking_as(self, speaker: str | None) -> Self:
        """The same server and token, with another speaker's name, or with none."""
        return self._using(speaker=speaker)

    def at(self, when: int | str) -> Self:
        """The same server, read-only, as it was at a commit, a snapshot or a time."""
        return self._using(at=str(when))

    @property
    def commit(self) -> Awaitable[int]:
        """The number of the latest commit: `await kb.commit`."""
        return self._commit()

    async def record(self, kind: str, /, *key: object) -> dict[str, Any]:
        if "/" in kind:
            raise BadInput("unknown-class", f"Give {kind} by its prefixed name or its local name.")
        path = f"/records/{step(kind)}/{'/'.join(map(step, key))}"
        return await self._server.read(path, exact=True)

    async def query(self, text: str, *, infer: bool = True) -> Any:
        return by_name(await self._answer(text, infer))

    async def rows(self, text: str, *, infer: bool = True) -> list[dict[str, Any]]:
        return by_name(plain_table(await self._answer(text, infer)))

    async def dataframe(self, text: str, *, infer: bool = True) -> pandas.DataFrame:
        answer = await self._answer(text, infer)
        return await self._server.connection.aside(lambda: as_dataframe(*plain_table(answer)))

    async def update(self, text: str) -> Changed:
        return await self._server.write("/sparql", **_sparql("update", text))

    async def explain(self, s: str, p: str, o: str) -> Explanation:
        return await self._server.read("/explain", params={"s": s, "p": p, "o": o})

    async def inconsistencies(self, offset: int = 0) -> Inconsistencies:
        return await self._server.read("/inconsistencies", params={"offset": offset})

    async def uninstall(self, pack: str | PathLike[str]) -> Uninstalled:
        path = f"/ontologies/{step(pack_name(pack))}"
        return await self._server.write(path, "DELETE", patient=True)

    async def schema(self, pack: str | None = None) -> Schema:
        return await self._server.read("/schema", params={"pack": pack})

    async def prompt(self, pack: str | None = None) -> str:
        params, accept = {"pack": pack}, {"Accept": "text/markdown"}
        return (await self._server.send("GET", "/schema", params=params, headers=accept)).text

    async def validate(self, action: Mapping[str, Any] | str) -> Verdict:
        # With a key it would wait for the writer, and a repeat only stores one more verdict.
        return await self._server.read("/actions/validate", "POST", content=_encoded(action))

    async def propose(
        self, action: Mapping[str, Any] | str, *, idempotency_key: str | None = None
    ) -> Verdict:
        return await self._server.write("/actions", key=idempotency_key, content=_encoded(action))

    async def verdicts(self, *, limit: int = 100, offset: int = 0) -> list[StoredVerdict]:
        return await self._server.listing("/verdicts", limit, offset)

    async def replay(self, verdict: str, *, current_shapes: bool = False) -> Replay:
        params = {"shapes": "current" if current_shapes else "pinned"}
        return await self._server.read(f"/verdicts/{step(verdict)}/replay", "POST", params=params)

    async def approvals(self, *, limit: int = 100, offset: int = 0) -> list[StoredVerdict]:
        return await self._server.listing("/approvals", limit, offset)

    async def settle(
        self, approval: str, *, approve: bool, reason: str | None = None
    ) -> Verdict | Declined:
        decision = {"approve": approve, "reason": reason}
        return await self._server.write(f"/approvals/{step(approval)}", json=decision)

    async def history(self, id: str, *, limit: int = 100, offset: int = 0) -> list[PropertyChange]:
        return await self._server.listing(
            f"/entities/{step(id)}/history", limit, offset, exact=True
        )

    async def erase(self, id: str, *, dry_run: bool = False) -> Erased:
        request = {"id": id, "dry_run": dry_run}
        return await self._server.read("/admin/erasures", "POST", json=request, patient=True)

    async def erasures(self, *, limit: int = 100, offset: int = 0) -> list[PastErasure]:
        return await self._server.listing("/admin/erasures", limit, offset)

    async def beliefs(self) -> JsonLd:
        return await self._server.read("/beliefs")

    async def restore_beliefs(self, document: JsonLd) -> JsonLd:
        return await self._server.write("/beliefs", "PUT", json=document)

    async def forget_beliefs(self) -> None:
        await self._server.write("/beliefs", "DELETE")

    async def stale_beliefs(self) -> Stale:
        return await self._server.read("/beliefs/stale")

    async def snapshot(self, name: str, *, graph: str | None = None) -> Snapshot:
        return await self._server.write("/snapshots", json={"name": name, "graph": graph})

    async def snapshots(self) -> list[Snapshot]:
        return await self._server.read("/snapshots")

    async def delete_snapshot(self, name: str) -> None:
        await self._server.write(f"/snapshots/{step(name)}", "DELETE")

    async def diff(
        self,
        start: int | str | None = None,
        end: int | str | None = None,
        *,
        graph: str | None = None,
    ) -> Difference:
        return await self._server.read("/diff", params={"from": start, "to": end, "graph": graph})

    async def commits(self, *, before: int | None = None, limit: int = 100) -> list[Commit]:
        return await self._server.read("/commits", params={"before": before, "limit": limit})

    async def changes(
        self, after: int | None = None, *, wait: float = 0, limit: int = 100
    ) -> Changes:
        server = self._server
        if after is None and wait:  # Or a repeat would start later, and miss a commit.
            after = (await server.read("/changes"))["next"]
        longer = replace(server, timeout=server.timeout and server.timeout + max(wait, 0))
        return await longer.read("/changes", params={"after": after, "wait": wait, "limit": limit})

    async def _commit(self) -> int:
        return int((await self._server.send("GET", "/health")).headers["doxa-commit"])

    async def _answer(self, text: str, infer: bool) -> Answer:
        server, request = self._server, _sparql("query", text, Accept=ACCEPT)
        response = await server.send("POST", "/sparql", params={"infer": infer}, **request)
        media_type = response.headers["content-type"]
        return await server.connection.aside(lambda: read_answer(media_type, response.content))

    def _without_a_loop(self) -> Self:
        return self._using(connection=self._server.connection.blocking)

    def _using(self, **changes: Any) -> Self:
        other = copy.copy(self)
        other._server = replace(self._server, **changes)
        return other


def _sparql(kind: str, text: str, **headers: str) -> dict[str, Any]:
    headers["Content-Type"] = f"application/sparql-{kind}"
    return {"content": _encoded(text), "headers": headers}


def _encoded(given: Mapping[str, Any] | str) -> bytes:
    """An action is written as `KnowledgeBase` writes it. The server refuses what is not UTF-8."""
    if isinstance(given, Mapping):
        given = json.dumps(dict(given), default=str, ensure_ascii=False)
    return given.encode(errors="surrogatepass")
