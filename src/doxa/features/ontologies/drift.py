"""Try a pack against a store, without installing it: its stored data, and its past actions."""

from collections.abc import Iterable
from itertools import islice

from doxa.access.speakers import Tier
from doxa.errors import BadInput, DoxaError, Invalid, Unavailable
from doxa.features.actions.audit import Selection, selected
from doxa.features.actions.trials import rejudge
from doxa.features.ontologies.findings import Findings
from doxa.features.ontologies.installing import install
from doxa.features.ontologies.vetting import vet
from doxa.packs.pack import Pack
from doxa.store.log.commits import Record
from doxa.store.views.reading import Reading
from doxa.txn.jobs import always_current, long_running
from doxa.txn.rehearsal import trial


@long_running
@always_current
def try_on_store(reading: Reading, pack: Pack) -> Findings:
    reading.speaker.require(Tier.ADMIN, "check an ontology against the store")
    try:
        warnings = vet(pack, reading.ontology, reading.settings)
    except (BadInput, Invalid) as refusal:
        return Findings(problems=refusal.extra.get("problems") or [refusal.detail])
    return Findings(warnings=warnings) + _stored_data(reading, pack) + _past_actions(reading, pack)


def _stored_data(reading: Reading, pack: Pack) -> Findings:
    with trial(reading.replica, reading.speaker, reading.now) as draft:
        try:
            install(draft, pack)
        except Unavailable:
            raise
        except DoxaError as refusal:
            return Findings(problems=[f"The stored data does not fit the pack. {refusal.detail}"])
        return Findings(confirmed=["The stored data fits the pack."], warnings=draft.warnings)


def _past_actions(reading: Reading, pack: Pack) -> Findings:
    """An action of an unknown type is left out, since no shape ever judged it."""
    found, settings, unchanged = Findings(), reading.settings, 0
    typed = (record for record in selected(reading, Selection()) if record.body["type"])
    records = (record for record in typed if not record.body["verdict"].get("erased"))
    installed = reading.ontology.packs.values()
    proposed = reading.ontology.including(pack).packs.values()
    for record in islice(records, settings.max_checked_actions):
        if not (change := _change_in(reading, record, proposed)):
            unchanged += 1
        elif _change_in(reading, record, installed):
            found.warnings.append(f"{change} The installed packs say the same.")
        else:
            found.problems.append(change)
    found.confirmed.append(f"Past actions that keep their verdict: {unchanged}.")
    if next(records, None):
        limit = settings.cite("max_checked_actions")
        found.warnings.append(f"Only the latest past actions were tried ({limit}).")
    return found


def _change_in(reading: Reading, record: Record, packs: Iterable[Pack]) -> str | None:
    try:
        verdict = rejudge(reading, record, packs)
        conforms, summary = verdict["conforms"], verdict["summary"]
    except Unavailable:
        raise
    except DoxaError as refusal:
        conforms, summary = False, refusal.detail
    if conforms == record.body["verdict"]["conforms"]:
        return None
    outcome = "conform." if conforms else f"be refused: {summary}"
    return f"The past action {record.key} ({record.body['type']}) would now {outcome}"
