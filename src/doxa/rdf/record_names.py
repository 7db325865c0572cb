"""The IRIs of records and of their parts. These are a stored format.

<urn:doxa:record:https://example.org/shop#Order/8812>          a class, and a key
<urn:doxa:record:https://example.org/shop#Order/8812;items;2>  its third item
"""

from collections.abc import Iterable
from functools import reduce
from urllib.parse import quote, unquote

from doxa.rdf.json_text import below
from doxa.rdf.terms import Term, is_typed, text_of
from doxa.rdf.values import Number, identity, term_of, value_of
from doxa.rdf.vocabulary import DOXA, Namespace

RECORD = Namespace("urn:doxa:record:")

MARKS = (DOXA.emptyArray, DOXA.map, DOXA.nests, DOXA.omits)
"""Each leads from a node to one of its properties, and says how that field was written."""
LAYOUT = (DOXA.index, DOXA.item, DOXA.of, *MARKS)
"""What Doxa adds to a record so that it keeps its order and comes back as it went in."""


def record_iri(kind: Term, key: Iterable[Term]) -> Term:
    return RECORD[f"{kind[1:-1]}/{','.join(quote(_id_in(term), safe='') for term in key)}"]


def part_iri(holder: Term, name: str, step: str | int | None) -> Term:
    """Of what a field holds, or holds at a position or under a key."""
    return f"{holder[:-1]};{quote(name, safe='')};{quote(str('' if step is None else step), '')}>"


def is_record(term: Term) -> bool:
    return term in RECORD and not split(term)[1]


def is_part(term: Term, holder: Term) -> bool:
    return term.startswith(f"{holder[:-1]};")


def split(term: Term) -> tuple[Term, str]:
    """The record that a node belongs to, and the node's place in it: `items[2]`."""
    start, _, last = term[:-1].rpartition("/")
    key, *steps = last.split(";")
    path = (int(step) if step.isdecimal() else unquote(step) for step in steps if step)
    return f"{start}/{key}>", reduce(below, path, "")


def id_of(term: Term) -> str:
    """A record as its source names it, or a part as `8812.items[2]`."""
    record, place = split(term)
    return ", ".join(key_in(record)) + place


def key_in(record: Term) -> list[str]:
    return [unquote(part) for part in record[:-1].rpartition("/")[2].split(",")]


def _id_in(term: Term) -> str:
    """The same for each spelling of a value."""
    if term in RECORD:
        key = key_in(term)
        return key[0] if len(key) == 1 else term[:-1].rpartition("/")[2]
    if is_typed(term) and (value := value_of(term)) is not None:
        term = identity(term) if isinstance(value, Number) else term_of(value)
    return text_of(term)
