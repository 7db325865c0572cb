"""The graph that a load or an import fills, and who may read it."""

from doxa.access.audiences import FAMILY, PUBLIC, STAFF, VISIBILITIES, Audience, private_to
from doxa.access.graphs import Catalog, default_graph, home_graph, is_loaded_graph
from doxa.access.speakers import Tier
from doxa.errors import BadInput, Conflict
from doxa.rdf.terms import Quad, Term
from doxa.txn.authority import catalog_entry, require_writable
from doxa.txn.draft import Draft


def destination(
    draft: Draft, graph: Term | None, visibility: str | None, new_graph: Term | None = None
) -> tuple[Term, Audience | None]:
    """A graph that the speaker may write, and the audience that they ask for."""
    draft.speaker.require(Tier.USER, "write")
    audience = _audience(draft, visibility)
    target = graph or _home(draft, audience, new_graph)
    require_writable(draft, target)
    return target, audience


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


def entry_for(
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
