"""The file formats of RDF: naming them, reading them and writing them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import IO, cast

import pyoxigraph as ox

from doxa.errors import BadInput
from doxa.rdf.formats import jsonld, rdfxml, turtle
from doxa.rdf.formats.blocks import BlockFile
from doxa.rdf.formats.jsonld.contexts import Vocabulary
from doxa.rdf.formats.names import Format, compression_of
from doxa.rdf.formats.screening import Faults, Screen
from doxa.rdf.formats.sources import Source
from doxa.rdf.json_text import parse_json
from doxa.rdf.terms import NO_GRAPH, Quad, to_nquads, to_quads
from doxa.settings import Settings

__all__ = ["Format", "Source", "compression_of", "read_quads", "write_quads"]

_BATCH = 2000


def read_quads(
    source: Source,
    settings: Settings,
    *,
    lenient: bool = False,
    vocabulary: Vocabulary | None = None,
    warn: Callable[[str], None],
    progress: Callable[[int], None],
) -> Iterator[list[Quad]]:
    """Stream a file's quads in batches, with literals as written and fresh blank nodes.

    A fault raises `BadInput`, perhaps after some batches; when `lenient`, it goes to `warn`
    instead. `progress` hears how many more bytes of the file have been read.
    """
    blocks = source.blocks(settings, progress)
    faults = Faults(source.name, lenient, warn)
    match source.format:
        case Format.JSONLD:
            quads = _read_jsonld(blocks, source, settings, faults, vocabulary)
        case Format.RDFXML:
            quads = _read_rdfxml(blocks, source, settings, faults)
        case Format.NTRIPLES | Format.NQUADS:
            quads = turtle.read_lines(blocks, source.format.syntax, settings, faults)
        case Format.TURTLE | Format.TRIG:
            quads = turtle.read(blocks, source.format.syntax, source.base, settings, faults)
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
        ox.serialize(parsed, output, format.syntax, prefixes=dict(prefixes))


def _read_rdfxml(
    blocks: Iterable[bytes], source: Source, settings: Settings, faults: Faults
) -> Iterator[Quad]:
    xml = rdfxml.NormalisedXml(blocks, source.base, faults, settings)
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
    vocabulary: Vocabulary | None,
) -> Iterator[Quad]:
    data = b"".join(blocks)
    try:
        document = parse_json(data, settings)
    except BadInput as error:
        raise BadInput(error.code, f"{source.name}: {error}", **error.extra) from None
    yield from jsonld.read_jsonld(
        document,
        vocabulary or Vocabulary(),
        base=source.base,
        lenient=faults.lenient,
        warn=faults.warn,
        name=source.name,
    )


def _batches(quads: Iterable[Quad]) -> Iterator[list[Quad]]:
    remaining = iter(quads)
    while batch := list(islice(remaining, _BATCH)):
        yield batch
