"""The records of one source, on their way to the writer, which opens no database or spreadsheet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self, TypeAlias

from doxa.errors import BadInput
from doxa.rdf.json_text import parse_json, to_json
from doxa.settings import Settings

Row: TypeAlias = tuple[int | str, Any]
"""A record and its place: a number, or the key that it stood under. A table's rows are lists of
cells, after a row of the columns' names. Any other record is a dict. Values are JSON's, with
`Decimal` for a fraction."""


@dataclass(frozen=True)
class Batch:
    kind: str
    """The class, as the caller named it."""
    name: str
    """The source, for messages."""
    content: Path | list[Row]
    size: int = 0
    """Bytes of its rows, as JSON."""

    @classmethod
    def spooled(cls, kind: str, name: str, rows: Iterable[Row], path: Path) -> Self:
        """Write a line for the class and the name, and one for each row: a part of `/imports`."""
        with path.open("w", encoding="utf-8", errors="surrogatepass") as spool:
            spool.write(f"{to_json({'class': kind, 'source': name})}\n")
            spool.writelines(f"{to_json([place, record])}\n" for place, record in rows)
        return cls(kind, name, path, path.stat().st_size)

    @classmethod
    def of_spool(cls, path: Path, settings: Settings) -> Self:
        with path.open("rb") as spool:
            match parse_json(spool.readline(settings.max_body_bytes), settings):
                case {"class": str(kind), "source": str(name)}:
                    return cls(kind, name, path, path.stat().st_size)
        raise BadInput("bad-import", 'Each part starts with a line {"class": …, "source": …}.')

    def rows(self, settings: Settings) -> Iterator[Row]:
        if isinstance(self.content, list):
            yield from self.content
        else:
            with self.content.open("rb") as spool:
                yield from self._rows_in(spool, settings)

    def _rows_in(self, spool: IO[bytes], settings: Settings) -> Iterator[Row]:
        spool.readline()
        for line in spool:
            try:
                row = parse_json(line, settings)
            except BadInput as error:
                place = line[1:80].partition(b",")[0].decode(errors="replace")
                raise BadInput(error.code, f"{self.name}, row {place}: {error.detail}") from None
            match row:
                case [int(place_or_key) | str(place_or_key), record]:
                    yield place_or_key, record
                case _:
                    raise BadInput("bad-import", f"A line of {self.name} is not [row, record].")


def rows_of(document: Any) -> list[Row]:
    """The records of a JSON document: an array of them, an object of them by id, or just one."""
    if isinstance(document, dict) and all(isinstance(value, dict) for value in document.values()):
        return list(document.items())
    return list(enumerate(document if isinstance(document, list) else [document], 1))
