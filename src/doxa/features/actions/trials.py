"""Judge an action and keep nothing: to replay a verdict, or to try a pack before installing it."""

import re
from collections.abc import Iterable
from datetime import datetime

from doxa.access.speakers import OPERATOR, Speaker
from doxa.features.actions.audit import find
from doxa.features.actions.holds.attempts import Proposal
from doxa.features.actions.holds.weighing import weigh_again
from doxa.features.actions.judging import Purpose, judge
from doxa.features.actions.results import VERDICT, Assessment, Pins, Replay, Verdict
from doxa.features.actions.verdicts import as_verdict
from doxa.features.graphs.updates import stage_packs
from doxa.packs.pack import Pack
from doxa.rdf import values
from doxa.rdf.vocabulary import XSD
from doxa.store.log.commits import Record
from doxa.store.views.history import replica_at
from doxa.store.views.reading import Reading
from doxa.store.views.replica import Replica
from doxa.txn.erasure import erasure_altering
from doxa.txn.jobs import always_current
from doxa.txn.rehearsal import trial

_FRESH_BLANK = re.compile(r"_:b[0-9a-f]{24}")


def try_action(replica: Replica, speaker: Speaker, now: datetime, text: str) -> Assessment:
    with trial(replica, speaker, now) as draft:
        return judge(draft, text, "trial").as_json(draft.ontology.prefixes)


def rejudge(reading: Reading, record: Record, packs: Iterable[Pack] = ()) -> Verdict:
    """A stored verdict's action, under its pins, speaker and id, and any packs in place of all."""
    pins, asked = record.body["verdict"]["pins"], Proposal.of(record)
    past = replica_at(reading.replica, pins["commit"])
    with trial(past, past.people.identify(OPERATOR), asked.now) as draft:
        # Nothing judges this draft, so the data need not keep the shapes of these packs.
        then = draft.ontology.packs
        if (wanted := {pack.name: pack for pack in packs}) and wanted != then:
            changed = [pack for name, pack in wanted.items() if then.get(name) != pack]
            stage_packs(draft, *changed, without=then.keys() - wanted.keys())
        purpose = Purpose.HOLD if record.body.get("call") else Purpose.VALIDATE
        with trial(past, asked.speaker, asked.now) as again:
            weighed = weigh_again(again, asked.text, asked.id, purpose, pins.get("held", ()))
        ontology = past.ontology
    return as_verdict(weighed, asked.id, pins | {"shapes": ontology.digest}, ontology.prefixes)


@always_current
def replay(reading: Reading, id: str, current_shapes: bool) -> Replay:
    record = find(reading, id)
    if record.body["verdict"].get("erased"):
        return {"same": False, "erased": "The action was erased, so it cannot be judged again."}
    verdict = rejudge(reading, record, [*reading.ontology.packs.values()] if current_shapes else ())
    most = reading.settings.max_violations  # An earlier release listed them all.
    same = _findings(verdict, most) == _findings(record.body["verdict"], most)
    replayed: Replay = {"same": same}
    if not same and (loss := _lost_since(reading, verdict["pins"])):
        replayed["erased"] = loss
    # The past may hold what a user can no longer see.
    return replayed | {"verdict": verdict} if reading.speaker.is_staff else replayed


def _lost_since(reading: Reading, pins: Pins) -> str | None:
    if erasure := erasure_altering(reading.log, pins["commit"]):
        return f"Data that it may have needed was erased at {erasure.time}."
    held = (reading.log.record(VERDICT, id) for id in pins.get("held", ()))
    if any(not call or call.body["verdict"].get("erased") for call in held):
        return "A call that it was judged beside was erased, or is no longer kept."
    return None


def _findings(verdict: Verdict, most: int) -> set[str]:
    """Which rules failed, and where. A message may be reworded, and an effect's blanks differ."""
    found = (
        repr([v["shape"], v["constraint"], v["focus"], v["path"], _respelt(v["value"] or "")])
        for v in verdict["violations"][:most]
    )
    return {_FRESH_BLANK.sub("_:b", finding) for finding in found}


def _respelt(shown: str) -> str:
    """A constraint's sum may have been recorded as `600.00`, and now come out as `600`."""
    kinds = XSD.decimal, XSD.double, XSD.dateTime, XSD.duration
    return next((str(value) for kind in kinds if (value := values.read(shown, kind))), shown)
