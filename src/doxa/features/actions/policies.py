"""Only effects write action records, or a limit that sums past actions could be wiped or forged."""

from collections.abc import Iterator

from doxa.access.speakers import Tier
from doxa.errors import Forbidden
from doxa.features.actions.forgetting import erase_verdicts, expire_verdicts
from doxa.features.actions.holds.ledger import announce
from doxa.features.actions.holds.weighing import retrace
from doxa.packs.action_classes import action_classes
from doxa.rdf.graph import objects, subjects
from doxa.rdf.terms import Term, Triple
from doxa.rdf.vocabulary import ACTION, DOXA, shorten
from doxa.reasoner.rules import TYPE
from doxa.store.log.commits import Change
from doxa.store.views.entailment import Entailed
from doxa.txn.draft import Draft, Origin
from doxa.txn.policy import Policy

_FEW_SUBJECTS = 200


def guard_action_records(draft: Draft, origin: Origin, change: Change, entailed: Entailed) -> None:
    """For a change that is not applied yet. An admin may load records, as from an export."""
    sets_up = origin is Origin.LOAD and draft.speaker.tier is Tier.ADMIN
    if sets_up or origin not in (Origin.RAW, Origin.LOAD, Origin.RESTORE):
        return
    classes = {
        term
        for term, kind in action_classes(draft.ontology).items()
        if origin is not Origin.RESTORE or kind.scope != DOXA.Beliefs
    }
    if not classes:
        return
    found = {o for _, p, o in _written(draft, change, entailed) if p == TYPE and o in classes}
    if not found and origin is not Origin.RESTORE:
        found = _edited(draft, change, classes)
    if found:
        name = shorten(min(found), draft.ontology.prefixes)
        raise Forbidden(
            "action-record",
            f"This would change the record of an action ({name}), "
            "and only an action's effect may. Propose an action at /actions.",
        )


def _written(draft: Draft, change: Change, entailed: Entailed) -> Iterator[Triple]:
    """What is stated or entailed. A triple that moves between layers is not written."""
    yield from (quad[:3] for quads in (change.added, change.removed) for quad in quads)
    gained, lost = set[Triple](), set[Triple]()
    for layer, net in entailed.layers.items():
        if layer.believer in ("", draft.speaker.id):
            gained.update(triple for triple in net.gained if triple[1] == TYPE)
            lost.update(triple for triple in net.lost if triple[1] == TYPE)
    yield from gained ^ lost


def _edited(draft: Draft, change: Change, classes: set[Term]) -> set[Term]:
    """The classes of the stored records that a change says something of."""
    view = draft.view
    nodes = {quad[0] for quads in (change.added, change.removed) for quad in quads}
    if len(nodes) <= _FEW_SUBJECTS:
        found = {kind for node in nodes for kind in objects(view, node, TYPE) if kind in classes}
    else:
        with draft.resting_on((node, TYPE, None) for node in nodes):
            found = {kind for kind in classes if not nodes.isdisjoint(subjects(view, TYPE, kind))}
    return found or {node for node in nodes if node in ACTION}


def keep_holds_current(draft: Draft) -> None:
    retrace(draft)
    announce(draft)


POLICY = Policy(
    check=guard_action_records,
    finish=keep_holds_current,
    erase=erase_verdicts,
    expire=expire_verdicts,
)
