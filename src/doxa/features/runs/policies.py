"""What an erasure does to runs."""

from doxa.features.runs.runs import HALT, RUN
from doxa.txn.draft import Draft
from doxa.txn.erasure import Erasure
from doxa.txn.policy import Policy


def erase_runs(draft: Draft, erasure: Erasure) -> None:
    """Another speaker's run that held erased data ends, since its rules may have rested on it."""
    for run in draft.log.each_record(RUN):
        halt = draft.log.record(HALT, run.key)
        terms = [term for triple in run.body.get("triples", ()) for term in triple]
        said = run.body["meanings"], run.body.get("facts"), terms, halt and halt.body
        if run.speaker in erasure.people:
            erasure.remove(run)
        elif any(map(erasure.covers, terms)) or erasure.concerns(run, *said):
            erasure.replace(run, {"meanings": {}, "ended": run.body["ended"] or draft.stamp})
        if halt and erasure.changes(RUN, run.key):
            erasure.remove(halt)


POLICY = Policy(erase=erase_runs)
