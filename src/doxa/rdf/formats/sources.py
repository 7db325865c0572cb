"""A file to be read, and the checks on its bytes before a parser sees them."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from doxa.errors import BadInput, TooLarge
from doxa.rdf.formats.blocks import COMPRESSIONS, read_blocks
from doxa.rdf.formats.names import Format, compression_of, unsupported
from doxa.rdf.formats.screening import iri_fault
from doxa.settings import Settings

_SNIFFED_BYTES = 4096
_USUAL_COMPRESSION = 20
_NOT_RDF = "which is not RDF. Save it as Turtle or RDF/XML"
# How a file unmistakably begins, the formats that may begin so, and what to tell its sender.
_SIGNATURES: dict[bytes, tuple[set[Format], str]] = {
    rb"\x1f\x8b": (set(), "is gzip data. End its name in .gz, or give that as its encoding"),
    rb"BZh\d1AY&SY": (set(), "is bzip2 data. End its name in .bz2, or give that as its encoding"),
    rb"\xfd7zXZ": (set(), "is xz data. End its name in .xz, or give that as its encoding"),
    rb"PK\x03\x04": (set(), "is a zip archive. Unpack it"),
    rb"\s*(?i:<!doctype html|<html\s)": (set(), "is a web page. Download the RDF itself"),
    rb"version https://git-lfs": (set(), "is a Git LFS pointer. Run `git lfs pull`"),
    rb"\s*(<[?!][^<]*)*<Ontology\s[^>]*(ontologyIRI=|>\s*<(Prefix|Declaration)\b)": (
        set(),
        f"is OWL/XML, {_NOT_RDF}",
    ),
    rb"\s*(Prefix|Ontology)\(": (set(), f"is OWL's functional syntax, {_NOT_RDF}"),
    rb"\s*Prefix: \w*: <": (set(), f"is OWL's Manchester syntax, {_NOT_RDF}"),
    rb"\s*<(\?xml|rdf:RDF)\s": ({Format.RDFXML}, "is XML. Use --format rdfxml"),
    rb"(\s*#.*\n)*\s*@(prefix|base)\s": (
        {Format.TURTLE, Format.TRIG},
        "is Turtle or TriG. Use --format turtle, or trig",
    ),
}


@dataclass(frozen=True)
class Source:
    """A file to read. It can be sent to another process."""

    path: Path
    name: str
    """What errors call it."""
    format: Format
    base: str | None = None
    compression: str | None = None
    """`gz` (or `gzip`), `bz2` or `xz`."""
    max_bytes: int | None = None
    """The most that it may hold once decompressed."""

    def __post_init__(self) -> None:
        if self.compression and self.compression not in COMPRESSIONS:
            raise unsupported(f"Cannot undo {self.compression!r}. Use gzip, bz2 or xz.")
        if self.base is not None and (cause := iri_fault(self.base)):
            raise BadInput("bad-iri", f"The base of {self.name} must be an absolute IRI: {cause}.")

    @classmethod
    def of_file(cls, path: Path | str, format: Format | None = None) -> Self:
        file = Path(path).absolute()
        return cls(
            file, str(path), format or Format.of_path(path), file.as_uri(), compression_of(file)
        )

    @property
    def rough_size(self) -> int:
        """Once decompressed. A file that cannot be read has none, and `blocks` says why."""
        with suppress(OSError):
            return self.path.stat().st_size * (_USUAL_COMPRESSION if self.compression else 1)
        return 0

    def blocks(self, settings: Settings, progress: Callable[[int], None]) -> Iterator[bytes]:
        """Its content, decompressed."""
        size = 0
        for block in read_blocks(self.path, self.name, self.compression, progress):
            is_first, size = not size, size + len(block)
            if self.max_bytes is not None and size > self.max_bytes:
                raise TooLarge(
                    "too-large",
                    f"{self.name} is larger than {settings.cite('max_upload_bytes')} once "
                    "decompressed. Send it in parts, or raise the limit.",
                )
            if is_first:
                self._check_signature(block[:_SNIFFED_BYTES])
            yield block

    def _check_signature(self, start: bytes) -> None:
        """A parser would blame line 1, and a lenient one would load nothing and call it done."""
        for signature, (formats, advice) in _SIGNATURES.items():
            if self.format not in formats and re.match(signature, start):
                detail = f"Cannot read {self.name} as {self.format.value}: it {advice}."
                raise BadInput("syntax-error", detail, line=1)
