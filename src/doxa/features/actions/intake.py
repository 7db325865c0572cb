"""Take from a document only what its action's shape names. An action brings no evidence."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from doxa.features.actions.arguments import misspelt
from doxa.features.actions.documents import PLAIN, Document, as_given, name_in
from doxa.features.actions.json_check import JsonCheck
from doxa.features.actions.recognition import is_bare
from doxa.features.actions.values import as_meant
from doxa.features.records.reader import Reader, Record, Slot, is_only_a_key, key_values
from doxa.packs.action_classes import ActionClass, action_classes
from doxa.packs.forms import STAMPS, Field, Form, Key
from doxa.packs.ontology import Ontology
from doxa.rdf.graph import Graph, holds, objects, subjects
from doxa.rdf.paths import follow
from doxa.rdf.record_names import LAYOUT
from doxa.rdf.terms import (
    Term,
    Triples,
    canonical,
    datatype_of,
    is_blank,
    is_iri,
    is_literal,
    literal,
    text_of,
)
from doxa.rdf.values import identity
from doxa.rdf.vocabulary import ACTION, DOXA, RDF, SCHEMA, SH, local_name, nearest_to
from doxa.shacl.report import Violation
from doxa.shacl.views import SUBCLASSES

_STATUSES = tuple(
    SCHEMA[f"{s}ActionStatus"] for s in ("Potential", "Active", "Completed", "Failed")
)
_STATUS = Field(SCHEMA.actionStatus, choices=_STATUSES, is_reference=True)
"""Any action may say how it went."""
_SURPLUS = 10
"""Values beyond a field's `sh:maxCount` that the gate is still shown."""


@dataclass
class Action:
    kind: ActionClass
    node: Term
    graph: Graph = field(default_factory=Graph)
    own: list[Term] = field(default_factory=list)
    """The action and the nodes nested in it. Any other node is a reference."""
    faults: list[Violation] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    overfull: list[Violation] = field(default_factory=list)
    """Fields with far more values than they take. A rule may join each value with every other, so
    such an action is refused for these alone."""
    failed: bool = False
    """Whether it reports its own failure."""

    @property
    def references(self) -> set[Term]:
        named = {
            o for _, p, o in self.graph if p not in (RDF.type, DOXA.run, *LAYOUT) and is_iri(o)
        }
        return named.difference(self.own)


class Intake(Reader):
    def __init__(
        self, document: Document, ontology: Ontology, visible: Triples, stored: Triples
    ) -> None:
        """`visible` is what the speaker reads, and `stored` what the action is judged against."""
        super().__init__()
        self._document, self._given = document, document.graph
        self._ontology = ontology
        self._visible, self._stored = visible, stored
        self._taken: dict[Term, Term] = {}
        """The action's own nodes, by their names in the document."""
        self._items: list[Term] = []
        """Its nodes that the document does not have: each holds a value of an array."""
        self._keys: dict[Term, Term] = {}
        """Each key that is no field, by its text."""

    def action(self, given: Term, kind: ActionClass) -> Action:
        self._action = action = Action(kind, self._own_name(given))
        action.warnings += self._document.warnings
        self._check_members([*{_STATUS.path: _STATUS, **kind.form.fields}.values()])
        self._take_node(given, [kind.term], kind.form, self._members(given, kind.form))
        action.graph = Graph(self.triples)
        action.own += self._items
        self._note_status()
        for s, p, o in self._given:
            if s not in self._taken and not is_blank(s):
                self._check_claim(s, p, o)
            elif s not in self._taken and not holds(self._given, None, None, s):
                message = "Some of this document is no part of the action. Send the action alone."
                self._fault(DOXA.OwnEvidence, action.node, None, None, message)
        for path, message in misspelt(self._document.arguments or {}, kind.form):
            self._fault(DOXA.BadValue, action.node, path, None, message)
        action.faults = list(dict.fromkeys(action.faults))
        return action

    def _check_members(self, own_fields: list[Field]) -> None:
        action, json = self._action, JsonCheck(self._document, self._ontology)
        for member in self._document.members:
            if member.value is not None:
                nested = action.kind.nested_fields.get(name_in(member.holder or ""), [])
                json.check(
                    member, nested + action.kind.entry_fields if member.holder else own_fields
                )
        action.warnings += json.warnings
        for constraint, path, message in json.faults:
            self._fault(constraint, action.node, path, None, message)

    def _own_name(self, given: Term) -> Term:
        """Without an id, a node has the same label in every verdict."""
        if is_blank(given):
            name = f"_:action{len(self._taken) or ''}"
        else:
            name = ACTION[PLAIN(given)] if given in PLAIN else given
        self._taken[given] = name
        return name

    def _take_node(self, given: Term, types: list[Term], form: Form, record: Record) -> None:
        node = self._taken[given]
        self._action.own.append(node)
        if is_iri(node) and not self._is_new(node):
            message = f"The @id {self._show(given)} is taken. Give a new one, or none."
            self._fault(DOXA.UsedId, node, None, node, message)
        self.triples += [(node, RDF.type, kind) for kind in types]
        self.take(node, form, record)

    def _is_new(self, node: Term) -> bool:
        reserved = node.startswith("<urn:doxa:") and node not in ACTION
        stored = holds(self._stored, node, None, None) or holds(self._stored, None, None, node)
        return not (reserved or stored or node in self._ontology.terms)

    def form_under(self, field: Field) -> Form | None:
        return field.key.form if field.key else field.node

    def as_record(self, given: Any, form: Form) -> Record | None:
        is_new = isinstance(given, str) and given not in self._taken and self._is_nested(given)
        return self._members(given, form) if is_new else None

    def _members(self, given: Term, form: Form) -> Record:
        found = defaultdict[Term, list[Term]](list)
        for key, term in self._document.values.get(given, ()):
            if key != RDF.type:
                found[self._path(key, form)].append(term)
        return {key: terms if len(terms) > 1 else terms[0] for key, terms in found.items()}

    def _path(self, key: Term, form: Form) -> Term:
        """A bare key that is no field may be an id, so it becomes a literal."""
        if key in form.fields or not is_bare(key, self._ontology):
            return key
        if known := form.spellings.get(name := name_in(text_of(key))):
            return known.path
        self._keys[literal(name)] = key
        return literal(name)

    def as_map(self, field: Field, given: Any) -> Record | None:
        is_typed = isinstance(given, str) and holds(self._given, given, RDF.type, None)
        return None if is_typed or field.key else super().as_map(field, given)

    def take_field(self, node: Term, field: Field, given: Any) -> None:
        """Triples do not tell one value from an array of one, so the field decides."""
        if field.max_count != 1 and isinstance(given, str) and self.as_map(field, given) is None:
            given = [given]
        start = len(self.triples)
        super().take_field(node, field, given)
        values = {identity(o) for s, p, o in self.triples[start:] if (s, p) == (node, field.path)}
        if field.max_count is not None and len(values) > field.max_count + _SURPLUS:
            self._refuse_surplus(node, field, len(values))

    def name_item(self, slot: Slot) -> Term:
        self._items.append(f"_:action-item{len(self._items)}")
        return self._items[-1]

    def refuse(self, slot: Slot, reason: str) -> None:
        message = f"{slot.field.name} {reason}."
        self._fault(DOXA.BadValue, slot.holder, slot.field.path, None, message)

    def refuse_key(self, holder: Term, form: Form, key: str, given: Any) -> None:
        key, terms = self._keys.get(key, key), given if isinstance(given, list) else [given]
        is_bare_status = is_bare(key, self._ontology) and local_name(key) == _STATUS.name
        if holder == self._action.node and (key == _STATUS.path or is_bare_status):
            for term in terms:
                super().take_field(holder, _STATUS, term)
        else:
            for term in terms:
                self._refuse_key(holder, key, term, form)

    def _refuse_key(self, node: Term, key: Term, term: Term, form: Form) -> None:
        is_a_call = self._document.arguments is not None
        named = {path: f.name if is_a_call else self._show(path) for path, f in form.fields.items()}
        if key in STAMPS:
            advice = "Doxa stamps each action itself. Leave it out."
        elif close := nearest_to(key, named):
            advice = f"Did you mean {named[close]}?"
        else:
            advice = f"It takes {', '.join(named.values()) or 'no fields'}."
        holder = self._action.kind.name if node == self._action.node else "The nested node"
        message = f"{holder} has no field {self._show(key)}. {advice}"
        self._fault(DOXA.UnknownField, node, key, None if is_blank(term) else term, message)

    def refuse_repeat(self, slot: Slot, term: Term) -> None:
        node, holder = slot.holder, slot.field
        value = None if is_blank(term) else term
        message = (
            f"{holder.name} has {self._show(value) if value else 'one node'} more than once, "
            "and would count it once. Give each value once, or send an action for each."
        )
        self._fault(DOXA.RepeatedValue, node, holder.path, value, message)

    def _refuse_surplus(self, node: Term, holder: Field, count: int) -> None:
        graph = self._ontology.graph
        limits = (s for s in holder.required if holds(graph, s, SH.maxCount, None))
        named = (n for s in limits for n in (s, *subjects(graph, SH.property, s)) if is_iri(n))
        shape = next(named, self._action.kind.term)
        message = f"{holder.name} has {count:,} values, and takes at most {holder.max_count}."
        self._action.overfull.append(
            Violation(shape, SH.MaxCountConstraintComponent, node, holder.path, message=message)
        )

    def nest(self, slot: Slot, form: Form, given: Any, record: Record) -> Term | None:
        if key := slot.field.key:
            if is_only_a_key(record, form, key):
                return self.identify(slot.holder, key, key_values(record, form, key))
            self._refuse_evidence(slot, key)
            return None
        if self.as_record(given, form) is None:
            self.take(node := self.name_item(slot), form, record)
        else:
            node = self._own_name(given)
            self._take_node(given, self._nested_types(given, slot.field), form, record)
        return node

    def _refuse_evidence(self, slot: Slot, key: Key) -> None:
        names = " and ".join(part.name for part in key.fields)
        message = f"{slot.field.name} names a stored record. Give its {names}, and nothing else."
        self._fault(DOXA.OwnEvidence, slot.holder, slot.field.path, None, message)

    def term_for(self, slot: Slot, given: Any) -> Term | None:
        node, holder = slot.holder, slot.field
        if isinstance(given, list):
            self.refuse(slot, "takes one value under each key")
            return None
        if given in self._taken:
            return self._taken[given]
        term = as_meant(given, holder, self._document, self._ontology)
        if holder.key and is_literal(given):
            return self._record(slot, holder.key, given, term)
        if is_blank(term) or term in PLAIN:
            given_as = "describes one of its own" if is_blank(term) else f"has {PLAIN(term)!r}"
            message = f"{holder.name} takes a value or a node's full @id, and this {given_as}."
            self._fault(DOXA.OwnEvidence, node, holder.path, None, message)
            return None
        return term

    def _record(self, slot: Slot, key: Key, given: Term, as_iri: Term) -> Term | None:
        """What a plain id names. Text that is an IRI is one, unless a record has it as its id."""
        if len(key.fields) > 1:
            if is_iri(as_iri):
                return as_iri
            self._refuse_evidence(slot, key)
            return None
        record = self.identify(slot.holder, key, [given])
        is_known = record and holds(self._visible, record, None, None)
        return as_iri if is_iri(as_iri) and not is_known else record

    def _is_nested(self, given: Term) -> bool:
        if is_blank(given) or is_literal(given):
            return is_blank(given)
        described = any(p != RDF.type for _, p, _ in self._given.match(given, None, None))
        return described and not holds(self._visible, given, None, None)

    def _nested_types(self, given: Term, holder: Field) -> list[Term]:
        """Only what the shape asks for, and never a class that has to be earned."""
        assert holder.node
        ontology, asked = self._ontology, {*holder.classes, *holder.node.classes}
        allowed = {
            kind
            for kind in follow(ontology.graph, asked, SUBCLASSES)
            if kind not in action_classes(ontology)
            and ontology.kinds.get(kind) not in (DOXA.Derived, DOXA.Controllable)
        }
        if not (stated := objects(self._given, given, RDF.type)):
            return sorted(asked & allowed)
        by_name = {local_name(kind): kind for kind in sorted(allowed)}
        meant = [by_name.get(local_name(k), k) if is_bare(k, ontology) else k for k in stated]
        self._action.warnings += [
            f"The type {self._show(kind)} under {holder.name} is not in the shape. Ignored."
            for kind in meant
            if kind not in allowed
        ]
        return [kind for kind in meant if kind in allowed]

    def _check_claim(self, s: Term, p: Term, o: Term) -> None:
        """What a document says of a node that it refers to must be what the store says."""
        if p == RDF.type:
            return
        stored = {
            (path, value)
            for _, path, value in self._visible.match(s, None, None)
            if path == p or (is_bare(p, self._ontology) and local_name(path) == local_name(p))
        }
        for path, value in stored:
            like = Field(path, choices=(value,), is_reference=is_iri(value))
            if is_literal(value):
                like = Field(path, datatype=datatype_of(value))
            if canonical(as_meant(o, like, self._document, self._ontology)) == canonical(value):
                return
        actual = ", ".join(sorted(self._show(value) for _, value in stored)) or "nothing"
        said = "a nested node" if is_blank(o) else self._show(o)
        message = (
            f"An action cannot state facts about {self._show(s)}: it gives {said} for "
            f"{self._show(p)}, where the store has {actual}. Send only the @id."
        )
        self._fault(DOXA.OwnEvidence, s, p, None if is_blank(o) else o, message)

    def _note_status(self) -> None:
        action = self._action
        for status in objects(action.graph, action.node, _STATUS.path):
            meant = as_meant(status, _STATUS, self._document, self._ontology)
            action.failed |= meant == SCHEMA.FailedActionStatus
            if _STATUS.path not in action.kind.form.fields and meant not in _STATUSES:
                message = f"actionStatus is one of {', '.join(map(local_name, _STATUSES))}."
                self._fault(DOXA.UnknownStatus, action.node, _STATUS.path, status, message)

    def _fault(
        self, constraint: Term, focus: Term, path: Term | None, value: Term | None, message: str
    ) -> None:
        shape = self._action.kind.term
        self._action.faults.append(Violation(shape, constraint, focus, path, value, message))

    def _show(self, term: Term) -> str:
        return text_of(term) if is_literal(term) else as_given(term, self._ontology)
