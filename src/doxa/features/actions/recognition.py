"""Which node of a document is the action, and which action class it is of."""

import re
from urllib.parse import unquote

import pyoxigraph as ox

from doxa.errors import Invalid, unknown
from doxa.features.actions.documents import PLAIN, Document, as_given
from doxa.packs.action_classes import ActionClass, action_classes
from doxa.packs.ontology import Ontology
from doxa.rdf.graph import Graph, holds, objects
from doxa.rdf.terms import NO_GRAPH, Term, is_blank, literal, to_quads
from doxa.rdf.vocabulary import RDF, SCHEMA, SH, TOOL, local_name, nearest_to
from doxa.settings import Settings
from doxa.sparql import bind, parse_query

_SCHEMA_ORG = re.compile(r"<https?://schema\.org/")


class Unrecognised(Invalid):
    def __init__(self, detail: str, given: Term | None = None) -> None:
        super().__init__("unknown-action", detail)
        self.given = given


def recognise(
    document: Document, ontology: Ontology, settings: Settings
) -> tuple[Term, ActionClass]:
    classes = action_classes(ontology)
    node = _action_node(document.graph, ontology)
    types = objects(document.graph, node, RDF.type)
    if len(types) > 1:
        names = ", ".join(as_given(kind, ontology) for kind in types)
        raise Unrecognised(f"An action has one @type, and this has {len(types)}: {names}.")
    if types and types[0] in TOOL:
        return node, _class_of_tool(*map(unquote, TOOL(types[0]).split("?")[:2]), ontology=ontology)
    found = [classes[term] for kind in types for term in _meanings(kind, ontology)] or [
        kind
        for kind in classes.values()
        if _is_recognised(kind, node, document, ontology, settings)
    ]
    if len(found) > 1:
        names = " or ".join(as_given(kind.term, ontology) for kind in found)
        raise Unrecognised(f"This could be {names}. Give one of these as its @type.", *types)
    if not found:
        raise Unrecognised(_advice(types, node, document.graph, ontology), *types)
    return node, found[0]


def _class_of_tool(name: str, earlier: str = "", *, ontology: Ontology) -> ActionClass:
    """A call that is judged again also gives the class that had this tool when it was made."""
    if kind := action_classes(ontology).get(earlier):
        return kind
    by_tool = {tool: kind for kind in action_classes(ontology).values() for tool in kind.tools}
    if name not in by_tool:
        advice = unknown("tool", name, by_tool) if by_tool else f"Unknown tool {name!r}."
        raise Unrecognised(f"{advice} A tool that no pack names is refused.", literal(name))
    return by_tool[name]


def is_bare(term: Term, ontology: Ontology) -> bool:
    """Whether a name has no namespace, or only one that schema.org's context gives to any word."""
    return term in PLAIN or (bool(_SCHEMA_ORG.match(term)) and term not in ontology.terms)


def respelt(term: Term) -> Term:
    """With Doxa's spelling of schema.org's namespace."""
    return _SCHEMA_ORG.sub(f"<{SCHEMA}", term)


def _action_node(graph: Graph, ontology: Ontology) -> Term:
    """The node that nothing points to or, failing one such, the one that is typed as an action."""
    nodes = list(dict.fromkeys(s for s, _, _ in graph))
    roots = [node for node in nodes if not holds(graph, None, None, node)] or nodes
    if not any(holds(graph, root, RDF.type, None) for root in roots):
        roots = list(dict.fromkeys([*roots, *nodes]))
    typed = [n for n in roots if any(_meanings(k, ontology) for k in objects(graph, n, RDF.type))]
    if len(typed) > 1:
        raise Unrecognised(f"This document holds {len(typed)} actions. Send one at a time.")
    return [*typed, *roots, "_:nothing"][0]


def _meanings(kind: Term, ontology: Ontology) -> list[Term]:
    classes = action_classes(ontology)
    if kind in PLAIN:
        return [term for term in classes if local_name(term) == PLAIN(kind)]
    spellings = {kind, respelt(kind)}
    return [term for term in classes if term in spellings]


def _is_recognised(
    kind: ActionClass, node: Term, document: Document, ontology: Ontology, settings: Settings
) -> bool:
    """An ASK sees the document alone, with each bare name as the pack's or else schema.org's."""
    if not kind.recognised_by:
        return False
    pack = ontology.packs[kind.pack]
    named = [
        *(s for s, _, _ in pack.graph),
        *(o for _, _, o in pack.graph.match(None, SH.path, None)),
    ]
    own = {local_name(term): term for term in named if not is_blank(term)}
    this = PLAIN.this if is_blank(node) else node

    def meant(term: Term) -> Term:
        if is_bare(term, ontology) and term != node:
            return own.get(local_name(term)) or SCHEMA[local_name(term)]
        return this if term == node else term

    store = ox.Store()
    store.extend(to_quads((meant(s), meant(p), meant(o), NO_GRAPH) for s, p, o in document.graph))
    prefixes = {**ontology.prefixes, **pack.prefixes}
    asks = (parse_query(text, settings, prefixes=prefixes) for text in kind.recognised_by)
    return any(bind(ask, {"this": this}).run(store, [NO_GRAPH], []) for ask in asks)


def _advice(types: list[Term], node: Term, graph: Graph, ontology: Ontology) -> str:
    classes = action_classes(ontology)
    known = ", ".join(as_given(term, ontology) for term in classes)
    listing = f"The action classes are {known}." if known else "No installed pack has an action."
    if not types:
        keys = {local_name(p) for _, p, _ in graph.match(node, None, None)}
        fits = {t: len(keys & {field.name for field in c.fields}) for t, c in classes.items()}
        best = max(fits, key=fits.__getitem__, default=None)
        guess = f"Did you mean {as_given(best, ontology)}?" if best and fits[best] else listing
        return f"The action has no @type. {guess}"
    [kind] = types
    name = as_given(kind, ontology)
    if close := nearest_to(kind, classes):
        listing = f"Did you mean {as_given(close, ontology)}?"
    if kind not in PLAIN:
        turtle = f"<{name}>" if kind == f"<{name}>" else name
        listing += f" To make it one, add `{turtle} a doxa:ActionClass .` and a shape to a pack."
    return f"{name} is not an action class. {listing}"
