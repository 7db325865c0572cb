"""Addresses within the console. Stored text only ever becomes an escaped part of one."""

from contextvars import ContextVar
from urllib.parse import quote, urlencode

from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import ENTITY
from doxa.store.views.identity import ENTITY_ID

ROOT = "/console"

root_path = ContextVar[str]("root_path")
"""Where a proxy serves Doxa. It is set for each request, as a template's macros see no request."""


def link(*path: str, **parameters: object) -> str:
    query = urlencode({k: v for k, v in parameters.items() if v is not None and v != ""})
    address = "/".join([root_path.get() + ROOT, *(quote(part, safe="") for part in path)])
    return f"{address}?{query}" if query else address


def page_of(term: Term, **lens: str | None) -> str:
    """The `lens` says at which commit, and in which speaker's view."""
    if term in ENTITY and ENTITY_ID.fullmatch(ENTITY(term)):
        return link("entities", ENTITY(term), **lens)
    # With its brackets, or an IRI such as did:web:x would read as a prefixed name.
    return link("resources", iri=term, **lens)
