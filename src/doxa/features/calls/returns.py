"""What a tool gives back, as freshly sensed records.

A result is a picture of one moment, and calls are not settled in the order that their tools ran.
So it never replaces a value that an effect is keeping count of: that of its own call, of one that
is still held, or of one that was done meanwhile.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

from doxa.errors import Invalid
from doxa.features.actions.effects import Effect, Returned
from doxa.features.actions.holds.ledger import Ledger
from doxa.features.calls.records import Call, of_status
from doxa.features.records.batches import Batch, rows_of
from doxa.features.records.literals import Spelling
from doxa.features.records.reader import value_in
from doxa.features.records.rows import Entry
from doxa.features.records.sheets import Read, SheetReader
from doxa.features.records.updating import Update
from doxa.packs.forms import Key, RecordClass
from doxa.rdf.json_text import parse_json
from doxa.rdf.record_names import is_record, key_in
from doxa.rdf.terms import Term, canonical, text_of
from doxa.rdf.vocabulary import RDF, local_name
from doxa.shacl.report import show
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.pipeline import stage

Slot: TypeAlias = tuple[Term, Term]
"""A subject and a predicate."""

_NAMED_IN_DETAIL = 5


class ToolResult:
    def __init__(self, draft: Draft, effect: Effect, given: Any) -> None:
        """Refuses one that does not fit the class which the tool `doxa:returns`."""
        self._draft, self._effect, self._given = draft, effect, given
        returns = effect.kind.returns
        self._rows = self._read(returns) if returns and given is not None else []

    def for_effect(self) -> list[Returned]:
        if self._effect.kind.returns or self._given is None:
            return [Returned(row.entries[0].node, row.entries[0].triples) for row in self._rows]
        datatype = RDF.JSON if isinstance(self._given, dict | list) else None
        return [Returned(Spelling().literal(self._given, datatype))]

    def store(self, call: Call, written: set[Slot]) -> list[str]:
        """After the effect, which changed the slots `written`. Returns warnings."""
        if not self._rows:
            return []
        draft = self._draft
        kept = set(self._contested(call, written))
        by_graph = defaultdict[Term, list[Entry]](list)
        for entry in (entry for row in self._rows for entry in row.entries):
            paths = {path for path in entry.paths if (entry.node, path) not in kept}
            by_graph[self._graph_of(entry.node)].append(entry.only(paths))
        for graph, entries in by_graph.items():
            update = Update(draft.unrestricted, graph)
            for entry in entries:
                update.take_entry(entry)
            add, remove = (
                [q for q in qs if q[:2] not in kept] for qs in (update.add, update.remove)
            )
            stage(draft, Edit(Origin.EFFECT, add, remove))
        return [
            f"The tool gave another {local_name(p)} for {show(s, draft.ontology.prefixes)} than "
            "the effects of calls do, and theirs stands."
            for s, p in sorted(kept)
        ]

    def _read(self, returns: Term) -> list[Read]:
        draft, given = self._draft, self._given
        document = parse_json(given, draft.settings) if isinstance(given, str) else given
        if isinstance(document, list):
            document = list(_flattened(document))
        elif isinstance(document, dict) and (key := RecordClass.named(returns, draft.ontology).key):
            document = self._with_key(document, key)
        batch = Batch(returns, "The result", rows_of(document))
        reader = SheetReader(batch, draft.ontology, Spelling(), draft.settings)
        sheet = reader.read(lenient=False, progress=lambda _: None)
        if sheet.faults:
            messages = (fault["message"] for fault in sheet.faults[:_NAMED_IN_DETAIL])
            raise Invalid("bad-record", " ".join(messages))
        return sheet.good

    def _with_key(self, record: dict[str, Any], key: Key) -> Any:
        """A tool that is asked for a record by its id may leave that id out of its answer."""
        if key.form.spellings.keys().isdisjoint(record):
            return record  # Records by their ids.
        missing = [part for part in key.fields if value_in(record, key.form, part.path) is None]
        fields, arguments = self._effect.kind.fields, self._effect.arguments
        named = [node for field in fields if field.key == key for node in arguments[field.path]]
        if len(named) == 1 and is_record(named[0]):
            asked = dict(zip(key.paths, key_in(named[0]), strict=True))
        else:
            asked = {p: text_of(terms[0]) for p, terms in arguments.items() if len(terms) == 1}
        return [record | {part.name: asked[part.path] for part in missing if part.path in asked}]

    def _contested(self, call: Call, written: set[Slot]) -> Iterator[Slot]:
        """Where the result differs from the store, and an effect has the last word."""
        draft, holds = self._draft, Ledger.of(self._draft.log)
        held_at = next(event["time"] for event in call.history if event["status"] == "held")
        meanwhile = draft.log.records(of_status("done"), since=held_at)
        counted = written | {(s, p) for done in meanwhile for s, p in done.body["wrote"]}
        for entry in (entry for row in self._rows for entry in row.entries):
            given = defaultdict[Slot, set[Term]](set, {(entry.node, p): set() for p in entry.paths})
            for s, p, o in entry.triples:
                given[s, p].add(canonical(o))
            for (s, p), values in given.items():
                if p != RDF.type and (
                    (s, p) in counted or holds.writing([(s, p, None)]) - {call.verdict}
                ):
                    stored = {canonical(q[2]) for q in draft.unrestricted.asserted(s, p, None)}
                    if values != stored:
                        yield s, p

    def _graph_of(self, node: Term) -> Term:
        """Where the record is already, or else where the effect would put a new fact."""
        graphs = filter(self._effect.may_write, self._draft.graphs_describing(node, RDF.type))
        return min(graphs, default=None) or self._effect.home({node})


def _flattened(items: list[Any]) -> Iterator[Any]:
    for item in items:
        yield from _flattened(item) if isinstance(item, list) else [item]
