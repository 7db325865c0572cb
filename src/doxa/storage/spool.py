"""Results on their way from a child. One is written whole before any of it is sent, so a failure
can never look like a short result."""

import io
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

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

    def __init__(self, home: Path) -> None:
        """`home` is the child's folder, which is removed if the child is killed halfway."""
        self._home = home
        self._buffer = bytearray()
        self._file: IO[bytes] | None = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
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
