"""Check what a pack says of records. A key names stored data, so a doubtful one is refused."""

from collections.abc import Iterator

from doxa.packs.forms import Form, Key, keys_of
from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack
from doxa.rdf.graph import Graph, holds, objects, reachable, subjects
from doxa.rdf.terms import Term, is_iri, is_literal, is_typed
from doxa.rdf.vocabulary import DOXA, RDFS, SH, shorten


def problems(pack: Pack, ontology: Ontology) -> Iterator[tuple[Term, str]]:
    graph = ontology.graph
    for kind in subjects(pack.graph, DOXA.key, None):
        yield from ((kind, problem) for problem in _key_problems(Key(graph, kind), ontology))
    for kind in {*subjects(graph, DOXA.key, None), *subjects(graph, RDFS.subClassOf, None)}:
        if len(keys := keys_of(graph, [kind])) > 1:
            names = " and ".join(shorten(key.kind, ontology.prefixes) for key in keys)
            yield kind, f"it has the keys of both {names}. A subclass shares its class's key"
    for shape, _, name in pack.graph.match(None, DOXA.field, None):
        is_text = is_literal(name) and not is_typed(name) and name != '""'
        if not (is_text and _is_only(graph, shape, DOXA.field)):
            yield shape, "doxa:field takes one name, in quotes, on a shape with an sh:path"
    for shape, _, path in pack.graph.match(None, DOXA.keyedBy, None):
        entry = Form(graph, tuple(objects(graph, shape, SH.node)))
        if path not in entry.fields or not _is_only(graph, shape, DOXA.keyedBy):
            yield shape, "doxa:keyedBy takes one property of the shape that its sh:node names"


def _is_only(graph: Graph, shape: Term, predicate: Term) -> bool:
    return holds(graph, shape, SH.path, None) and len(objects(graph, shape, predicate)) == 1


def _key_problems(key: Key, ontology: Ontology) -> Iterator[str]:
    graph = ontology.graph
    if len(objects(graph, key.kind, DOXA.key)) > 1 or not is_iri(key.kind):
        yield "doxa:key takes one property of a named class, or one list: (:number :date)"
    for path in key.paths:
        if path not in key.form.fields:
            yield f"doxa:key names {shorten(path, ontology.prefixes)}, which its shapes do not"

    def parts(of: Key) -> list[Key]:
        return [field.key for field in of.fields if field.key]

    if key in reachable(parts(key), parts):
        yield "its doxa:key leads back to its own class, so no record could have a name"
