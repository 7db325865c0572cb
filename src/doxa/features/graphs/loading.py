"""Load RDF files, as one commit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

from doxa.access.audiences import STAFF
from doxa.access.graphs import CATALOG, Catalog, believers_of, is_loaded_graph
from doxa.errors import BadInput
from doxa.features.graphs.destinations import destination, entry_for
from doxa.features.graphs.prefixes import remember_prefixes
from doxa.features.graphs.replacing import warn_of_emptying, with_old_blank_nodes
from doxa.features.graphs.results import Loaded
from doxa.features.graphs.updates import contents, raw_graphs
from doxa.rdf.formats import Source, read_quads
from doxa.rdf.terms import Quad, Term, Triple, is_blank, text_of
from doxa.reasoner.limitations import limitations
from doxa.txn.authority import require_writable
from doxa.txn.consistency import describe
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import judge, stage
from doxa.txn.shapes import ShapesBroken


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
    target, audience = destination(draft, request.graph, request.visibility, request.new_graph)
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
        entry = entry_for(draft, graph, stated, audience, request.replace)
        if entry or (request.replace and stated.audience_of(graph) and is_loaded_graph(graph)):
            removed += [(*triple, CATALOG) for triple in draft.catalog.match(graph, None, None)]
            quads += entry

    stage(draft, Edit(Origin.LOAD, add=quads, remove=removed))
    draft.report("checking")
    try:
        clashes = judge(draft, tolerate_clashes=not request.strict)
    except ShapesBroken as refusal:
        refusal.detail += " For a full report, give the same files to `doxa report`."
        raise
    files = {f"<{source.base}>" for source in request.sources}
    warnings += limitations(quads, draft.ontology.prefixes, draft.asserted, files)
    for believer in filter(draft.catalog.has_set_aside, sorted(believers_of(counts))):
        limit = draft.settings.cite("max_derived_in_beliefs")
        warnings.append(f"The beliefs of {believer} are set aside: too much follows ({limit}).")
    remember_prefixes(draft, request.sources, graphs, request.replace)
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


def _count_inferred(draft: Draft, graphs: set[Term]) -> int:
    """Triples that are new to the loader's view and that the load did not state."""
    seen = draft.views.keys() & {STAFF, draft.speaker.audience}
    new = set[Triple]().union(*(draft.views[audience].gained for audience in seen))
    new.difference_update(quad[:3] for quad in draft.delta.added if quad[3] in graphs)
    return len(new)
