"""Text search, for one caller."""

from typing import Any

from doxa.commit.session import Session
from doxa.search.hits import Search, search


class Texts:
    def __init__(self, session: Session) -> None:
        self._session = session

    def search(self, request: Search) -> list[dict[str, Any]]:
        return self._session.read(search, request)
