"""A JSON value as the field that holds it would have it: `"19.99"` a decimal, `"shop:a"` an IRI."""

import re
from contextlib import suppress

from doxa.features.actions.documents import PLAIN, Document, takes_nodes
from doxa.features.actions.recognition import is_bare
from doxa.packs.forms import Field
from doxa.packs.ontology import Ontology
from doxa.rdf.terms import Term, datatype_of, iri, is_iri, is_literal, literal, text_of
from doxa.rdf.values import read
from doxa.rdf.vocabulary import FRACTIONS, INTEGERS, NUMBERS, RDF, XSD, local_name

_WHOLE = re.compile(r"([+-]?[0-9]+)(?:\.0*)?")


def as_meant(term: Term, field: Field, document: Document, ontology: Ontology) -> Term:
    """A value that cannot be what the field wants is left as it is, for the shape to refuse."""
    if not is_literal(term):
        return (is_bare(term, ontology) and _choice(local_name(term), field)) or term
    text, datatype = text_of(term), datatype_of(term)
    if datatype == RDF.langString and not _takes_prose(field, ontology):
        datatype = XSD.string  # A context's default language falls on ids and numbers too.
    if datatype == XSD.string and takes_nodes(field, ontology):
        return _reference(text.strip(), field, document, ontology) or term
    if datatype in (XSD.string, XSD.integer, XSD.decimal):
        if field.datatype in INTEGERS and (whole := _WHOLE.fullmatch(text)):
            return literal(whole[1], field.datatype)
        if field.datatype in FRACTIONS and read(text, XSD.decimal) is not None:
            return literal(text, field.datatype)
    if datatype == XSD.string and field.datatype not in (*NUMBERS, RDF.langString):
        return literal(text, field.datatype)
    return term


def _takes_prose(field: Field, ontology: Ontology) -> bool:
    return field.datatype in (None, XSD.string, RDF.langString) and not takes_nodes(field, ontology)


def _reference(text: str, field: Field, document: Document, ontology: Ontology) -> Term | None:
    with suppress(ValueError):
        term = iri(document.iri_in(text) or f"{PLAIN}{text}")
        if is_bare(term, ontology) and (choice := _choice(local_name(term), field)):
            return choice
        if term not in PLAIN:
            return term
    return None


def _choice(name: str, field: Field) -> Term | None:
    found = [term for term in field.choices if is_iri(term) and local_name(term) == name]
    return found[0] if len(found) == 1 else None
