"""RDF/XML, where pyoxigraph falls short.

Its parser knows one encoding and one way to quote an entity, gives no line numbers, garbles XML
literals, and takes a truncated file for a whole one. So expat reads the file, and its events are
written out again.
Its writer can give XML that no other parser reads, so triples are written here.
"""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import chain, groupby
from operator import itemgetter
from typing import IO, NoReturn
from xml.parsers import expat

import pyoxigraph as ox

from doxa.errors import BadInput, NotAcceptable
from doxa.rdf.formats.screening import Faults
from doxa.rdf.formats.xml_literals import Namespaces, XmlLiteral, declarations_in, expanded
from doxa.rdf.terms import Quad, Term, is_blank, is_literal, text_of, to_node
from doxa.rdf.vocabulary import RDF, XSD
from doxa.settings import Settings

_NAME_BACKWARDS = re.compile(r"[\w.-]*[^\W\d]")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SYNTAX_NAMES = (
    "RDF",
    "Description",
    "ID",
    "about",
    "datatype",
    "li",
    "nodeID",
    "parseType",
    "resource",
)


class NormalisedXml:
    """Yields a document tag by tag, in UTF-8 and with entities expanded, and knows its line."""

    def __init__(
        self, blocks: Iterable[bytes], base: str | None, faults: Faults, settings: Settings
    ) -> None:
        self.line = 1
        self._blocks = blocks
        self._faults = faults
        self._settings = settings
        self._namespaces: list[Namespaces] = [{}]
        """Those in force outside the document, and in each open element."""
        self._bases = [base]
        self._ids: set[tuple[str | None, str]] = set()
        self._literal: XmlLiteral | None = None
        self._text: list[str] = []
        self._tags: list[tuple[int, str]] = []

        # expat itself stops entities that multiply the size of a document.
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append
        parser.ExternalEntityRefHandler = self._refuse_outside_part
        parser.NotStandaloneHandler = self._refuse_outside_part
        parser.AttlistDeclHandler = self._refuse_default_attribute

    def __iter__(self) -> Iterator[bytes]:
        for block in chain(self._blocks, [b""]):
            failure = self._parse(block)
            for line, tag in self._tags:
                self.line = line
                yield tag.encode()
            self._tags.clear()
            if failure:
                self.line = self._parser.CurrentLineNumber
                raise SyntaxError(failure)

    def _parse(self, block: bytes) -> str | None:
        try:
            self._parser.Parse(block, not block)
        except expat.ExpatError as error:
            if "amplification" in (cause := expat.ErrorString(error.code)):
                self._refuse("unsafe-xml", "its entities expand without bound. Write them out")
            return f"not well-formed XML in UTF-8 or its declared encoding: {cause}"
        except (ValueError, LookupError) as error:
            self._refuse("syntax-error", f"{error}. Save the file as UTF-8")
        return None

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._namespaces) > self._settings.max_nesting:
            limit = self._settings.cite("max_nesting")
            self._refuse(
                "too-deep", f"the XML nests deeper than {limit}. Flatten it, or raise that"
            )
        namespaces = self._namespaces[-1]
        if declared := declarations_in(attributes):
            namespaces = {**namespaces, **declared}
        self._namespaces.append(namespaces)
        self._bases.append(_base_within(self._bases[-1], attributes.get("xml:base")))
        if self._literal:
            self._literal.text(self._take_text())
            self._literal.start(name, attributes, namespaces)
            return
        if "xml:base" in attributes:
            attributes["xml:base"] = self._bases[-1] or ""
        self._check_id(attributes, namespaces)
        if key := _literal_marker(attributes, namespaces):
            self._literal = XmlLiteral()
            del attributes[key]
            attributes[key.removesuffix("parseType") + "datatype"] = text_of(RDF.XMLLiteral)
        written = "".join([f' {key}="{escape(value)}"' for key, value in attributes.items()])
        self._emit(self._take_text(), f"<{name}{written}>")

    def _check_id(self, attributes: dict[str, str], namespaces: Namespaces) -> None:
        for key, value in attributes.items():
            if key.endswith(":ID") and expanded(key, namespaces)[0] == str(RDF):
                if (self._bases[-1], value) in self._ids:
                    self._faults.report(
                        f"the rdf:ID {value[:200]!r} is used a second time",
                        self._parser.CurrentLineNumber,
                        outcome="Kept, as one resource.",
                    )
                self._ids.add((self._bases[-1], value))

    def _end(self, name: str) -> None:
        self._bases.pop()
        self._namespaces.pop()
        text = self._take_text()
        if self._literal:
            self._literal.text(text)
            if self._literal.has_open_element:
                self._literal.end(name)
                return
            text, self._literal = str(self._literal), None
        self._emit(text, f"</{name}>")

    def _take_text(self) -> str:
        text = "".join(self._text)
        self._text.clear()
        return text

    def _emit(self, text: str, tag: str) -> None:
        self._tags.append((self._parser.CurrentLineNumber, escape(text, quote=False) + tag))

    def _refuse_outside_part(self, *_: object) -> NoReturn:
        self._refuse(
            "unsafe-xml",
            "it needs an external entity or DTD, and Doxa never opens one. Write it into the file",
        )

    def _refuse_default_attribute(
        self, element: str, attribute: str, kind: str, default: str | None, required: object
    ) -> None:
        if default is not None:  # a way to multiply a document that expat does not count
            self._refuse("unsafe-xml", f"its DTD gives {attribute} a default. Write it on each tag")

    def _refuse(self, code: str, cause: str) -> NoReturn:
        line = self._parser.CurrentLineNumber
        raise BadInput(code, f"{self._faults.name}, line {line}: {cause}.", line=line) from None


def _base_within(outer: str | None, given: str | None) -> str | None:
    """pyoxigraph resolves a relative base in Turtle, but not in RDF/XML."""
    if given is None:
        return outer
    try:
        parser = ox.parse(f"BASE <{given}>", ox.RdfFormat.TURTLE, base_iri=outer)
        list(parser)
    except (SyntaxError, ValueError):  # Each IRI that rests on it is reported.
        return given
    return (parser.base_iri or given).partition("#")[0]


def _literal_marker(attributes: dict[str, str], namespaces: Namespaces) -> str | None:
    """The attribute that makes an element's content a literal, as any unknown parse type does."""
    for key, value in attributes.items():
        if key.endswith(":parseType") and expanded(key, namespaces)[0] == str(RDF):
            return None if value in ("Resource", "Collection") else key
    return None


def write(quads: Iterable[Quad], output: IO[bytes]) -> None:
    output.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<rdf:RDF xmlns:rdf="{RDF}">\n'.encode())
    for subject, statements in groupby(quads, itemgetter(0)):
        output.write(f"  <rdf:Description {_reference(subject, 'about')}>\n".encode())
        output.writelines(f"    {_property(p, o)}\n".encode() for _, p, o, _ in statements)
        output.write(b"  </rdf:Description>\n")
    output.write(b"</rdf:RDF>\n")


def _property(p: Term, o: Term) -> str:
    ending = _NAME_BACKWARDS.match(text_of(p)[::-1])
    if not ending or (p in RDF and RDF(p) in _SYNTAX_NAMES):
        raise _cannot_write(f"the predicate {p}")
    name = ending[0][::-1]
    start = f'{name} xmlns="{escape(text_of(p).removesuffix(name))}"'
    if " " in o and not is_literal(o):
        raise _cannot_write("a triple term")
    node = to_node(o)
    if not isinstance(node, ox.Literal):
        return f"<{start} {_reference(o, 'resource')}/>"
    if _NOT_XML.search(node.value):
        raise _cannot_write(f"the control character in {o[:200]}")
    if node.language:
        start += f' xml:lang="{node.language}"'
    elif str(node.datatype) != XSD.string:
        start += f' rdf:datatype="{escape(node.datatype.value)}"'
    text = escape(node.value, quote=False).replace("\r", "&#13;")
    return f"<{start}>{text}</{name}>"


def _reference(term: Term, attribute: str) -> str:
    if is_blank(term):  # a label may start with a digit, and an XML name may not
        return f'rdf:nodeID="n{text_of(term)}"'
    return f'rdf:{attribute}="{escape(text_of(term))}"'


def _cannot_write(what: str) -> NotAcceptable:
    return NotAcceptable(
        "not-acceptable", f"RDF/XML cannot express {what}. Ask for Turtle or N-Triples."
    )
