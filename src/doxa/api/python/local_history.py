"""An entity's history and its erasure, for `KnowledgeBase`."""

from doxa.features.entities import history
from doxa.features.entities.results import PropertyChange
from doxa.features.erasure import erasing
from doxa.features.erasure.results import Erased, PastErasure
from doxa.txn.session import Session


class LocalHistory:
    _session: Session

    def history(self, id: str, *, limit: int = 100, offset: int = 0) -> list[PropertyChange]:
        """Who changed which property of an entity, when, from what to what. The latest first."""
        return self._session.read(history.page, id, limit, offset)

    def erase(self, id: str, *, dry_run: bool = False) -> Erased:
        """Remove an entity or an IRI from the present, the past and every file, for good."""
        return erasing.erase(self._session, id, dry_run)

    def erasures(self, *, limit: int = 100, offset: int = 0) -> list[PastErasure]:
        """Who erased which id and when, the latest first."""
        return self._session.read(erasing.page, limit, offset)
