"""The formats, by name, media type and file extension."""

import re
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import cast

import pyoxigraph as ox

from doxa.errors import UnsupportedFormat
from doxa.rdf.formats.blocks import COMPRESSIONS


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
    def syntax(self) -> ox.RdfFormat:
        return cast(ox.RdfFormat, ox.RdfFormat.from_media_type(self.media_type))

    @property
    def holds_graphs(self) -> bool:
        return self in (Format.NQUADS, Format.TRIG, Format.JSONLD)

    @staticmethod
    def named(name: str) -> "Format":
        """By name or extension, however it is punctuated: `turtle`, `ttl`, `JSON-LD`."""
        if format := _find(re.sub(r"[\W_]", "", name), _EXTENSIONS):
            return format
        names = ", ".join(format.value for format in Format)
        raise unsupported(f"{name!r} is not an RDF format. Use one of {names}.")

    @staticmethod
    def of_media_type(media_type: str) -> "Format":
        if format := _find(media_type.partition(";")[0].strip(), _MEDIA_TYPES):
            return format
        types = ", ".join(format.media_type for format in Format)
        raise unsupported(f"{media_type!r} is not a media type of RDF. Use one of {types}.")

    @staticmethod
    def of_path(path: Path | str) -> "Format":
        """By the extension, or by the one before that of a compression."""
        path = Path(path)
        plain = path.with_suffix("") if compression_of(path) else path
        if format := _find(plain.suffix[1:], _EXTENSIONS):
            return format
        extensions = ", ".join(f".{names[0]}" for names in _EXTENSIONS.values())
        raise unsupported(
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


def _find(name: str, names: Mapping[Format, tuple[str, ...]]) -> Format | None:
    return next((format for format in Format if name.lower() in names[format]), None)


def compression_of(path: Path) -> str | None:
    suffix = path.suffix[1:].lower()
    return suffix if suffix in COMPRESSIONS else None


def unsupported(detail: str) -> UnsupportedFormat:
    return UnsupportedFormat("unsupported-format", detail)
