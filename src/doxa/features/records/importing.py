"""Import records as one commit, which writes only what differs from the stored copy."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from doxa.access.graphs import Catalog, is_speaker_graph
from doxa.errors import Invalid
from doxa.features.graphs.destinations import destination, entry_for
from doxa.features.records.batches import Batch
from doxa.features.records.blame import Blamed, breaches, disagreements
from doxa.features.records.literals import Spelling
from doxa.features.records.parts import held
from doxa.features.records.results import Fault, Imported
from doxa.features.records.rows import Entry
from doxa.features.records.sheets import Read, SheetReader
from doxa.features.records.syncing import missing_from, refuse_removals
from doxa.packs.ontology import term_of
from doxa.rdf.terms import Quad, Term, text_of
from doxa.rdf.vocabulary import DOXA, RDF
from doxa.store.views.freshness import max_ages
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
        update = _Update(draft, graph)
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


class _Update:
    """The quads that bring a graph's copy of some records up to date."""

    def __init__(self, draft: Draft, graph: Term) -> None:
        self._draft, self._graph = draft, graph
        self._audience = draft.catalog.audience_of(graph)
        sensed = (term for term, kind in draft.ontology.kinds.items() if kind == DOXA.Exogenous)
        self._sensed = {*max_ages(draft.ontology), *sensed}
        """Stating one of these again makes it fresh."""
        self._is_first = not any(draft.asserted(None, RDF.type, None, graph))
        self._spoken: dict[Term, Collection[Term]] = {}
        """The fields of each record that some row has spoken for."""
        self.add: list[Quad] = []
        self.remove: list[Quad] = []
        self.counts = Counter[str]()

    def take(self, rows: Iterable[Read]) -> None:
        for row in rows:
            own, *nested = map(self._take, row.entries)
            is_changed = own == "unchanged" and any(state != own for state in nested)
            self.counts["changed" if is_changed else own] += 1

    def drop(self, gone: Iterable[Quad]) -> None:
        """A record that another source still gives only leaves the class."""
        for quad in gone:
            if quad[0] not in self._spoken:
                self.remove += held(self._about, quad[0])
                self.counts["removed"] += 1
            else:
                self.remove.append(quad)

    def _take(self, entry: Entry) -> str:
        if (spoken := self._spoken.get(entry.node)) is None:
            self._spoken[entry.node] = entry.paths
        else:
            entry = entry.only({*entry.paths}.difference(spoken))
            self._spoken[entry.node] = {*spoken, *entry.paths}
        new = [(s, p, o, self._graph) for s, p, o in entry.triples]
        old = set() if self._is_first else set(held(self._about, entry.node, entry.paths))
        if not old:
            self.add += new
            return "added"
        added = [quad for quad in new if quad not in old]
        removed = [q for q in old.difference(new) if q[:2] != (entry.node, RDF.type)]
        self.add += added
        self.add += (quad for quad in new if term_of(quad) in self._sensed and quad in old)
        self.remove += removed
        return "changed" if added or removed else "unchanged"

    def _about(self, node: Term) -> Iterator[Quad]:
        """An effect writes a field that had no value to its speaker's graph, so look there too."""
        for quad in self._draft.asserted(node, None, None):
            if quad[3] == self._graph or (
                is_speaker_graph(quad[3])
                and self._draft.catalog.audience_of(quad[3]) == self._audience
            ):
                yield quad


def _refusal(faults: list[Fault], most: int) -> Invalid:
    lines = [f"{f['source']}, row {f['row']}: {f['message']}" for f in faults[:_NAMED_IN_DETAIL]]
    if more := len(faults) - len(lines):
        lines.append(f"And {more:,} more.")
    detail = "\n".join(["Nothing was imported.", *lines])
    return Invalid("bad-record", detail, fault_count=len(faults), faults=faults[:most])
