"""The datatypes of OWL 2 RL: which value a literal has, and which datatypes hold that value."""

import re
from typing import NamedTuple

from doxa.rdf import values
from doxa.rdf.terms import Term, cached_by_term, datatype_of, is_literal, is_typed, literal, text_of
from doxa.rdf.values.literals import STRINGS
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
    | {XSD.dateTimeStamp: XSD.dateTime}
)

DATATYPES: tuple[Term, ...] = (RDFS.Literal, RDF.PlainLiteral, RDF.XMLLiteral, *_SPACE_OF)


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
    if space is None or (value := values.read(text_of(term).strip(), datatype)) is None:
        return None
    return Value(space, text_of(values.term_of(value)))


def _is_ill_formed(term: Term) -> bool:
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
        return datatype == datatype_of(term) and not _is_ill_formed(term)
    if datatype == RDF.PlainLiteral:
        return found.space in (XSD.string, RDF.langString)
    is_of_its_space = found.space == _SPACE_OF.get(datatype)
    return is_of_its_space and values.read(found.spelling, datatype) is not None


def is_outside(term: Term, datatype: Term) -> bool:
    """Whether a term is a literal that the datatype is known not to hold."""
    is_known = value_of(term) is not None or _is_ill_formed(term)
    return is_known and not is_member(term, datatype)


def have_same_value(a: Term, b: Term) -> bool:
    return value_of(a) is not None and value_of(a) == value_of(b)


def have_different_values(a: Term, b: Term) -> bool:
    first, second = value_of(a), value_of(b)
    return first is not None and second is not None and first != second


def has_other_spellings(term: Term) -> bool:
    """Whether the store could hold this literal's value under another term: `1` and `1.0`."""
    found = value_of(term)
    return found is not None and found.space in (XSD.decimal, XSD.string, XSD.hexBinary)


def respelt(term: Term) -> Term | None:
    """A whole number as the store's other term for it: a decimal for an integer, and back."""
    if is_typed(term) and re.fullmatch("[+-]?[0-9]+", text := text_of(term)):
        other = {XSD.integer: XSD.decimal, XSD.decimal: XSD.integer}.get(datatype_of(term))
        return other and literal(text, other)
    return None
