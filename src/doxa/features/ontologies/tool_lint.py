"""Faults in what a pack says of tools: their names, what they return, and when it was tried."""

from collections.abc import Iterator

from doxa.features.records.rows import is_entity
from doxa.packs.action_classes import action_classes
from doxa.packs.forms import Form
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack
from doxa.rdf.graph import objects, subjects
from doxa.rdf.terms import Term, datatype_of, is_iri, is_literal, text_of
from doxa.rdf.values import read
from doxa.rdf.vocabulary import DOXA, XSD
from doxa.shacl.report import show


def problems(pack: Pack, ontology: Ontology) -> Iterator[tuple[Term, str]]:
    graph, prefixes = ontology.graph, ontology.prefixes
    for kind, _, name in pack.graph.match(None, DOXA.tool, None):
        if not (is_literal(name) and datatype_of(name) == XSD.string and text_of(name)):
            yield kind, "doxa:tool takes the tool's name, in quotes"
        for other in set(subjects(graph, DOXA.tool, name)) - {kind}:
            yield kind, f"the tool {name} is that of {show(other, prefixes)} too. Rename one"
    for kind, _, returned in pack.graph.match(None, DOXA.returns, None):
        form, name = Form.of_class(graph, returned), show(returned, prefixes)
        if len(objects(graph, kind, DOXA.returns)) > 1 or not is_iri(returned):
            yield kind, "doxa:returns takes one class"
        elif not form.fields:
            yield kind, f"doxa:returns names {name}, and no shape names a field of that"
        elif is_entity(form) or returned in action_classes(ontology):
            yield kind, f"doxa:returns takes a class of records, and {name} is none"
    for subject, _, time in pack.graph.match(None, DOXA.exampleTime, None):
        if not is_example_time(time):
            yield subject, 'doxa:exampleTime takes a time, such as "2024-05-15T15:00:00Z"'


def is_example_time(term: Term) -> bool:
    return is_literal(term) and read(text_of(term), XSD.dateTime) is not None
