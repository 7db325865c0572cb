"""Names that a pack uses and none declares.

A misspelt name matches nothing, and a constraint that matches nothing passes everything.
"""

from collections.abc import Iterator

from doxa.packs.ontology import Ontology
from doxa.packs.pack import Pack
from doxa.rdf.terms import Term, is_iri
from doxa.rdf.vocabulary import DOXA, ENTITY, SCHEMA, SH, local_name, nearest_to
from doxa.settings import Settings
from doxa.shacl.constraints import constraints_of
from doxa.shacl.lint import advice
from doxa.shacl.report import show
from doxa.shacl.shapes import Shapes
from doxa.sparql import Modify, parse_query, parse_tree, parse_update
from doxa.sparql.algebra import iris_in

_TESTED = (SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals, SH["class"])


def warnings(pack: Pack, ontology: Ontology, settings: Settings) -> list[str]:
    """The pack has no problems, so all of its SPARQL parses."""
    shapes, files = (
        Shapes(ontology.graph, ontology.prefixes),
        dict(_files(pack, ontology, settings)),
    )
    declared = {
        term
        for s, p, o in ontology.graph
        for term in ((s, p) if p in _TESTED else (s, p, o))
        if is_iri(term)
    }
    written = {term for _, made in files.values() for term in made}
    found = [
        (pack.files_by_subject[shape], term, _nearest(term, declared, 0.7))
        for shape, term in _tested(pack, shapes)
        if term not in declared and term not in written and not is_standard(term)
    ]
    # Data brings names of its own, so elsewhere only a near miss is worth a word.
    described = {s for s, _, _ in ontology.graph if is_iri(s)}
    properties = {term for term in described if local_name(term)[:1].islower()}
    found += [
        (pack.files_by_subject[shape], path, nearest)
        for shape, _, path in pack.graph.match(None, SH.path, None)
        if is_iri(path) and path not in described and (nearest := _nearest(path, properties))
    ]
    found += [
        (place, term, nearest)
        for place, (used, made) in files.items()
        for term in (used | made) - declared
        if not is_standard(term) and (nearest := _nearest(term, declared))
    ]
    return sorted(
        {
            f"{place}: {show(term, shapes.prefixes)} is not declared{advice(shapes, nearest)}. "
            "Correct it or declare it."
            for place, term, nearest in found
        }
    )


def names_in(pack: Pack, ontology: Ontology, settings: Settings) -> set[Term]:
    """All that an installed pack mentions, in its Turtle and in its SPARQL."""
    names = {term for triple in pack.graph for term in triple}
    names.update(term for _, term in _tested(pack, Shapes(ontology.graph, ontology.prefixes)))
    return names.union(*(used | made for _, (used, made) in _files(pack, ontology, settings)))


def _tested(pack: Pack, shapes: Shapes) -> Iterator[tuple[Term, Term]]:
    """Each shape of the pack, with each name that its constraints look for."""
    yield from ((s, o) for s, p, o in pack.graph if p in _TESTED and is_iri(o))
    for shape in filter(shapes.uses_sparql, pack.files_by_subject):
        for constraint in constraints_of(shapes, shape):
            yield from ((shape, term) for term in iris_in(constraint.tree))


def _files(
    pack: Pack, ontology: Ontology, settings: Settings
) -> Iterator[tuple[str, tuple[set[Term], set[Term]]]]:
    """The names that each rule, effect and query reads, and those that it writes."""
    prefixes = {**ontology.prefixes, **pack.prefixes}
    for name, text in pack.folder("rules", ".rq").items():
        tree = parse_tree(text, prefixes)
        yield f"{pack.name}/rules/{name}.rq", (iris_in(tree.select), iris_in(tree.template))
    for name, text in pack.folder("effects", ".ru").items():
        steps = [
            s for s in parse_update(text, settings, prefixes=prefixes) if isinstance(s, Modify)
        ]
        used = iris_in([(step.delete, step.where and step.where.tree) for step in steps])
        yield f"{pack.name}/effects/{name}.ru", (used, iris_in([step.insert for step in steps]))
    for name, text in pack.folder("queries", ".rq").items():
        query = parse_query(text, settings, prefixes=prefixes)
        yield f"{pack.name}/queries/{name}.rq", (iris_in(query.tree), set())


def _nearest(term: Term, known: set[Term], likeness: float = 0.8) -> Term | None:
    namespace = term.removesuffix(f"{local_name(term)}>")
    return nearest_to(term, (other for other in known if other.startswith(namespace)), likeness)


def is_standard(term: Term) -> bool:
    """Doxa's own terms have a check of their own, and entities are data."""
    import rdflib  # Slow to import.

    w3c = rdflib.RDF, rdflib.RDFS, rdflib.OWL, rdflib.XSD, rdflib.SH, rdflib.SKOS, rdflib.PROV
    if any(term in namespace for namespace in (DOXA, ENTITY, SCHEMA)):
        return True
    return any(term.startswith(f"<{known}") and term[1:-1] in known for known in w3c)
