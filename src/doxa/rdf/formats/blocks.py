"""A file's bytes as a parser wants them: decompressed, counted, and without a byte order mark."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from doxa.errors import BadInput

COMPRESSIONS: dict[str, Callable[[Any], Any]] = {
    "gz": gzip.open,
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
}
_BLOCK_BYTES = 1 << 17


def read_blocks(
    path: Path, name: str, compression: str | None, progress: Callable[[int], None]
) -> Iterator[bytes]:
    """`progress` hears how many more of the file's own bytes have been read."""
    try:
        with path.open("rb") as file:
            counted = _Counted(file)
            content = COMPRESSIONS[compression](counted) if compression else counted
            block = content.read(_BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
            while block:
                progress(counted.take())
                yield block
                block = content.read(_BLOCK_BYTES)
            progress(counted.take())
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        if reason := getattr(error, "strerror", None):
            raise BadInput("unreadable-file", f"Cannot read {name}: {reason}.") from None
        raise BadInput(
            "bad-compression",
            f"{name} is cut short, damaged or not {compression} data ({error}). "
            "Get a whole copy, or correct its name.",
        ) from None


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only at the ends of lines."""
    pending: list[bytes] = []
    for block in blocks:
        if end := block.rfind(b"\n") + 1:
            yield b"".join([*pending, block[:end]])
            pending = []
        pending.append(block[end:])
    yield b"".join(pending)


class _Counted:
    """Counts what is read, since a pipe cannot tell its position."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._count = 0

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self._count += len(data)
        return data

    def take(self) -> int:
        count, self._count = self._count, 0
        return count


class BlockFile(io.RawIOBase):
    """Blocks as a file. It never reads ahead of the block that its reader is in."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._current = io.BytesIO()

    def read(self, size: int = -1, /) -> bytes:
        if not (data := self._current.read(size)):
            self._current = io.BytesIO(next(self._blocks, b""))
            data = self._current.read(size)
        return data
