"""What a tool gives back, as freshly sensed records.

A result is a picture of one moment, and calls are not settled in the order that their tools ran.
So it does not replace a value that another call is changing, or has changed meanwhile.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from doxa.errors import Invalid
from doxa.features.actions.effects import Effect, Returned
from doxa.features.actions.holds.ledger import Ledger
from doxa.features.calls.records import Call, of_status
from doxa.features.records.batches import Batch, rows_of
from doxa.features.records.literals import Spelling
from doxa.features.records.reader import value_in
from doxa.features.records.rows import Entry
from doxa.features.records.sheets import SheetReader
from doxa.features.records.updating import Update
from doxa.packs.forms import Key, RecordClass
from doxa.rdf.json_text import parse_json
from doxa.rdf.record_names import key_in
from doxa.rdf.terms import Term, canonical
from doxa.rdf.vocabulary import DOXA, RDF, local_name
from doxa.shacl.report import show
from doxa.store.log.commits import Change
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.pipeline import stage

Slot: TypeAlias = tuple[Term, Term]
"""A subject and a predicate."""

_NAMED_IN_DETAIL = 5


class ToolResult:
    def __init__(self, draft: Draft, effect: Effect, call: Call, given: Any) -> None:
        """Refuses one that does not fit the class which the tool `doxa:returns`."""
        self._draft, self._effect, self._call, self._given = draft, effect, call, given
        returns = effect.kind.returns
        self._rows = self._read(returns) if returns and given not in (None, "") else []

    def for_effect(self) -> list[Returned]:
        if self._effect.kind.returns or self._given is None:
            return [Returned(own.node, own.triples) for own, *_ in self._rows]
        datatype = RDF.JSON if isinstance(self._given, dict | list) else None
        return [Returned(Spelling().literal(self._given, datatype))]

    def store(self, written: set[Slot]) -> list[str]:
        """After the effect, which changed the slots `written`. Returns warnings."""
        if not self._rows:
            return []
        draft, entries = self._draft, [entry for row in self._rows for entry in row]
        kept = set(self._contested(entries, written))
        by_graph = defaultdict[Term, list[Entry]](list)
        for entry in entries:
            paths = {path for path in entry.paths if (entry.node, path) not in kept}
            by_graph[self._graph_of(entry.node)].append(entry.only(paths))
        for graph, own in by_graph.items():
            update = Update(draft, graph)
            for entry in own:
                update.take_entry(entry)
            add, remove = (
                [q for q in qs if q[:2] not in kept] for qs in (update.add, update.remove)
            )
            stage(draft, Edit(Origin.EFFECT, add, remove))
        return [
            f"The tool gave another {local_name(p)} for {show(s, draft.ontology.prefixes)} than "
            "Doxa has from calls, and that stands."
            for s, p in sorted(kept)
        ]

    def _read(self, returns: Term) -> list[list[Entry]]:
        """Of each record, its own entry and then those of the records in it."""
        draft, given = self._draft, self._given
        kind = RecordClass.named(returns, draft.ontology)
        document = parse_json(given, draft.settings) if isinstance(given, str) else given
        if isinstance(document, list | None):
            document = list(_flattened(document or []))
        elif isinstance(document, dict) and not kind.form.spellings.keys().isdisjoint(document):
            document = [self._with_key(document, kind.key) if kind.key else document]
        rows = rows_of(document)
        reader = SheetReader(
            Batch(returns, "The result", rows), draft.ontology, Spelling(), draft.settings
        )
        read = list(reader.read(lenient=False))
        if faults := [fault for row in read for fault in row.faults]:
            messages = (fault["message"] for fault in faults[:_NAMED_IN_DETAIL])
            raise Invalid("bad-record", " ".join(messages))
        found = [row.entries for row in read]
        for entries, (_, record) in zip(found, rows, strict=True):
            # A tool that acts on a record may give only what it changed.
            if entries[0].node == self._effect.returned_record and not self._effect.kind.is_lookup:
                paths = {kind.form.spellings[name].path for name in record}
                entries[0] = entries[0]._replace(paths=paths)
        return found

    def _with_key(self, record: Mapping[str, Any], key: Key) -> dict[str, Any]:
        """A tool that is asked for a record by its id may leave that id out of its answer."""
        if named := self._effect.returned_record:
            asked = dict(zip(key.paths, key_in(named), strict=True))
        else:
            asked = parse_json(
                self._call.stored_verdict(self._draft).body["action"], self._draft.settings
            )
        missing = (part for part in key.fields if value_in(record, key.form, part.path) is None)
        found = {part.name: value_in(asked, key.form, part.path) for part in missing}
        return {**record, **{name: value for name, value in found.items() if value is not None}}

    def _contested(self, entries: list[Entry], written: set[Slot]) -> Iterator[Slot]:
        """Where the result differs from the store, and does not have the last word."""
        draft, call, kind = self._draft, self._call, self._effect.kind
        holds = Ledger.of(draft.log)
        held_at = next(event["time"] for event in call.history if event["status"] == "held")
        # Of two tools that acted, either may be the later. A lookup is never taken to be.
        part = "changed" if kind.is_lookup else "counted"
        meanwhile = draft.log.records(of_status("done"), since=held_at)
        taken = {(s, p) for done in meanwhile for s, p in done.body.get(part, ())}
        builds_on_result = "$result" in (kind.effect or "")
        taken |= {
            slot
            for slot in written
            if builds_on_result or draft.ontology.kinds.get(slot[1]) == DOXA.Controllable
        }
        for entry in entries:
            given = defaultdict[Slot, set[Term]](set, {(entry.node, p): set() for p in entry.paths})
            for s, p, o in entry.triples:
                given[s, p].add(canonical(o))
            for (s, p), values in given.items():
                is_taken = (s, p) in taken or holds.counting(s, p) - {call.verdict}
                if (
                    is_taken
                    and p != RDF.type
                    and values != {canonical(q[2]) for q in draft.asserted(s, p, None)}
                ):
                    yield s, p

    def _graph_of(self, node: Term) -> Term:
        """Where the record is already, or else where the effect would put a new fact."""
        draft, effect = self._draft, self._effect
        graphs = list(filter(effect.may_write, draft.graphs_describing(node, RDF.type)))
        if graphs and not any(map(draft.may_read, graphs)):
            name = show(node, draft.ontology.prefixes)
            raise Invalid("bad-record", f"The result describes {name}, which its caller may not.")
        return min(filter(draft.may_read, graphs), default=None) or effect.home({node})


def slots_in(change: Change, effect: Effect) -> set[Slot]:
    return {(s, p) for s, p, _, _ in (*change.added, *change.removed) if s not in effect.own}


def _flattened(items: list[Any]) -> Iterator[Any]:
    for item in items:
        yield from _flattened(item) if isinstance(item, list) else [item]
