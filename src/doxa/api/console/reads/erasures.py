"""Names for what an erasure would take, and the erasures that were made."""

from itertools import islice

from doxa.api.console.reads.finding import by_name
from doxa.api.console.reads.labels import labels_of
from doxa.api.console.reads.results import Named
from doxa.api.console.wording import Languages, plain_name
from doxa.errors import NotFound
from doxa.features.erasure import erasing
from doxa.features.erasure.results import PastErasure
from doxa.features.erasure.targets import name_of
from doxa.features.graphs.prefixes import known_prefixes
from doxa.rdf.vocabulary import ENTITY
from doxa.store.views.identity import ENTITY_ID
from doxa.store.views.reading import Reading

_ALL = 2**62


def spelt_out(reading: Reading, name: str) -> str:
    """With a loaded file's prefix written out. Nothing is guessed."""
    prefix, colon, rest = name.partition(":")
    base = known_prefixes(reading).get(prefix)
    return base + rest if base and colon and not rest.startswith("//") else name


def alike(reading: Reading, name: str) -> list[str]:
    """What may have been meant by a name that erases nothing."""
    data = (term for term in by_name(reading, name) if term not in reading.ontology.terms)
    return list(map(name_of, islice(data, reading.settings.console_page)))


def namesakes(reading: Reading, id: str) -> list[str]:
    """The records and loaded nodes that go by an id. An erasure by that id leaves them."""
    others = (t for t in by_name(reading, id) if plain_name(t) == id and name_of(t) != id)
    return list(map(name_of, islice(others, reading.settings.console_page)))


def named(reading: Reading, names: list[str], languages: Languages) -> Named:
    """The term for each id or IRI."""
    terms = {name: ENTITY[name] if ENTITY_ID.fullmatch(name) else f"<{name}>" for name in names}
    return {"terms": terms, "labels": labels_of(reading.view, terms.values(), languages)}


def first_since(reading: Reading, id: str, commit: int) -> int | None:
    """The commit of the first erasure of an id after this one."""
    made = erasing.page(reading, _ALL, 0)
    return min((e["commit"] for e in made if e["id"] == id and e["commit"] > commit), default=None)


def made_by(reading: Reading, commit: int) -> PastErasure:
    for erasure in erasing.page(reading, _ALL, 0):
        if erasure["commit"] == commit:
            return erasure
    raise NotFound("unknown-erasure", f"Commit {commit} is no erasure.")
