"""Only an admin changes what a name means."""

from doxa.access.speakers import Tier
from doxa.rdf.vocabulary import ENTITY
from doxa.reasoner.rules import SAME_AS
from doxa.txn.draft import Draft
from doxa.txn.policy import Policy


def guard_equalities(draft: Draft) -> None:
    """An equality could make a shipped order delivered, whether it is asserted or inferred."""
    if draft.speaker.tier < Tier.ADMIN:
        for net in draft.views.values():
            for s, p, o in net.gained:
                if p == SAME_AS and s != o and (s in ENTITY or s in draft.ontology.terms):
                    draft.speaker.require(Tier.ADMIN, "equate entities, or terms of a pack")


POLICY = Policy(judge=guard_equalities)
