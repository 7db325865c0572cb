"""What a run is started with. Its facts stay out of the store, so that no write can alter them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from doxa.errors import Invalid, unknown
from doxa.features.records.literals import Spelling
from doxa.features.records.rows import RowReader
from doxa.packs.forms import Field, Form, RecordClass, keys_of
from doxa.packs.ontology import Ontology
from doxa.rdf.formats.jsonld.contexts import Context
from doxa.rdf.graph import holds, objects, subjects
from doxa.rdf.terms import Term, Triple, is_iri, text_of
from doxa.rdf.vocabulary import DOXA, OWL, RDF, RDFS, SH, XSD, local_name, shorten
from doxa.shacl.views import PatchedView
from doxa.store.views.reading import Reading
from doxa.txn.shapes import gate_of

_PROPERTY_TYPES = (RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty)


def read_facts(reading: Reading, run: Term, given: Mapping[str, Any]) -> list[Triple]:
    """Refuses facts that break the shapes which target `doxa:Run`."""
    ontology = reading.ontology
    form = Form.of_class(ontology.graph, DOXA.Run)
    reader = RowReader(RecordClass(DOXA.Run, form, None), ontology, Spelling(), reading.settings)
    for name, value in given.items():
        field = form.spellings.get(name) or _field_named(name, form, ontology)
        if isinstance(value, dict) and value.keys() == {"@id"}:
            field, value = replace(field, is_reference=True, key=None), value["@id"]
        elif _names_a_node(value, field, ontology):
            field = replace(field, is_reference=True, key=None)
        if value is not None:
            reader.take_field(run, field, value)
    triples = [(run, RDF.type, DOXA.Run), *reader.triples]
    faults = [message for _, message in reader.faults]
    if given and not faults:
        view = PatchedView(reading.view.as_written, (), triples)
        report = gate_of(ontology).check_action(view, run, DOXA.Run, reading.now)
        faults = [violation.message for violation in report.violations]
    if faults:
        raise Invalid("bad-facts", " ".join(["The run was not started.", *faults]))
    return triples


def _field_named(name: str, form: Form, ontology: Ontology) -> Field:
    """A property that no shape of a run names is read as other shapes, or its range, have it."""
    graph = ontology.graph
    declared = (term for kind in _PROPERTY_TYPES for term in subjects(graph, RDF.type, kind))
    known = sorted(filter(is_iri, {*declared, *objects(graph, None, SH.path)}))
    names = {term: shorten(term, ontology.prefixes) for term in known}
    found = [term for term in known if name in (names[term], text_of(term), local_name(term))]
    if len(found) > 1:
        choices = " or ".join(names[term] for term in found)
        raise Invalid("bad-facts", f"The fact {name} could be {choices}. Give its prefix.")
    if not found:
        expected = [field.name for field in form.fields.values()] or map(local_name, known)
        raise Invalid("bad-facts", f"{unknown('fact', name, expected)} A pack must declare it.")
    [path] = found
    if field := form.fields.get(path):
        return field
    if field := Form(graph, tuple(subjects(graph, SH.path, path))).fields.get(path):
        return field
    ranges = objects(graph, path, RDFS.range)
    if datatype := next((kind for kind in ranges if kind in XSD), None):
        return Field(path, datatype)
    key = next(iter(keys_of(graph, ranges)), None)
    is_reference = bool(key) or holds(graph, path, RDF.type, OWL.ObjectProperty)
    return Field(path, is_reference=is_reference, key=key)


def _names_a_node(value: Any, field: Field, ontology: Ontology) -> bool:
    """Whether a value is a prefixed name, where nothing says that it is text or a plain id."""
    is_open = isinstance(value, str) and not field.datatype and not field.key
    return is_open and bool(Context(ontology.prefixes).expand_prefixed(value))
