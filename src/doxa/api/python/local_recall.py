"""Recall and search, for `KnowledgeBase`."""

from datetime import date

from doxa.features.search import hits
from doxa.features.search.hits import Search
from doxa.features.search.recall import asking
from doxa.features.search.recall.questions import Question
from doxa.features.search.results import Hit, Recalled
from doxa.txn.session import Session


class LocalRecall:
    _session: Session

    def recall(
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
        """The best matches for a question, each with its `score`, its `properties` and what is
        `linked` to it. A `datetime` without a zone is in UTC."""
        first, last = (None if time is None else str(time) for time in (since, until))
        asked = Question(question, type, about, first, last, limit, offset)
        return asking.ask(self._session, asked)

    def search(
        self, words: str, *, type: str | None = None, limit: int = 20, offset: int = 0
    ) -> list[Hit]:
        """What has all of the words: first in a name, and then the latest."""
        return self._session.read(hits.search, Search(words, type, limit, offset))
