"""What a load does about the graphs that it replaces."""

from collections import Counter
from collections.abc import Collection, Container, Mapping
from itertools import chain

from doxa.access.graphs import CATALOG
from doxa.errors import Invalid
from doxa.features.graphs.blank_nodes import pair_blank_nodes
from doxa.rdf.terms import Quad, Term, text_of
from doxa.store.views.reading import Reading


def with_old_blank_nodes(
    reading: Reading, new: list[Quad], old: list[Quad], replaced: Container[Term]
) -> list[Quad]:
    """The new quads, with each blank node named as the one that it replaces, so that what is
    unchanged stays. A node that another graph has too is left to that graph."""

    def is_shared(node: Term) -> bool:
        mentions = chain(reading.asserted(node, None, None), reading.asserted(None, None, node))
        return any(quad[3] not in replaced for quad in mentions)

    names = {a: b for a, b in pair_blank_nodes(old, new).items() if not is_shared(b)}
    return [(names.get(s, s), p, names.get(o, o), g) for s, p, o, g in new] if names else new


def warn_of_emptying(
    reading: Reading, old: Mapping[Term, int], unfilled: Collection[Term], strict: bool
) -> list[str]:
    """An empty file is more often a dump that failed than a wish to delete."""
    lost = Counter({graph: n for graph, n in old.items() if graph in unfilled and graph != CATALOG})
    if not lost:
        return []
    triples = "1 triple" if lost.total() == 1 else f"{lost.total():,} triples"
    place, option = f"{len(lost):,} graphs", ""
    if len(lost) == 1:
        place, option = min(lost), f" --graph {text_of(min(lost))}"
    cause = f"The load has no triples for {place}"
    if strict:
        raise Invalid(
            "empty-replacement",
            f"{cause}, so it would remove {triples}. Nothing was changed. "
            "Check the file, or leave out --strict.",
        )
    return [
        f"{cause}, so it removed {triples}. An admin or an agent can still read what was there: "
        f"doxa export{option} --at {reading.commit}"
    ]
