"""What an erasure does to gaps."""

from doxa.features.glossary.gaps import GAP
from doxa.txn.draft import Draft
from doxa.txn.erasure import Erasure
from doxa.txn.policy import Policy


def erase_gaps(draft: Draft, erasure: Erasure) -> None:
    for gap in draft.log.each_record(GAP):
        if erasure.concerns(gap, gap.body["term"]):
            erasure.remove(gap)


POLICY = Policy(erase=erase_gaps)
