"""Refuse an action that rests on stale facts, and say which lookups would refresh them."""

from collections.abc import Collection

from doxa.access.audiences import Audience
from doxa.features.actions.intake import Action
from doxa.packs.action_classes import action_classes
from doxa.packs.forms import Form
from doxa.rdf.graph import holds, reachable
from doxa.rdf.record_names import RECORD, split
from doxa.rdf.terms import Term, Triple
from doxa.rdf.vocabulary import DOXA, RDF
from doxa.shacl.report import Violation, show
from doxa.store.views.freshness import Freshness
from doxa.store.views.reading import Reading
from doxa.txn.shapes import HIDDEN


def stale_evidence(
    reading: Reading, action: Action, read: Collection[Triple], judged: Audience, reader: Audience
) -> tuple[Violation, ...]:
    """One for each node with a stale fact. Those that the `reader` cannot see go unnamed."""
    shape, prefixes = action.kind.term, reading.ontology.prefixes
    if not (stale := Freshness(reading, judged).stale_among(read)):
        return ()
    if reader != judged and not (stale := Freshness(reading, reader).stale_among(stale)):
        message = "This rests on stale data that you cannot see."
        return (Violation(shape, DOXA.StaleEvidence, HIDDEN, message=message),)
    nodes = {split(s)[0] if s in RECORD else s: p for s, p, _ in stale}
    return tuple(
        Violation(
            shape,
            DOXA.StaleEvidence,
            node,
            path,
            message=f"What is known of {show(node, prefixes)} is stale. "
            f"{_remedy(reading, reader, node)}, and then try again.",
        )
        for node, path in nodes.items()
    )


def _remedy(reading: Reading, reader: Audience, node: Term) -> str:
    view, graph = reading.replica.view(reader), reading.ontology.graph

    def is_given_with(returned: Term) -> bool:
        top = Form.of_class(graph, returned)
        forms = reachable([top], lambda form: (f.node for f in form.fields.values() if f.node))
        kinds = {returned, *(key.kind for form in forms for key in form.keys)}
        return any(holds(view, node, RDF.type, kind) for kind in kinds)

    tools = [
        kind.tools[0]
        for kind in action_classes(reading.ontology).values()
        if kind.is_lookup and kind.tools and kind.returns and is_given_with(kind.returns)
    ]
    return f"Call {' or '.join(tools)}" if tools else "Sense it again"
