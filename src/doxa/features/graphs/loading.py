"""Load RDF files, as one commit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

from doxa.access.audiences import FAMILY, PUBLIC, STAFF, VISIBILITIES, Audience, private_to
from doxa.access.graphs import (
    CATALOG,
    Catalog,
    believers_of,
    default_graph,
    home_graph,
    is_loaded_graph,
)
from doxa.access.speakers import Tier
from doxa.errors import BadInput, Conflict
from doxa.features.graphs.replacing import warn_of_emptying, with_old_blank_nodes
from doxa.features.graphs.results import Loaded
from doxa.features.graphs.updates import contents, raw_graphs
from doxa.rdf.formats import Source, read_quads
from doxa.rdf.terms import Quad, Term, Triple, is_blank, text_of
from doxa.reasoner.limitations import limitations
from doxa.txn.authority import catalog_entry, require_writable
from doxa.txn.consistency import describe
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import judge, stage


@dataclass(frozen=True)
class Load:
    sources: tuple[Source, ...]
    graph: Term | None = None
    """Where triples without a graph go. Quads keep their graphs. NO_GRAPH is the default graph."""
    visibility: str | None = None
    """For new graphs. Without it they are public, and a graph that exists keeps its audience."""
    replace: bool = False
    lenient: bool = False
    strict: bool = False
    confined: bool = False
    """Refuse quads of any graph but `graph`."""
    drop_others: bool = False
    """Drop the loaded graphs that the files do not hold."""
    new_graph: Term | None = None
    """Stands in for the default graph, for a speaker who may make graphs."""

    @property
    def holds_graphs(self) -> bool:
        return any(source.format.holds_graphs for source in self.sources)


@long_running
def load(draft: Draft, request: Load) -> Loaded:
    draft.speaker.require(Tier.USER, "write")
    audience = _audience(draft, request.visibility)
    target = request.graph or _home(draft, audience, request.new_graph)
    require_writable(draft, target)
    existed = draft.has_graph(target)

    warnings: list[str] = []
    quads = [quad for batch in _read(draft, request, target, warnings) for quad in batch]
    quads = _with_named_graphs(quads)
    counts = Counter(map(itemgetter(3), quads))
    stated = Catalog((q[:3] for q in quads if q[3] == CATALOG) if counts.pop(CATALOG, 0) else ())
    graphs = {*counts, *(graph for graph, _, _ in stated)}
    if request.graph is not None or not request.holds_graphs:
        graphs.add(target)
    if request.confined and (strays := graphs - {target}):
        raise BadInput(
            "other-graph",
            f"This request is for {target}, but its data names the graph {min(strays)}. "
            "Send a dataset to /store without naming a graph.",
        )

    removed = _displaced(draft, request, graphs)
    unfilled = graphs - counts.keys() if counts else {quad[3] for quad in removed}
    warnings += warn_of_emptying(draft, removed, unfilled, request.strict)
    quads = with_old_blank_nodes(draft, quads, removed)
    for graph in sorted(graphs):
        entry = _entry(draft, graph, stated, audience, request.replace)
        if entry or (request.replace and stated.audience_of(graph) and is_loaded_graph(graph)):
            removed += [(*triple, CATALOG) for triple in draft.catalog.match(graph, None, None)]
            quads += entry

    stage(draft, Edit(Origin.LOAD, add=quads, remove=removed))
    draft.report("checking")
    clashes = judge(draft, tolerate_clashes=not request.strict)
    files = {f"<{source.base}>" for source in request.sources}
    warnings += limitations(quads, draft.ontology.prefixes, draft.asserted, files)
    for believer in filter(draft.catalog.has_set_aside, sorted(believers_of(counts))):
        limit = draft.settings.cite("max_derived_in_beliefs")
        warnings.append(f"The beliefs of {believer} are set aside: too much follows ({limit}).")
    draft.report("committing")
    return {
        "read": counts.total(),
        "added": sum(quad[3] != CATALOG for quad in draft.change.added),
        "removed": sum(quad[3] != CATALOG for quad in draft.change.removed),
        "inferred": _count_inferred(draft, graphs),
        "graph": text_of(target),
        "created": target in graphs and not existed,
        "warnings": warnings + draft.warnings,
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
            yield [(s, p, o, graph or target) for s, p, o, graph in batch]


def _displaced(draft: Draft, request: Load, graphs: set[Term]) -> list[Quad]:
    for graph in graphs:
        require_writable(draft, graph)
    emptied = graphs if request.replace else ()
    dropped = set(raw_graphs(draft)) - graphs if request.drop_others else set()
    return [q for g in (*emptied, *dropped) for q in contents(draft, g, with_entry=g in dropped)]


def _with_named_graphs(quads: list[Quad]) -> list[Quad]:
    """The catalog can say who reads a graph only if it has an IRI. So a blank node that names a
    graph gets one, wherever it stands."""
    blanks = filter(is_blank, set(map(itemgetter(3), quads)))
    names = {graph: f"<urn:blank-graph:{graph[2:]}>" for graph in blanks}
    name = names.get
    return [(name(s, s), p, name(o, o), name(g, g)) for s, p, o, g in quads] if names else quads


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


def _home(draft: Draft, audience: Audience | None, new_graph: Term | None) -> Term:
    if new_graph and draft.speaker.is_staff:
        return new_graph
    if audience and draft.speaker.is_staff:
        return default_graph(audience)
    return home_graph(draft.speaker)


def _entry(
    draft: Draft, graph: Term, stated: Catalog, wanted: Audience | None, replace: bool
) -> list[Quad]:
    """The catalog entry that a graph needs, beyond those that an export `stated`."""
    if is_loaded_graph(graph) and (exported := stated.audience_of(graph)):
        if wanted and not exported.sees(wanted):
            raise _other_audience(graph, exported, "The file says so; leave out the visibility.")
        return []
    if _needs_entry(draft, graph, wanted, replace):
        return catalog_entry(graph, wanted or PUBLIC, draft.speaker)
    return []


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
    raise _other_audience(graph, current, remedy)


def _other_audience(graph: Term, actual: Audience, remedy: str) -> Conflict:
    return Conflict("visibility-differs", f"The audience of {graph} is {actual.circle}. {remedy}")


def _count_inferred(draft: Draft, graphs: set[Term]) -> int:
    """Triples that are new to the loader's view and that the load did not state."""
    seen = draft.views.keys() & {STAFF, draft.speaker.audience}
    new = set[Triple]().union(*(draft.views[audience].gained for audience in seen))
    new.difference_update(quad[:3] for quad in draft.delta.added if quad[3] in graphs)
    return len(new)
