"""The datatypes of OWL 2 RL: which value a literal has, and which datatypes hold that value."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

from doxa.rdf import values
from doxa.rdf.terms import Term, cached_by_term, datatype_of, is_literal, is_typed, literal, text_of
from doxa.rdf.values.literals import STRINGS, Text
from doxa.rdf.vocabulary import INTEGERS, RDF, RDFS, XSD


class Value(NamedTuple):
    space: Term
    """The primitive datatype. Values of two spaces are never the same."""
    spelling: str
    """The canonical one. OWL tells 0.0 from -0.0, and one instant in two zones is two values."""


_PRIMITIVES = "decimal string double float boolean dateTime hexBinary base64Binary anyURI"
_SPACE_OF = (
    {XSD[name]: XSD[name] for name in _PRIMITIVES.split()}
    | dict.fromkeys(sorted(INTEGERS), XSD.decimal)
    | dict.fromkeys(STRINGS, XSD.string)
    | {XSD.dateTimeStamp: XSD.dateTime, RDF.XMLLiteral: RDF.XMLLiteral}
)

DATATYPES: tuple[Term, ...] = (RDFS.Literal, RDF.PlainLiteral, *_SPACE_OF)
_SPELT_SEVERAL_WAYS = (XSD.decimal, XSD.string, XSD.hexBinary, RDF.langString, RDF.XMLLiteral)


@cached_by_term
def value_of(term: Term) -> Value | None:
    """None for an IRI, an ill-formed literal or one whose datatype OWL 2 RL does not define."""
    if not is_literal(term):
        return None
    if not is_typed(term):
        plain = term.endswith('"')
        return Value(XSD.string, text_of(term)) if plain else Value(RDF.langString, term)
    if (space := _SPACE_OF.get(datatype := datatype_of(term))) == XSD.string:
        return Value(space, text_of(term))
    if datatype == RDF.PlainLiteral:
        return value_of(_without_datatype(text_of(term)))
    if datatype == RDF.XMLLiteral:
        return _xml_value(text_of(term))
    if space is None or (value := values.read(text_of(term).strip(), datatype)) is None:
        return None
    return Value(space, text_of(values.term_of(value)))


def _without_datatype(plain: str) -> Term:
    """An rdf:PlainLiteral is `text@tag` or `text@`. Files often leave out that last `@`."""
    found = re.fullmatch(f"(?s)(.*)@({STRINGS[XSD.language]})?", plain)
    return values.term_of(Text(found[1], (found[2] or "").lower()) if found else Text(plain))


def _xml_value(text: str) -> Value | None:
    try:
        xml = ElementTree.canonicalize(f"<x>{text}</x>", with_comments=True)
    except (ElementTree.ParseError, ValueError):
        return None
    return Value(RDF.XMLLiteral, xml)


def is_ill_formed(term: Term) -> bool:
    """Whether a literal has no value, though OWL 2 RL defines its datatype."""
    return value_of(term) is None and is_typed(term) and datatype_of(term) in _SPACE_OF


def is_datatype(term: Term) -> bool:
    return term in DATATYPES


def is_member(term: Term, datatype: Term) -> bool:
    """Whether a term is a literal whose value the datatype holds."""
    if not is_literal(term):
        return False
    if datatype == RDFS.Literal:
        return True
    if (found := value_of(term)) is None:
        return datatype == datatype_of(term) and not is_ill_formed(term)
    if datatype == RDF.PlainLiteral:
        return found.space in (XSD.string, RDF.langString)
    if found.space != _SPACE_OF.get(datatype):
        return False
    return datatype == found.space or values.read(found.spelling, datatype) is not None


def is_outside(term: Term, datatype: Term) -> bool:
    """Whether a term is a literal that the datatype is known not to hold."""
    is_known = value_of(term) is not None or is_ill_formed(term)
    return is_known and not is_member(term, datatype)


def have_same_value(a: Term, b: Term) -> bool:
    return value_of(a) is not None and value_of(a) == value_of(b)


def have_different_values(a: Term, b: Term) -> bool:
    first, second = value_of(a), value_of(b)
    return first is not None and second is not None and first != second


def has_other_spellings(term: Term) -> bool:
    """Whether the store could hold this literal's value under another term: `1` and `1.0`."""
    found = value_of(term)
    return found is not None and found.space in _SPELT_SEVERAL_WAYS


def respelt(term: Term) -> Term | None:
    """A whole number as the store's other term for it: a decimal for an integer, and back."""
    if is_typed(term) and re.fullmatch("[+-]?[0-9]+", text := text_of(term)):
        other = {XSD.integer: XSD.decimal, XSD.decimal: XSD.integer}.get(datatype_of(term))
        return other and literal(text, other)
    return None
