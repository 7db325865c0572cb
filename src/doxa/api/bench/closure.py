"""The closure of some files, in memory, with no store."""

import gc
from collections.abc import Iterable
from operator import itemgetter

from doxa.access.audiences import PUBLIC
from doxa.rdf.formats import Source, read_quads
from doxa.rdf.terms import Term, Triple, canonical_forms, is_typed
from doxa.reasoner.bulk import close
from doxa.settings import Settings


def read_triples(sources: Iterable[Source], settings: Settings) -> list[Triple]:
    """With canonical literals, as the reasoner gets them in a load."""
    triples: list[Triple] = []
    objects: set[Term] = set()
    for source in sources:
        for batch in read_quads(source, settings, warn=_ignore, progress=_ignore):
            triples += map(itemgetter(0, 1, 2), batch)
            objects.update(map(itemgetter(2), batch))
    if forms := canonical_forms(filter(is_typed, objects)):
        return [(s, p, forms.get(o, o)) for s, p, o in triples]
    return triples


def close_files(sources: Iterable[Source], settings: Settings) -> tuple[list[Triple], list[Triple]]:
    """What the files assert, and its closure."""
    gc.disable()  # As good as the writer's own setting: none of these tuples is in a cycle.
    try:
        asserted = read_triples(sources, settings)
        return asserted, close({PUBLIC: asserted})[PUBLIC]
    finally:
        gc.enable()


def _ignore(_: object) -> None:
    pass
