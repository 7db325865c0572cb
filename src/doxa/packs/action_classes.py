"""What an ontology says of each action class: who may commit it, and which fields it has."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from doxa.packs.forms import Field, Form, description_of
from doxa.packs.ontology import Ontology
from doxa.rdf.graph import holds, objects, reachable, value
from doxa.rdf.terms import Term, is_iri, text_of
from doxa.rdf.values import value_of
from doxa.rdf.vocabulary import ACTION_TYPES, DOXA, RDF, local_name


@dataclass(frozen=True)
class ActionClass:
    term: Term
    pack: str
    proposer: Term
    """The least tier that may commit it: `doxa:User`, `doxa:Agent` or `doxa:Admin`."""
    scope: Term
    """`doxa:Shared` or `doxa:Beliefs`."""
    needs_approval: bool
    effect: str | None
    """The text of `effects/<name>.ru`. Without it, the effect is to store the action."""
    recognised_by: tuple[str, ...]
    """ASK queries, any of which tells that an action of another type is one of these."""
    description: str
    form: Form
    tools: tuple[str, ...]
    """The names of the tools outside Doxa that carry it out."""
    is_lookup: bool
    """Whether its tool changes nothing."""
    returns: Term | None
    """The class of the records that its tool gives back."""
    refuses_stale: bool

    @property
    def name(self) -> str:
        return local_name(self.term)

    @property
    def fields(self) -> list[Field]:
        return list(self.form.fields.values())

    @cached_property
    def all_fields(self) -> list[Field]:
        """Its own, and those of what may be nested in it."""
        return [field for form in self._forms for field in form.fields.values()]

    @cached_property
    def nested_fields(self) -> dict[str, list[Field]]:
        """By the name of each field, however deep, the fields of a node under it."""
        found = dict[str, list[Field]]()
        for name, node in dict.fromkeys(
            (name, f.node) for f in self.all_fields if f.node for name in f.names
        ):
            found.setdefault(name, []).extend(node.fields.values())
        return found

    @cached_property
    def entry_fields(self) -> list[Field]:
        """Those of the records that may stand under an id, and so under any name."""
        maps = (field for field in self.all_fields if field.keyed_by and not field.key)
        return [found for field in maps for found in self.nested_fields.get(field.name, ())]

    @cached_property
    def _forms(self) -> list[Form]:
        return reachable([self.form], lambda form: (f.node for f in form.fields.values() if f.node))


@lru_cache(maxsize=8)
def action_classes(ontology: Ontology) -> Mapping[Term, ActionClass]:
    graph, found = ontology.graph, {}
    for pack in ontology.packs.values():
        effects = pack.folder("effects", ".ru")
        typed = (s for s, _, kind in pack.graph.match(None, RDF.type, None) if kind in ACTION_TYPES)
        for term in filter(is_iri, typed):
            scope = value(graph, term, DOXA.scope) or DOXA.Shared
            usual_proposer = DOXA.User if scope == DOXA.Beliefs else DOXA.Agent
            approval = objects(graph, term, DOXA.needsApproval)
            found[term] = ActionClass(
                term=term,
                pack=pack.name,
                proposer=value(graph, term, DOXA.proposer) or usual_proposer,
                scope=scope,
                needs_approval=any(value_of(flag) is not False for flag in approval),
                effect=effects.get(local_name(term)),
                recognised_by=tuple(map(text_of, objects(graph, term, DOXA.recognisedBy))),
                description=description_of(graph, [term]),
                form=Form.of_class(graph, term),
                tools=tuple(map(text_of, objects(graph, term, DOXA.tool))),
                is_lookup=holds(graph, term, RDF.type, DOXA.Lookup),
                returns=value(graph, term, DOXA.returns),
                refuses_stale=holds(graph, term, DOXA.whenStale, DOXA.Refuse),
            )
    return found
