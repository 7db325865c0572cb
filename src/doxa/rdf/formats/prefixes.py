"""The prefixes that a file declares at its head."""

import re
from collections.abc import Iterator
from html import unescape

from doxa.rdf.formats.names import Format
from doxa.rdf.formats.screening import iri_fault
from doxa.rdf.formats.sources import Source
from doxa.settings import Settings

_NAME = r"[^\W\d_](?:[\w.-]{0,62}[\w-])?"
# In each of these, the later choices step over text that only looks like a declaration.
_TURTLE = re.compile(
    rf"""(?<![\w:-])(?i:prefix)\s+({_NAME}):\s*<([^<>\s]*)>
    | \#.* | <[^<>\s]*> | \\.
    | (?s: "{{3}}(?:\\.|[^\\])*?(?:"{{3}}|\Z) | '{{3}}(?:\\.|[^\\])*?(?:'{{3}}|\Z) )
    | "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'?""",
    re.VERBOSE,
)
_XML = re.compile(rf"""\sxmlns:({_NAME})\s*=\s*["']([^"'<]*)["']|(?s:<!--.*?(?:-->|\Z))""")
_XML_ENTITY = re.compile(r"""<!ENTITY\s+([\w.-]+)\s+["']([^"'<]*)["']""")
_CONTEXT = re.compile(r'"@context"\s*:\s*(?:\[[^{}\]]*+)?\{((?:[^{}]++|\{[^{}]*+\})*+)')
_JSON_TERM = re.compile(rf'"({_NAME})"\s*:\s*"([^"\\]*[#/:])"')


def declared_prefixes(source: Source, settings: Settings) -> dict[str, str]:
    """Only the head is read, so this costs the same for any file. A pipe cannot be read again."""
    if source.format in (Format.NTRIPLES, Format.NQUADS) or not source.path.is_file():
        return {}
    head = b""
    for block in source.blocks(settings, lambda _: None):
        if len(head := head + block) >= settings.prefix_bytes:
            break
    text = head[: settings.prefix_bytes].decode(errors="replace")
    found = _declarations(text, source.format)
    return {name: base for name, base in found if name and not iri_fault(base)}


def _declarations(text: str, format: Format) -> Iterator[tuple[str, str]]:
    if format is Format.JSONLD:
        for context in _CONTEXT.findall(text):
            yield from _JSON_TERM.findall(context)
    elif format is Format.RDFXML:
        entities = dict(_XML_ENTITY.findall(text))
        for name, base in _XML.findall(text):
            yield name, unescape(re.sub(r"&([\w.-]+);", lambda m: entities.get(m[1], m[0]), base))
    else:
        yield from _TURTLE.findall(text)
