"""Results on their way from a child. One is written whole before any of it is sent, so a failure
can never look like a short result."""

import io
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from doxa.errors import TooLarge
from doxa.settings import Settings

_IN_MEMORY = 1024 * 1024


@dataclass(frozen=True)
class Document:
    media_type: str
    content: bytes | Path
    """A file if it is large. Reading it removes it."""

    def chunks(self) -> Iterator[bytes]:
        if isinstance(self.content, bytes):
            return iter([self.content])
        file = self.content.open("rb")
        self.content.unlink()
        return _drain(file)

    def read(self) -> bytes:
        return b"".join(self.chunks())


def _drain(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_IN_MEMORY):
            yield chunk


class Spool(io.RawIOBase):
    """Collects a document in memory, and moves to a file when it grows large."""

    def __init__(self, home: Path, settings: Settings | None = None) -> None:
        """`home` is the child's folder, which is removed if the child is killed halfway.

        Pass `settings` where a caller could ask for more than the store holds, and fill the disk.
        """
        self._home = home
        self._settings = settings
        self._size = 0
        self._buffer = bytearray()
        self._file: IO[bytes] | None = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._size += len(data)
        if self._settings and self._size > self._settings.max_result_bytes:
            (self._home / "spool").unlink(missing_ok=True)
            raise TooLarge(
                "result-too-large",
                f"The result is larger than {self._settings.cite('max_result_bytes')} bytes. "
                "Ask for less at a time, with LIMIT and OFFSET, or raise the limit.",
            )
        self._buffer += data
        if len(self._buffer) > _IN_MEMORY:
            self._file = self._file or (self._home / "spool").open("wb")
            self._file.write(self._buffer)
            self._buffer.clear()
        return len(data)

    def finish(self, media_type: str) -> Document:
        if self._file is None:
            return Document(media_type, bytes(self._buffer))
        with self._file:
            self._file.write(self._buffer)
        finished = self._home.parent / f"result-{uuid.uuid4().hex}"
        return Document(media_type, (self._home / "spool").rename(finished))
