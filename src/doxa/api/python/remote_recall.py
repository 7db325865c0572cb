"""Recall and search, for `AsyncClient`."""

# mypy: warn-return-any=false
from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

from doxa.api.python.endpoint import Endpoint

if TYPE_CHECKING:
    from doxa.features.search.results import Hit, Recalled


class RemoteRecall:
    _server: Endpoint

    async def recall(
        self,
        question: str,
        *,
        type: str | None = None,
        about: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        limit: int = 10,
        offset: int = 0,
    ) -> list[Recalled]:
        filters = {"type": type, "about": about, "since": since, "until": until}
        params = {"q": question, "limit": limit, "offset": offset, **filters}
        hits = await self._server.read("/recall", params=params, exact=True)
        return [hit | {"score": float(hit["score"])} for hit in hits]

    async def search(
        self, words: str, *, type: str | None = None, limit: int = 20, offset: int = 0
    ) -> list[Hit]:
        params = {"q": words, "type": type, "limit": limit, "offset": offset}
        return await self._server.read("/search", params=params)
