"""The rules that managed entities keep, by whichever route an edit comes."""

from collections.abc import Collection
from dataclasses import replace

from doxa.access.graphs import CATALOG, beliefs_graph, is_loaded_graph, is_speaker_graph
from doxa.access.speakers import Tier
from doxa.errors import Conflict, Forbidden, Invalid
from doxa.features.entities.finality import FinalState, final_states
from doxa.features.entities.homes import RELATION, Home
from doxa.features.entities.revision import Revision
from doxa.features.entities.setup import in_setup, notice_end_of_setup
from doxa.rdf.terms import Quad, Term, literal
from doxa.rdf.vocabulary import DOXA, ENTITY, MEM, local_name, shorten
from doxa.store.log.commits import Record
from doxa.store.views.identity import ADMIN_ROLE, AGENT_ROLE
from doxa.txn.draft import Draft, Edit, Origin
from doxa.txn.erasure import Erasure
from doxa.txn.pipeline import stage
from doxa.txn.policy import Policy

MANAGED = (f"<{ENTITY}", f"<{RELATION}")
_ROLES = {ADMIN_ROLE, AGENT_ROLE}
_DELETED_PERSON = "deleted-person"


def keep_entity_rules(draft: Draft, edit: Edit) -> Edit:
    """Refuse an edit, or return it with its statements about entities in their proper graphs."""
    if edit.origin is Origin.PACK:
        return edit
    added, removed = _about_entities(draft, edit.add), _about_entities(draft, edit.remove)
    if not (added or removed):
        return edit
    catalog = draft.catalog.after((), edit.remove).after(edit.add, ())
    revision = Revision(draft, Edit(edit.origin, added, removed), catalog)
    _guard_named_graphs(revision)
    _guard_owners(revision)
    _guard_identities(revision)
    _guard_final_states(revision)
    _guard_references(revision)
    _keep_an_admin(revision)
    _retire_people(revision)
    return replace(
        edit,
        add=[*(quad for quad in edit.add if quad not in added), *revision.add],
        remove=[*(quad for quad in edit.remove if quad not in removed), *revision.remove],
    )


def _about_entities(draft: Draft, quads: Collection[Quad]) -> set[Quad]:
    """Beliefs are left alone: only their holder sees them, and they change no entity."""
    found = [quad for quad in quads if quad[0].startswith(MANAGED)]
    audiences = {graph: draft.catalog.audience_of(graph) for graph in {quad[3] for quad in found}}
    aside = {CATALOG} | {graph for graph, a in audiences.items() if a and a.believer}
    return {quad for quad in found if quad[3] not in aside}


def _guard_named_graphs(revision: Revision) -> None:
    """What is loaded under a graph's name has no say in who anyone is, or in what they see."""
    for entity, quads in revision.stated.items():
        old = revision.before(entity)
        moves = old is not None and old != revision.after(entity)
        for quad in quads:
            rehomes = moves and quad[1] in (MEM.owner, MEM.visibility, MEM.visibility_enum)
            if is_loaded_graph(quad[3]) and (rehomes or _is_identity(revision, quad)):
                raise Forbidden(
                    "forbidden",
                    f"The graph {quad[3]} cannot set {shorten(quad[1])} of {shorten(entity)}. "
                    "Write that without a graph, or patch the entity.",
                )


def _guard_owners(revision: Revision) -> None:
    speaker = revision.draft.speaker
    for entity, home in revision.homes.items():
        old = revision.before(entity)
        owns_itself = home and _is_person(home) and home.owner == ENTITY(entity)
        if home and not owns_itself and home.owner != (old.owner if old else speaker.id):
            speaker.require(Tier.ADMIN, "name another speaker as owner")
            if home.has_owner and not _is_person(revision.after(ENTITY[home.owner])):
                raise Invalid("invalid-entity", f"{shorten(entity)}: owner must be a Person.")


def _guard_identities(revision: Revision) -> None:
    draft, speaker = revision.draft, revision.draft.speaker
    if speaker.tier is Tier.ADMIN:
        return
    registers = speaker.tier is Tier.ANONYMOUS
    for quad in revision.gained | revision.lost:
        s, p, o, _ = quad
        if p == MEM.speaker_id and _is_identity(revision, quad) and s not in revision.deleted:
            if not (registers and o == literal(speaker.name or "")):
                speaker.require(Tier.ADMIN, "set speaker_id")
        elif quad in revision.gained and _is_identity(revision, quad) and not _may_raise(draft):
            speaker.require(Tier.ADMIN, "make someone an admin or an agent")
    for entity in _changed(revision) - {ENTITY[speaker.id]}:
        if _is_person(revision.before(entity)) and draft.people.tier_of(entity) > Tier.USER:
            speaker.require(Tier.ADMIN, "change or delete another admin or agent")


def _may_raise(draft: Draft) -> bool:
    """During set-up a newcomer takes any role, and so does anyone until there is an admin."""
    return in_setup(draft) and (draft.speaker.tier is Tier.ANONYMOUS or not draft.people.admins())


def _guard_final_states(revision: Revision) -> None:
    for entity in sorted(_changed(revision)):
        if state := _final_state(revision, entity):
            raise Conflict(
                "immutable",
                f"Nobody may change or delete {_name(revision, entity)}, which is {state.name}. "
                f"Record a correction as a new {local_name(state.type)}.",
            )


def _guard_references(revision: Revision) -> None:
    """A delete takes references with it, but not those that their holders cannot do without."""
    for quad in sorted(revision.cascade):
        holder, p, target, graph = quad
        home = revision.after(holder)
        if not (home and revision.is_property(quad) and is_speaker_graph(graph)):
            continue
        field = home.type.fields.get(p)
        if p == MEM.owner and home.owner == ENTITY(target):
            raise _in_use(
                target, f"it owns {_name(revision, holder)}. Delete that, or give it away"
            )
        if state := _final_state(revision, holder):
            raise _in_use(target, f"it is part of {_name(revision, holder)}, which is {state.name}")
        if field and field.required and not _keeps_a_value(revision, holder, p):
            needs = f"it is the {field.name} of {_name(revision, holder)}, which needs one"
            raise _in_use(target, f"{needs}. Change or delete that first")
    for entity in sorted(revision.deleted):
        if any(revision.draft.catalog.match(None, DOXA.owner, entity)):
            raise _in_use(entity, "it owns a loaded graph. Drop that first")


def _keep_an_admin(revision: Revision) -> None:
    leaving = {q[0] for q in revision.remove if q[1:3] == ADMIN_ROLE and is_speaker_graph(q[3])}
    if not leaving:
        return
    coming = {q[0] for q in revision.add if q[1:3] == ADMIN_ROLE and is_speaker_graph(q[3])}
    before = revision.draft.people.admins()
    if before and not any(_is_person(revision.after(e)) for e in (before - leaving) | coming):
        raise Conflict("last-admin", "This would leave no admin. Make another admin first.")


def _retire_people(revision: Revision) -> None:
    """Their beliefs go with them. Verdicts outlive them, and would pass to a Person of that id."""
    draft = revision.draft
    for entity, home in revision.homes.items():
        old = revision.before(entity)
        if _is_person(old) and not home:
            draft.keep(Record(_DELETED_PERSON, ENTITY(entity), True))
            graph = beliefs_graph(ENTITY(entity))
            if beliefs := list(draft.unrestricted.asserted(None, None, None, graph)):
                stage(draft, Edit(Origin.RESTORE, remove=beliefs))
        is_newcomer = _is_person(home) and not old and draft.speaker.tier < Tier.ADMIN
        if is_newcomer and draft.log.record(_DELETED_PERSON, ENTITY(entity)):
            raise id_taken(ENTITY(entity))


def retire_erased(draft: Draft, erasure: Erasure) -> None:
    for person in erasure.people:
        draft.keep(Record(_DELETED_PERSON, person, True))


def id_taken(name: str) -> Conflict:
    return Conflict("id-taken", f"The id {name} is taken. Choose another, or leave it out.")


def _changed(revision: Revision) -> set[Term]:
    return {quad[0] for quad in revision.gained | revision.lost if revision.is_property(quad)}


def _is_person(home: Home | None) -> bool:
    return home is not None and home.type.term == MEM.Person


def _is_identity(revision: Revision, quad: Quad) -> bool:
    """Whether a quad names or raises a speaker, or would if its subject became a Person."""
    if quad[1] != MEM.speaker_id and quad[1:3] not in _ROLES:
        return False
    home = revision.after(quad[0])
    return home is None or _is_person(home)


def _final_state(revision: Revision, entity: Term) -> FinalState | None:
    if home := revision.before(entity):
        for state in final_states(revision.draft.ontology):
            applies = state.type in home.type.lineage
            if applies and any(revision.standing(entity, state.predicate, state.value)):
                return state
    return None


def _keeps_a_value(revision: Revision, entity: Term, predicate: Term) -> bool:
    staying = set(revision.standing(entity, predicate, None)) - revision.remove
    return bool(staying) or any(quad[1] == predicate for quad in revision.stated.get(entity, ()))


def _name(revision: Revision, entity: Term) -> str:
    home = revision.before(entity)
    if home and revision.draft.may_read(home.graph):
        return f"the {home.type.name} {ENTITY(entity)}"
    return "an entity that you cannot see"


def _in_use(entity: Term, reason: str) -> Conflict:
    return Conflict("in-use", f"{ENTITY(entity)} cannot be deleted: {reason}.")


POLICY = Policy(revise=keep_entity_rules, finish=notice_end_of_setup, erase=retire_erased)
