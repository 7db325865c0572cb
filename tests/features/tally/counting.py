"""Count the members of a class."""

from doxa.rdf.graph import subjects
from doxa.rdf.terms import given_iri
from doxa.rdf.vocabulary import RDF
from doxa.results import Result
from doxa.store.views.reading import Reading


class Tally(Result):
    members: int
    """Inferred ones included."""


def count(reading: Reading, kind: str) -> Tally:
    return {"members": len(subjects(reading.view, RDF.type, given_iri(kind, "class")))}
