"""Find what is wrong with a pack before it is installed.

RDF ignores what it does not know, so a slip that went unremarked would let bad data through.
"""

from collections.abc import Iterator
from pathlib import PurePosixPath

from doxa.errors import Invalid
from doxa.features.ontologies import (
    context_lint,
    glossary_lint,
    key_lint,
    name_lint,
    severity_lint,
    sparql_lint,
    tool_lint,
)
from doxa.packs import terms
from doxa.packs.entity_schema import entity_schema
from doxa.packs.ontology import Ontology
from doxa.packs.pack import MEMORY, SPARQL_FOLDERS, Pack, read_pack
from doxa.rdf.graph import members, objects
from doxa.rdf.terms import Term, is_blank, text_of
from doxa.rdf.values import FALSE, TRUE
from doxa.rdf.vocabulary import ACTION_TYPES, DOXA, RDF, nearest_to
from doxa.settings import Settings
from doxa.shacl import lint
from doxa.shacl.report import show
from doxa.shacl.shapes import Shapes

_SUFFIX_IN = {".": ".ttl", **SPARQL_FOLDERS}


def vet(pack: Pack, installed: Ontology, settings: Settings) -> list[str]:
    """The warnings that a pack earns beside the installed ones. Its problems are a refusal."""
    if pack.name == MEMORY:
        if pack != read_pack(MEMORY):
            raise Invalid("bad-pack", f"The pack {MEMORY} is Doxa's own. Give yours another name.")
        return []
    return lint_pack(pack, installed, settings)


def lint_pack(pack: Pack, installed: Ontology, settings: Settings) -> list[str]:
    ontology = installed.including(pack)
    shapes = Shapes(ontology.graph, ontology.prefixes)
    files = {s: file for p in ontology.packs.values() for s, file in p.files_by_subject.items()}
    problems = [
        *_misplaced(pack),
        *lint.problems(ontology.graph, ontology.prefixes, files),
        *lint.sentences(shapes, _misused_terms(pack, shapes), files),
        *lint.sentences(shapes, _misused_final_states(pack, ontology), files),
        *lint.sentences(shapes, context_lint.problems(pack, ontology, settings), files),
        *lint.sentences(shapes, key_lint.problems(pack, ontology), files),
        *lint.sentences(shapes, tool_lint.problems(pack, ontology), files),
        *sparql_lint.problems(pack, ontology, settings),
    ]
    # Terms are read with their queries, which have to be sound first.
    problems = problems or lint.sentences(shapes, glossary_lint.problems(pack, ontology), files)
    if problems:
        detail = "\n".join([f"The pack {pack.name} cannot be installed.", *problems])
        raise Invalid("bad-pack", detail, problems=problems)

    others = Ontology(p for p in ontology.packs.values() if p.name != pack.name)
    old = lint.warnings(others.graph, ontology.prefixes, files)
    new = [w for w in lint.warnings(ontology.graph, ontology.prefixes, files) if w not in old]
    new += lint.sentences(shapes, glossary_lint.warnings(pack), files)
    new += lint.sentences(shapes, severity_lint.warnings(pack, shapes), files)
    new += name_lint.warnings(pack, ontology, settings)
    return [*new, *sparql_lint.warnings(pack, ontology)]


def _misplaced(pack: Pack) -> Iterator[str]:
    paths = [PurePosixPath(name) for name in sorted(pack.files)]
    paths = [p for p in paths if p.parts[:1] != ("examples",) and "json" not in p.suffix.lower()]
    if not paths:
        yield f"{pack.name}: it has no Turtle file (*.ttl). Check that this is the pack's folder."
    for path in paths:
        if _SUFFIX_IN.get(str(path.parent)) != path.suffix.lower():
            yield (
                f"{pack.name}/{path}: this file would have no effect. A pack holds *.ttl at its "
                "top, rules/*.rq, effects/*.ru, queries/*.rq and examples/. Move or rename it."
            )


def _misused_terms(pack: Pack, shapes: Shapes) -> Iterator[tuple[Term, str]]:
    graph = shapes.graph
    for s, p, o in pack.graph:
        unknown = [term for term in (s, p, o) if term in DOXA and term not in terms.KNOWN]
        for term in unknown:
            nearest = nearest_to(term, terms.CHOICES.get(p, terms.KNOWN))
            yield s, f"{show(term)} means nothing to Doxa{lint.advice(shapes, nearest)}"
        choices = (TRUE, FALSE) if p == DOXA.needsApproval else terms.CHOICES.get(p)
        if choices and not unknown and (o not in choices or len(objects(graph, s, p)) > 1):
            yield s, f"{show(p)} takes one of {', '.join(map(show, choices))}, without quotes"
        if p in terms.OF_ACTION_CLASSES and {*ACTION_TYPES}.isdisjoint(objects(graph, s, RDF.type)):
            yield s, f"{show(p)} applies only to a class that is marked `a doxa:ActionClass`"


def _misused_final_states(pack: Pack, ontology: Ontology) -> Iterator[tuple[Term, str]]:
    for s, p, o in pack.graph.match(None, DOXA.finalWhen, None):
        kind, given = entity_schema(ontology).classes.get(s), members(pack.graph, o)
        if kind is None:
            yield s, f"{show(p)} applies only to a subclass of mem:Entity"
        elif len(given) < 2 or any(map(is_blank, given)):
            yield s, f'{show(p)} takes a list of a property and its values: (:status "paid")'
        elif (field := kind.fields.get(given[0])) is None:
            yield s, f"{show(p)} names {show(given[0], ontology.prefixes)}, which its shapes do not"
        elif field.choices and not set(map(text_of, given[1:])) <= set(field.choices):
            yield s, f"{show(p)} takes values of {field.name}: {', '.join(field.choices)}"
