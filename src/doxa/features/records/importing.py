"""Import records as one commit, which writes only what differs from the stored copy.

Rows are read into a `Stash`, and come out of it a record at a time. So all that they say of one
record is staged in one batch, wherever in the sources it stands.
"""

import math
from dataclasses import dataclass, field
from functools import partial

from doxa.access.graphs import Catalog, believers_of
from doxa.errors import Invalid
from doxa.features.graphs.destinations import destination, entry_for
from doxa.features.records.batches import Batch
from doxa.features.records.blame import breaches, disagreements
from doxa.features.records.literals import Spelling
from doxa.features.records.results import Imported
from doxa.features.records.sheets import Sheet, SheetReader
from doxa.features.records.stash import Stash, stash_in
from doxa.features.records.syncing import note_missing, refuse_removals
from doxa.features.records.updating import State, Update
from doxa.rdf.terms import Quad, Term, text_of
from doxa.rdf.vocabulary import DOXA
from doxa.txn.batches import stage_batch
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import judge
from doxa.txn.session import Session
from doxa.txn.shapes import ShapesBroken

_NAMED_IN_DETAIL = 5
_REPORT_EVERY = 5000
_RDF_BYTES_PER_BYTE = 10
"""A cell takes about this many times its size as a triple."""


@dataclass(frozen=True)
class Import:
    batches: tuple[Batch, ...]
    graph: Term | None = None
    visibility: str | None = None
    sync: bool = False
    dry_run: bool = False
    lenient: bool = False
    spelling: Spelling = field(default_factory=Spelling)


def run_import(session: Session, request: Import) -> Imported:
    """A large one runs beside the writer."""
    size = _RDF_BYTES_PER_BYTE * sum(batch.size for batch in request.batches)
    return session.bulk(size)(import_records, request)


@long_running
def import_records(draft: Draft, request: Import) -> Imported:
    graph, audience = destination(draft, request.graph, request.visibility)
    entry = entry_for(draft, graph, Catalog(()), audience, replace=False)
    draft.replica.index.note((graph, DOXA.audience, None))
    with stash_in(draft.replica.context.home) as stash:
        sheets = _read(draft, request, stash)
        warnings = [warning for sheet in sheets for warning in sheet.warnings]
        if request.sync:
            warnings += note_missing(sheets, draft, graph, stash)
        if not draft.speaker.is_staff:
            warnings.append(f"A user's records are their own beliefs, so these go to {graph}.")
        stash.blame(disagreements(stash))
        removed = _pass_gate(draft, request, graph, entry, stash)
        warnings += draft.warnings
        if request.dry_run:
            draft.undo()
        else:
            draft.report("committing")
        return {
            "added": stash.rows_in(State.ADDED),
            "changed": stash.rows_in(State.CHANGED),
            "unchanged": stash.rows_in(State.UNCHANGED),
            "removed": removed,
            "skipped": stash.skipped_count,
            "faults": stash.faults(draft.settings.max_listed_faults),
            "warnings": warnings,
            "graph": text_of(graph),
        }


def _read(draft: Draft, request: Import, stash: Stash) -> list[Sheet]:
    sheets = []
    for number, batch in enumerate(request.batches):
        count_alike = partial(stash.count_alike, number)
        reader = SheetReader(batch, draft.ontology, request.spelling, draft.settings, count_alike)
        for row in reader.read(request.lenient):
            stash.add(row)
            if stash.row_count % _REPORT_EVERY == 0:
                draft.report(_REPORT_EVERY)
        sheets.append(reader.sheet)
    draft.report(stash.row_count % _REPORT_EVERY)
    stash.blame(())
    return sheets


def _pass_gate(draft: Draft, request: Import, graph: Term, entry: list[Quad], stash: Stash) -> int:
    """Gives the count of records removed. Skipping a record can break another that refers to it, so
    a lenient import may come round several times."""
    while request.lenient or not stash.fault_count:
        removed = _stage_records(draft, graph, entry, stash)
        draft.report("checking")
        try:
            judge(draft)
            return removed
        except ShapesBroken as refusal:
            if (blamed := breaches(stash, refusal.violations, draft.ontology.graph)) is None:
                refuse_removals(stash, refusal.violations, draft.ontology.prefixes)
                raise
            stash.blame(blamed)
            draft.undo(keep_clone=request.lenient)
    raise _refusal(stash, draft.settings.max_listed_faults)


def _stage_records(draft: Draft, graph: Term, entry: list[Quad], stash: Stash) -> int:
    """A batch ends by the quads compared, since the loader notes even those that do not differ.
    Beliefs are staged as one, as in a load."""
    most = math.inf if believers_of([graph]) else draft.settings.batch_quads
    update, total = Update(draft, graph), stash.record_count
    update.add += entry
    draft.report("comparing")
    for count, node in enumerate(stash.records(), 1):
        if update.compared >= most:
            draft.divide()
            _stage(draft, update)
            draft.spill()
        for said in stash.said_of(node):
            stash.note_state(said, update.take_entry(said.entry))
        update.finish(node, left=stash.gone(node))
        if count % _REPORT_EVERY == 0:
            draft.report(f"comparing {count}/{total}")
    _stage(draft, update)
    return update.removed


def _stage(draft: Draft, update: Update) -> None:
    """Only additions can be halved: removal is by value, and could take a new spelling away."""
    add, remove = update.hand_over()
    draft.report("reasoning")
    divisible = not (remove or believers_of({quad[3] for quad in add}))
    for _ in stage_batch(draft, Edit(Origin.LOAD, add, remove, divisible)):
        pass


def _refusal(stash: Stash, most: int) -> Invalid:
    count, first = stash.fault_count, stash.faults(_NAMED_IN_DETAIL)
    lines = [f"{fault['source']}, row {fault['row']}: {fault['message']}" for fault in first]
    if more := count - len(lines):
        lines.append(f"And {more:,} more.")
    detail = "\n".join(["Nothing was imported.", *lines])
    return Invalid("bad-record", detail, fault_count=count, faults=stash.faults(most))
