"""Load RDF files, as one commit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from doxa.access.audiences import FAMILY, PUBLIC, STAFF, Audience, private_to
from doxa.access.graphs import CATALOG, default_graph, home_graph, is_loaded_graph
from doxa.access.speakers import Tier
from doxa.commit.authority import catalog_entry, require_writable
from doxa.commit.consistency import describe
from doxa.commit.draft import Draft, Edit, Origin
from doxa.commit.pipeline import judge, stage
from doxa.errors import BadInput, Conflict
from doxa.graphs.updates import contents
from doxa.rdf.formats import Source, read_quads
from doxa.rdf.terms import Quad, Term, is_blank
from doxa.rdf.vocabulary import DOXA
from doxa.reasoner.profile import limitations

VISIBILITIES = ("public", "family", "private")


@dataclass(frozen=True)
class Load:
    sources: tuple[Source, ...]
    graph: Term | None = None
    """Where triples without a graph go. Quads keep their graphs."""
    visibility: str | None = None
    """For new graphs. Without it they are public, and a graph that exists keeps its audience."""
    replace: bool = False
    lenient: bool = False
    strict: bool = False


def load(draft: Draft, request: Load) -> dict[str, Any]:
    draft.speaker.require(Tier.USER, "write")
    audience = _audience(draft, request.visibility)
    target = request.graph or _home(draft, audience)
    require_writable(draft, target)
    existed = draft.has_graph(target)

    warnings: list[str] = []
    quads = [quad for batch in _read(draft, request, target, warnings) for quad in batch]
    graphs = {quad[3] for quad in quads} - {CATALOG}
    if request.graph or not graphs:
        graphs.add(target)
    entries = [quad for quad in quads if quad[3] == CATALOG]
    read = len(quads) - len(entries)
    for graph in graphs:
        require_writable(draft, graph)

    removed = [quad for graph in graphs if request.replace for quad in contents(draft, graph)]
    described = {graph for graph, p, _, _ in entries if p == DOXA.audience}
    for graph in described if request.replace else ():
        removed += [(*triple, CATALOG) for triple in draft.catalog.match(graph, None, None)]
    for graph in sorted(graphs - described):
        if _needs_entry(draft, graph, audience, request.replace):
            removed += [(*triple, CATALOG) for triple in draft.catalog.match(graph, None, None)]
            quads += catalog_entry(graph, audience or PUBLIC, draft.speaker)

    stage(draft, Edit(Origin.LOAD, add=quads, remove=removed))
    draft.report("checking")
    clashes = judge(draft, tolerate_clashes=not request.strict)
    draft.report("committing")
    return {
        "read": read,
        "inferred": _count_inferred(draft, graphs),
        "created": not existed,
        "warnings": warnings + limitations(quads, draft.view, draft.ontology.prefixes),
        "clash_count": len(clashes),
        "clashes": describe(draft, clashes),
    }


def _read(draft: Draft, request: Load, target: Term, warnings: list[str]) -> Iterator[list[Quad]]:
    for source in request.sources:
        for batch in read_quads(
            source,
            draft.settings,
            lenient=request.lenient,
            vocabulary=draft.ontology.vocabulary,
            warn=warnings.append,
            progress=draft.report,
        ):
            yield [(s, p, o, _named(graph) if graph else target) for s, p, o, graph in batch]


def _named(graph: Term) -> Term:
    """The catalog can say who reads a graph only if it has an IRI."""
    return f"<urn:blank-graph:{graph[2:]}>" if is_blank(graph) else graph


def _audience(draft: Draft, visibility: str | None) -> Audience | None:
    if visibility is None:
        return None
    private = private_to(draft.speaker.id) if draft.speaker.id else STAFF
    audiences = dict(zip(VISIBILITIES, (PUBLIC, FAMILY, private), strict=True))
    if (name := visibility.strip().lower()) not in audiences:
        raise BadInput(
            "bad-visibility", f"The visibility {visibility!r} is none of {', '.join(VISIBILITIES)}."
        )
    return audiences[name]


def _home(draft: Draft, audience: Audience | None) -> Term:
    if audience and draft.speaker.is_staff:
        return default_graph(audience)
    return home_graph(draft.speaker)


def _needs_entry(draft: Draft, graph: Term, wanted: Audience | None, replace: bool) -> bool:
    current = draft.catalog.audience_of(graph)
    if current is None:
        return True
    if wanted is None or wanted == current or current.believer:
        return False
    if not is_loaded_graph(graph):
        if current.sees(wanted):
            return False
        remedy = "Its name fixes that; choose another graph."
    elif replace:
        return True
    else:
        remedy = "Replace it, choose another graph, or leave out the visibility."
    raise Conflict("visibility-differs", f"The audience of {graph} is {current.circle}. {remedy}")


def _count_inferred(draft: Draft, graphs: set[Term]) -> int:
    """Triples that are new to the loader's view and that the load did not state."""
    net = draft.views.get(draft.speaker.audience) or draft.views[STAFF]
    stated = (quad[:3] for quad in draft.delta.added if quad[3] in graphs)
    return len(net.gained.difference(stated))
