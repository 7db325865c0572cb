"""Import records as one commit, which writes only what differs from the stored copy."""

from dataclasses import dataclass, field

from doxa.access.graphs import Catalog
from doxa.errors import Invalid
from doxa.features.graphs.destinations import destination, entry_for
from doxa.features.records.batches import Batch
from doxa.features.records.blame import Blamed, breaches, disagreements
from doxa.features.records.literals import Spelling
from doxa.features.records.results import Fault, Imported
from doxa.features.records.sheets import SheetReader
from doxa.features.records.syncing import missing_from, refuse_removals
from doxa.features.records.updating import Update
from doxa.rdf.terms import Term, text_of
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.jobs import long_running
from doxa.txn.pipeline import judge, stage
from doxa.txn.shapes import ShapesBroken

_NAMED_IN_DETAIL = 5


@dataclass(frozen=True)
class Import:
    batches: tuple[Batch, ...]
    graph: Term | None = None
    visibility: str | None = None
    sync: bool = False
    dry_run: bool = False
    lenient: bool = False
    spelling: Spelling = field(default_factory=Spelling)


@long_running
def import_records(draft: Draft, request: Import) -> Imported:
    graph, audience = destination(draft, request.graph, request.visibility)
    entry = entry_for(draft, graph, Catalog(()), audience, replace=False)
    sheets = [
        SheetReader(batch, draft.ontology, request.spelling, draft.settings).read(
            request.lenient, draft.report
        )
        for batch in request.batches
    ]
    warnings = [warning for sheet in sheets for warning in sheet.warnings]
    faults = [fault for sheet in sheets for fault in sheet.faults]
    rows = [row for sheet in sheets for row in sheet.good]
    total = len(rows) + sum(len(sheet.bad) for sheet in sheets)
    gone = missing_from(sheets, draft, graph, warnings) if request.sync else {}
    if not draft.speaker.is_staff:
        warnings.append(f"A user's records are their own beliefs, so these go to {graph}.")

    blamed: list[Blamed] = list(disagreements(rows))
    while True:
        faults += (fault for _, fault in blamed)
        if faults and not request.lenient:
            raise _refusal(faults, draft.settings.max_listed_faults)
        skipped = {id(row) for row, _ in blamed}
        rows = [row for row in rows if id(row) not in skipped]
        draft.report("comparing")
        update = Update(draft, graph)
        update.take(rows)
        update.drop(gone)
        draft.report("checking")
        try:
            stage(draft, Edit(Origin.LOAD, add=update.add + entry, remove=update.remove))
            judge(draft)
            break
        except ShapesBroken as refusal:
            # Skipping a record can break another that refers to it, so this may come round again.
            if not (blamed := breaches(rows, refusal.violations, draft.ontology.graph)):
                refuse_removals(gone, refusal.violations, draft.ontology.prefixes)
                raise
            draft.undo(keep_clone=request.lenient)
    warnings += draft.warnings
    draft.report("committing")
    if request.dry_run:
        draft.undo()
    return {
        "added": update.counts["added"],
        "changed": update.counts["changed"],
        "unchanged": update.counts["unchanged"],
        "removed": update.counts["removed"],
        "skipped": total - len(rows),
        "faults": faults[: draft.settings.max_listed_faults],
        "warnings": warnings,
        "graph": text_of(graph),
    }


def _refusal(faults: list[Fault], most: int) -> Invalid:
    lines = [f"{f['source']}, row {f['row']}: {f['message']}" for f in faults[:_NAMED_IN_DETAIL]]
    if more := len(faults) - len(lines):
        lines.append(f"And {more:,} more.")
    detail = "\n".join(["Nothing was imported.", *lines])
    return Invalid("bad-record", detail, fault_count=len(faults), faults=faults[:most])
