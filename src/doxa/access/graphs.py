"""Graph names, and the owner and audience that each stands for."""

import re
from collections.abc import Iterable
from functools import lru_cache

from doxa.access.audiences import PUBLIC, Audience, believed_by
from doxa.access.speakers import Speaker
from doxa.rdf.graph import Graph, holds, value
from doxa.rdf.terms import NO_GRAPH, Quad, Term, text_of
from doxa.rdf.vocabulary import DOXA, ENTITY

DEFAULT: Term = "<urn:doxa:default>"

CATALOG: Term = "<urn:doxa:catalog>"
"""Says which graphs exist and who reads them, and which packs are installed. It is logged like any
other graph, so it travels in time with the data, but it is in nobody's view."""

CIRCLE = re.compile(r"public|family|staff|user:[^:<>\s]+")

_SPEAKER_GRAPH = re.compile(rf"<urn:doxa:graph:([^:]+):({CIRCLE.pattern})>")
_BELIEFS = re.compile(r"<urn:doxa:beliefs:([^:]+)>")
_DEFAULT = re.compile(rf"<urn:doxa:default(?::({CIRCLE.pattern}))?>")
_LAYER = re.compile(rf"<urn:doxa:layer:([^:]*):({CIRCLE.pattern})>")


def speaker_graph(speaker: str, audience: Audience) -> Term:
    return f"<urn:doxa:graph:{speaker}:{audience.circle}>"


def beliefs_graph(speaker: str) -> Term:
    return f"<urn:doxa:beliefs:{speaker}>"


def believers_of(graphs: Iterable[Term]) -> set[str]:
    return {match[1] for match in map(_BELIEFS.fullmatch, graphs) if match}


def set_aside(believer: str) -> Quad:
    """The catalog's entry for beliefs that stay asserted, but are in no view."""
    return CATALOG, DOXA.setAside, beliefs_graph(believer), CATALOG


def pack_graph(name: str) -> Term:
    return f"<urn:doxa:pack:{name}>"


def default_graph(audience: Audience) -> Term:
    """Where shared triples go that are written without a graph."""
    return DEFAULT if audience == PUBLIC else f"<urn:doxa:default:{audience.circle}>"


def home_graph(speaker: Speaker) -> Term:
    return DEFAULT if speaker.is_staff or not speaker.id else beliefs_graph(speaker.id)


def layer_graph(audience: Audience) -> Term:
    """The public layer is Oxigraph's own default graph, which has half as many indexes."""
    if audience == PUBLIC:
        return NO_GRAPH
    return f"<urn:doxa:layer:{audience.believer}:{audience.circle}>"


@lru_cache(maxsize=65536)
def layer_of(graph: Term) -> Audience | None:
    if match := _LAYER.fullmatch(graph):
        return Audience(match[2], match[1])
    return PUBLIC if graph == NO_GRAPH else None


def is_speaker_graph(graph: Term) -> bool:
    return _SPEAKER_GRAPH.fullmatch(graph) is not None


def is_pack_graph(graph: Term) -> bool:
    return graph.startswith("<urn:doxa:pack:")


def is_loaded_graph(graph: Term) -> bool:
    """Whether users chose this name, so that the catalog has to say who reads it."""
    return graph != NO_GRAPH and not graph.startswith("<urn:doxa:")


@lru_cache(maxsize=65536)
def _audience_in_name(graph: Term) -> Audience | None:
    if match := _SPEAKER_GRAPH.fullmatch(graph):
        return Audience(match[2])
    if match := _BELIEFS.fullmatch(graph):
        return believed_by(match[1])
    if match := _DEFAULT.fullmatch(graph):
        return Audience(match[1] or "public")
    return PUBLIC if is_pack_graph(graph) else None


class Catalog(Graph):
    """The triples of the catalog graph."""

    def after(self, added: Iterable[Quad], removed: Iterable[Quad]) -> "Catalog":
        """The catalog as a change to any graphs would leave it."""
        new, old = ([q[:3] for q in quads if q[3] == CATALOG] for quads in (added, removed))
        return Catalog({*self, *new}.difference(old)) if new or old else self

    def audience_of(self, graph: Term) -> Audience | None:
        """Who sees what a graph asserts. None for the index's own graphs and for unknown ones."""
        if not is_loaded_graph(graph):
            return _audience_in_name(graph)
        circle = value(self, graph, DOXA.audience)
        return Audience(text_of(circle)) if circle else None

    def reasoned_for(self, graph: Term) -> Audience | None:
        """The audience of a graph, unless it holds beliefs that are set aside."""
        audience = self.audience_of(graph)
        return None if audience and self.has_set_aside(audience.believer) else audience

    def has_set_aside(self, believer: str) -> bool:
        return bool(believer) and holds(self, *set_aside(believer)[:3])

    def owner_of(self, graph: Term) -> str:
        if match := _SPEAKER_GRAPH.fullmatch(graph) or _BELIEFS.fullmatch(graph):
            return match[1]
        owner = value(self, graph, DOXA.owner)
        return ENTITY(owner) if owner else ""

    def may_read(self, speaker: Speaker, graph: Term) -> bool:
        """Staff may read anyone's beliefs by name, though none but their own are in their view."""
        audience = self.audience_of(graph)
        return audience is not None and (speaker.is_staff or speaker.audience.sees(audience))

    @property
    def pack_digests(self) -> tuple[str, ...]:
        return tuple(sorted(text_of(o) for _, _, o in self.match(None, DOXA.packDigest, None)))
