"""Texts that are too long for an address, so that a page can have one all the same.

They are kept in this process's memory, each for the speaker who sent it.
"""

import hmac
import json
import secrets
from collections import OrderedDict
from threading import Lock

from doxa.api.console.visits import Visit
from doxa.errors import NotFound, TooLarge
from doxa.settings import Settings


class Kept:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._secret = secrets.token_bytes(32)
        self._texts = OrderedDict[tuple[str, str], str]()
        self._size = 0
        self._erasure = 0
        self._lock = Lock()

    def keep(self, speaker: str, text: str, key: str | None = None) -> str:
        """The same text gets the same key. Those that were used longest ago make room."""
        if len(text) > self._settings.console_kept:
            limit = self._settings.cite("console_kept")
            raise TooLarge("too-large", f"This is longer than the console can keep ({limit}).")
        key = key or hmac.digest(self._secret, json.dumps(text).encode(), "sha256").hex()[:32]
        with self._lock:
            self._size += _room_for(text) - _room_for(self._texts.pop((speaker, key), None))
            while self._texts and self._size > self._settings.console_kept:
                self._size -= _room_for(self._texts.popitem(last=False)[1])
            self._texts[speaker, key] = text
        return key

    def find(self, speaker: str, key: str) -> str | None:
        with self._lock:
            if (speaker, key) in self._texts:
                self._texts.move_to_end((speaker, key))
            return self._texts.get((speaker, key))

    def require(self, speaker: str, key: str) -> str:
        if (text := self.find(speaker, key)) is None:
            raise NotFound(
                "not-kept",
                "The text of this page was too long for its address, and is not kept for you now. "
                "It lasts until the server restarts, something is erased, or newer ones need "
                f"the room ({self._settings.cite('console_kept')}). Enter it again.",
            )
        return text

    def follow(self, erasure: int) -> None:
        """A text from before the latest erasure may quote what that took."""
        with self._lock:
            if erasure > self._erasure:
                self._texts.clear()
                self._size, self._erasure = 0, erasure


def kept_texts(visit: Visit) -> Kept:
    texts: Kept = visit.request.app.state.kept
    texts.follow(visit.session.engine.log.last_erasure())
    return texts


def _room_for(text: str | None) -> int:
    """A short text costs its key too."""
    return 0 if text is None else max(len(text), 256)
