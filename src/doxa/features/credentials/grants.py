"""What a token is limited to: as an admin asks for it, and as the log keeps it."""

from collections.abc import Mapping, Sequence
from typing import Any

from doxa.access.speakers import Grant, Scope
from doxa.errors import Invalid, unknown
from doxa.features.credentials.results import Limits
from doxa.packs.action_classes import action_classes
from doxa.packs.ontology import Ontology
from doxa.rdf.terms import Term, text_of
from doxa.rdf.vocabulary import local_name, shorten


def asked_for(
    allow: Sequence[str] | None, actions: Sequence[str] | None, ontology: Ontology
) -> Grant:
    """Only a token with no limit creates tokens, so none can create one wider than itself."""
    scopes = None if allow is None else scopes_named(allow)
    if actions is None:
        return Grant(scopes)
    if not scopes or Scope.ADMIN in scopes or not {Scope.PROPOSE, Scope.CALL}.intersection(scopes):
        raise Invalid(
            "bad-scope",
            "Action classes narrow the scopes propose and call. Allow one of those, and not admin.",
        )
    if not actions:
        raise Invalid("bad-scope", "Name at least one action class, or leave `actions` out.")
    return Grant(scopes, tuple(sorted({_action_class(name, ontology) for name in actions})))


def as_json(grant: Grant) -> Limits:
    limits: Limits = {}
    if grant.scopes is not None:
        limits["allow"] = list(map(str, grant.scopes))
    if grant.actions is not None:
        limits["actions"] = list(map(text_of, grant.actions))
    return limits


def kept_in(body: Mapping[str, Any]) -> Grant:
    allow, actions = body.get("allow"), body.get("actions")
    return Grant(
        None if allow is None else tuple(map(Scope, allow)),
        None if actions is None else tuple(f"<{iri}>" for iri in actions),
    )


def scopes_named(names: Sequence[str]) -> tuple[Scope, ...]:
    if not names:
        raise Invalid("bad-scope", f"Allow at least one of {', '.join(Scope)}.")
    for name in names:
        if name not in list(Scope):
            raise Invalid("bad-scope", unknown("scope", name, map(str, Scope)))
    return tuple(scope for scope in Scope if scope in names)


def _action_class(name: str, ontology: Ontology) -> Term:
    """By its IRI, its prefixed name or its local name."""
    short = {term: shorten(term, ontology.prefixes) for term in action_classes(ontology)}
    found = [t for t in short if name in (t, text_of(t), short[t], local_name(t))]
    if len(found) > 1:
        meanings = " or ".join(short[term] for term in found)
        raise Invalid("unknown-action", f"{name!r} could be {meanings}. Give one of these.")
    if not short:
        raise Invalid("unknown-action", f"No installed pack has an action. Install {name}'s first.")
    if not found:
        raise Invalid("unknown-action", unknown("action class", name, short.values()))
    return found[0]
