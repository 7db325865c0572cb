"""Who may write what."""

from dataclasses import replace

from doxa.access.audiences import PUBLIC, Audience
from doxa.access.graphs import CATALOG, CIRCLE, is_loaded_graph, is_pack_graph
from doxa.access.speakers import Speaker, Tier
from doxa.errors import Forbidden, Invalid
from doxa.rdf.terms import Quad, Term, is_iri, is_literal, literal, text_of
from doxa.rdf.vocabulary import DOXA, ENTITY, shorten
from doxa.txn.draft import Draft, Edit, Origin


def authorise(draft: Draft, edit: Edit) -> None:
    """The graphs of any edit but an update or a load are for its feature to authorise."""
    speaker = draft.speaker
    if edit.origin in (Origin.RAW, Origin.LOAD):
        speaker.require(Tier.USER, "write")
        for graph in (graphs := edit.graphs):
            require_writable(draft, graph)
        if CATALOG in graphs:
            _check_catalog_entries(edit)
    if speaker.tier < Tier.ADMIN and edit.origin is not Origin.EFFECT:
        for s, p, o, _ in (*edit.add, *edit.remove):
            if draft.replica.program.depends_on((s, p, o)):
                speaker.require(Tier.ADMIN, f"write axioms, such as those with {shorten(p)}")


def require_writable(draft: Draft, graph: Term) -> None:
    speaker, audience = draft.speaker, draft.catalog.audience_of(graph)
    if audience and audience.believer:
        if audience.believer != speaker.id:
            speaker.require(Tier.ADMIN, "change another speaker's beliefs")
        return
    speaker.require(
        Tier.AGENT, "write shared triples. A user's triples, without a graph, are beliefs"
    )
    if is_pack_graph(graph):
        raise Forbidden("forbidden", f"{graph} changes only when its pack is installed.")
    if not (audience or graph == CATALOG or (is_iri(graph) and is_loaded_graph(graph))):
        raise Forbidden("forbidden", f"{graph} is reserved. Choose an IRI outside urn:doxa:.")


def catalog_entry(graph: Term, audience: Audience, speaker: Speaker) -> list[Quad]:
    entry = [(graph, DOXA.audience, literal(audience.circle), CATALOG)]
    return [*entry, (graph, DOXA.owner, ENTITY[speaker.id], CATALOG)] if speaker.id else entry


def catalogue(draft: Draft, edit: Edit) -> Edit:
    """Enter each new graph in the catalog: as public, unless the edit says otherwise."""
    graphs = {quad[3] for quad in edit.add}
    if CATALOG not in edit.graphs and all(map(draft.catalog.audience_of, graphs)):
        return edit
    catalog = draft.catalog.after((), edit.remove).after(edit.add, ())
    named = {quad[0] for quads in (edit.add, edit.remove) for quad in quads if quad[3] == CATALOG}
    entries = []
    for graph in filter(is_loaded_graph, graphs | named):
        audiences = len(list(catalog.match(graph, DOXA.audience, None)))
        if audiences > 1:
            raise Invalid("bad-catalog", f"{graph} has an audience already, and can have only one.")
        if audiences == 0 and draft.catalog.audience_of(graph):
            _require_emptied(draft, edit, graph)
        elif audiences == 0 and graph in graphs:
            entries += catalog_entry(graph, PUBLIC, draft.speaker)
    return replace(edit, add=[*edit.add, *entries]) if entries else edit


def _require_emptied(draft: Draft, edit: Edit, graph: Term) -> None:
    removed = set(edit.remove)
    if any(q[3] == graph for q in edit.add) or not removed.issuperset(
        draft.asserted(None, None, None, graph)
    ):
        raise Invalid("bad-catalog", f"{graph} needs its audience until it is dropped.")


def _check_catalog_entries(edit: Edit) -> None:
    for s, p, o, graph in (*edit.add, *edit.remove):
        if graph != CATALOG:
            continue
        is_audience = p == DOXA.audience and is_literal(o) and CIRCLE.fullmatch(text_of(o))
        is_owner = p == DOXA.owner and o in ENTITY
        if not (is_iri(s) and is_loaded_graph(s) and (is_audience or is_owner)):
            raise Invalid(
                "bad-catalog",
                f"The catalog takes only a loaded graph's doxa:owner and doxa:audience (public, "
                f"family, staff or user:ID), not {s} {p} {o}.",
            )
