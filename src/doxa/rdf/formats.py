"""The file formats of RDF: naming them, reading them and writing them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from itertools import chain, islice
from pathlib import Path
from typing import IO, Self, cast

import pyoxigraph as ox

from doxa.errors import BadInput, TooLarge, UnsupportedFormat
from doxa.rdf import jsonld, rdfxml, turtle
from doxa.rdf.file_bytes import COMPRESSIONS, BlockFile, read_blocks
from doxa.rdf.screening import Faults, Screen, iri_fault
from doxa.rdf.terms import NO_GRAPH, Quad, to_nquads, to_quads
from doxa.settings import Settings

_BATCH = 2000
_GLANCE_BYTES = 4096


class Format(Enum):
    NTRIPLES = "ntriples"
    NQUADS = "nquads"
    TURTLE = "turtle"
    TRIG = "trig"
    RDFXML = "rdfxml"
    JSONLD = "jsonld"

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES[self][0]

    @property
    def holds_graphs(self) -> bool:
        return self in (Format.NQUADS, Format.TRIG, Format.JSONLD)

    @staticmethod
    def named(name: str) -> "Format":
        """By name or extension, however it is punctuated: `turtle`, `ttl`, `JSON-LD`."""
        if format := _find(re.sub(r"[\W_]", "", name), _EXTENSIONS):
            return format
        names = ", ".join(format.value for format in Format)
        raise _unsupported(f"{name!r} is not an RDF format. Use one of {names}.")

    @staticmethod
    def of_media_type(media_type: str) -> "Format":
        if format := _find(media_type.partition(";")[0].strip(), _MEDIA_TYPES):
            return format
        types = ", ".join(format.media_type for format in Format)
        raise _unsupported(f"{media_type!r} is not a media type of RDF. Use one of {types}.")

    @staticmethod
    def of_path(path: Path | str) -> "Format":
        """By the extension, or by the one before that of a compression."""
        path = Path(path)
        plain = path.with_suffix("") if compression_of(path) else path
        if format := _find(plain.suffix[1:], _EXTENSIONS):
            return format
        extensions = ", ".join(f".{names[0]}" for names in _EXTENSIONS.values())
        raise _unsupported(
            f"The name of {path} does not tell its format. Name the format, or end the name in "
            f"one of {extensions}, followed by .gz, .bz2 or .xz if it is compressed."
        )


_MEDIA_TYPES = {
    Format.NTRIPLES: ("application/n-triples", "text/plain", "text/ntriples"),
    Format.NQUADS: ("application/n-quads", "text/x-nquads", "text/nquads"),
    Format.TURTLE: ("text/turtle", "application/x-turtle", "application/turtle", "text/n3"),
    Format.TRIG: ("application/trig", "application/x-trig"),
    Format.RDFXML: ("application/rdf+xml", "application/xml", "text/xml"),
    Format.JSONLD: ("application/ld+json", "application/json"),
}
_EXTENSIONS = {
    Format.NTRIPLES: ("nt", "ntriples"),
    Format.NQUADS: ("nq", "nquads"),
    Format.TURTLE: ("ttl", "turtle", "n3"),
    Format.TRIG: ("trig",),
    Format.RDFXML: ("rdf", "rdfxml", "rdfs", "owl", "xml"),
    Format.JSONLD: ("jsonld", "json"),
}
_SYNTAXES = {
    Format.NTRIPLES: ox.RdfFormat.N_TRIPLES,
    Format.NQUADS: ox.RdfFormat.N_QUADS,
    Format.TURTLE: ox.RdfFormat.TURTLE,
    Format.TRIG: ox.RdfFormat.TRIG,
    Format.JSONLD: ox.RdfFormat.JSON_LD,
}
_NOT_RDF = "which is not RDF. Save it as Turtle or RDF/XML"
# How a file unmistakably begins, the formats that may begin so, and what to tell its sender.
_BEGINNINGS: dict[bytes, tuple[set[Format], str]] = {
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
            raise _unsupported(f"Cannot undo {self.compression!r}. Use gzip, bz2 or xz.")
        if self.base is not None and (cause := iri_fault(self.base)):
            raise BadInput("bad-iri", f"The base of {self.name} must be an absolute IRI: {cause}.")

    @classmethod
    def of_file(cls, path: Path | str, format: Format | None = None) -> Self:
        file = Path(path).absolute()
        return cls(
            file, str(path), format or Format.of_path(path), file.as_uri(), compression_of(file)
        )


def read_quads(
    source: Source,
    settings: Settings,
    *,
    lenient: bool = False,
    vocabulary: jsonld.Vocabulary | None = None,
    warn: Callable[[str], None],
    progress: Callable[[int], None],
) -> Iterator[list[Quad]]:
    """Stream a file's quads in batches, with literals as written and fresh blank nodes.

    A fault raises `BadInput`, perhaps after some batches; when `lenient`, it goes to `warn`
    instead. `progress` hears how many more bytes of the file have been read.
    """
    blocks = _rightly_named(_capped(source, settings, progress), source)
    faults = Faults(source.name, lenient, warn)
    match source.format:
        case Format.JSONLD:
            quads = _read_jsonld(blocks, source, settings, faults, vocabulary)
        case Format.RDFXML:
            quads = _read_rdfxml(blocks, source, settings, faults)
        case Format.NTRIPLES | Format.NQUADS:
            quads = turtle.read_lines(blocks, _SYNTAXES[source.format], settings, faults)
        case Format.TURTLE | Format.TRIG:
            quads = turtle.read(blocks, _SYNTAXES[source.format], source.base, settings, faults)
    return _batches(quads)


def write_quads(
    quads: Iterable[Quad], format: Format, output: IO[bytes], prefixes: Mapping[str, str]
) -> None:
    """Stream quads out, with literals as written. A format of triples drops their graphs."""
    if not format.holds_graphs:
        quads = ((s, p, o, NO_GRAPH) for s, p, o, _ in quads)
    if format in (Format.NTRIPLES, Format.NQUADS):
        for batch in _batches(quads):
            output.write(to_nquads(batch).replace("  .\n", " .\n").encode())
    elif format is Format.RDFXML:
        rdfxml.write(quads, output)
    else:
        parsed = chain.from_iterable(map(to_quads, _batches(quads)))
        ox.serialize(parsed, output, _SYNTAXES[format], prefixes=dict(prefixes))


def _capped(source: Source, settings: Settings, progress: Callable[[int], None]) -> Iterator[bytes]:
    size = 0
    for block in read_blocks(source.path, source.name, source.compression, progress):
        size += len(block)
        if source.max_bytes is not None and size > source.max_bytes:
            raise TooLarge(
                "too-large",
                f"{source.name} is larger than {settings.cite('max_upload_bytes')} once "
                "decompressed. Send it in parts, or raise the limit.",
            )
        yield block


def _rightly_named(blocks: Iterator[bytes], source: Source) -> Iterator[bytes]:
    """A parser would blame line 1, and a lenient one would load nothing and call it done."""
    first = next(blocks, b"")
    for beginning, (formats, advice) in _BEGINNINGS.items():
        if source.format not in formats and re.match(beginning, first[:_GLANCE_BYTES]):
            detail = f"Cannot read {source.name} as {source.format.value}: it {advice}."
            raise BadInput("syntax-error", detail, line=1)
    yield first
    yield from blocks


def _read_rdfxml(
    blocks: Iterable[bytes], source: Source, settings: Settings, faults: Faults
) -> Iterator[Quad]:
    xml = rdfxml.PlainXml(blocks, source.name, settings)
    file = cast(IO[bytes], BlockFile(xml))
    try:
        parsed = ox.parse(file, ox.RdfFormat.RDF_XML, base_iri=source.base, lenient=True)
        yield from Screen(faults).quads(parsed, lambda: xml.line)
    except SyntaxError as error:
        # Past a fault in the structure, the parser would take properties for classes.
        faults.report(error.msg[:300], xml.line, outcome="Skipped, with the rest of the file.")


def _read_jsonld(
    blocks: Iterable[bytes],
    source: Source,
    settings: Settings,
    faults: Faults,
    vocabulary: jsonld.Vocabulary | None,
) -> Iterator[Quad]:
    data = b"".join(blocks)
    try:
        document = jsonld.parse_json(data, settings)
    except BadInput as error:
        raise BadInput(error.code, f"{source.name}: {error}", **error.extra) from None
    yield from jsonld.read_jsonld(
        document,
        vocabulary or jsonld.Vocabulary(),
        base=source.base,
        lenient=faults.lenient,
        warn=faults.warn,
        name=source.name,
    )


def _batches(quads: Iterable[Quad]) -> Iterator[list[Quad]]:
    remaining = iter(quads)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def _find(name: str, names: Mapping[Format, tuple[str, ...]]) -> Format | None:
    return next((format for format in Format if name.lower() in names[format]), None)


def compression_of(path: Path) -> str | None:
    suffix = path.suffix[1:].lower()
    return suffix if suffix in COMPRESSIONS else None


def _unsupported(detail: str) -> UnsupportedFormat:
    return UnsupportedFormat("unsupported-format", detail)
