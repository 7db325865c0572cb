"""The `doxa:` terms that a pack may use. Install refuses any other, as a likely slip."""

from collections.abc import Mapping

from doxa.rdf.record_names import LAYOUT
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import ACTION_TYPES, DOXA

CHOICES: Mapping[Term, tuple[Term, ...]] = {
    DOXA.kind: (DOXA.Exogenous, DOXA.Controllable, DOXA.Static, DOXA.Derived),
    DOXA.scope: (DOXA.Shared, DOXA.Beliefs),
    DOXA.proposer: (DOXA.User, DOXA.Agent, DOXA.Admin),
    DOXA.whenStale: (DOXA.Refuse, DOXA.Warn),
}
"""Predicates that take one of a few values."""

OF_ACTION_CLASSES = (
    DOXA.proposer,
    DOXA.needsApproval,
    DOXA.recognisedBy,
    DOXA.tool,
    DOXA.returns,
    DOXA.whenStale,
)

KNOWN = frozenset(
    {
        *CHOICES,
        *(choice for choices in CHOICES.values() for choice in choices),
        *OF_ACTION_CLASSES,
        *ACTION_TYPES,
        DOXA.Approval,
        DOXA.Run,
        DOXA.Nobody,
        DOXA.exampleTime,
        DOXA.acyclic,
        DOXA.finalWhen,
        DOXA.maxAge,
        DOXA.context,
        DOXA.BeliefState,
        # Stamped on actions and entities.
        DOXA.at,
        DOXA.day,
        DOXA.run,
        DOXA.created,
        DOXA.updated,
        # Records.
        DOXA.key,
        DOXA.field,
        DOXA.keyedBy,
        *LAYOUT,
        # Glossary terms.
        DOXA.sourceOfTruth,
        DOXA.query,
        DOXA.meaning,
        # The memory pack's relations.
        DOXA.RelationType,
        DOXA.details,
        DOXA.spells,
    }
)
