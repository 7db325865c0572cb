"""Guess which fields are keys, and which hold the ids of other records."""

import re
from collections.abc import Iterator

from doxa.features.ontologies.drafts.outline import Outline, Property, Shape, singular, snake
from doxa.rdf.vocabulary import XSD

_ID_WORDS = "id|uuid|key|code|number|no|nr|ref|sku"
_ID = re.compile(f"(^|_)({_ID_WORDS})$")
_NAME = re.compile("name|username|email|slug")
_POSITION = re.compile("line|position|seq|date")
_SUPERIOR = re.compile("(^|_)(parent|manager|reports_to)(_|$)")


def key_of(shape: Shape, others: list[str]) -> list[str]:
    """A wrong key would merge records, so being unique in a sample is not enough."""
    columns = list(shape.properties.values())
    for candidate in _candidates(shape, columns, others):
        if all(p.min_count and _may_be_an_id(p) and "" not in p.samples for p in candidate):
            ids = list(zip(*(p.samples for p in candidate), strict=True))
            if len(set(ids)) == len(ids):
                return [p.name for p in candidate]
    return []


def _candidates(
    shape: Shape, columns: list[Property], others: list[str]
) -> Iterator[list[Property]]:
    for name in "id", f"{singular(shape.name)}_?({_ID_WORDS})", "uuid|key|sku":
        yield from ([p] for p in columns if re.fullmatch(name, snake(p.name)))
    first, second, *_ = *(snake(p.name) for p in columns), ""
    is_foreign = any(_mentions(first, other) for other in others)
    if not is_foreign and (_ID.search(first) or _NAME.fullmatch(first)):
        yield columns[:1]
    if _ID.search(first) and (_ID.search(second) or _POSITION.fullmatch(second)):
        yield columns[:2]


def _may_be_an_id(column: Property) -> bool:
    return column.datatype in (XSD.string, XSD.integer, XSD.date)


def keyed_classes(outline: Outline) -> dict[Shape, Property]:
    """Those that one plain id can name, each with its key."""
    return {s: s.properties[s.key[0]] for s in outline.shapes if len(s.key) == 1}


def link(outline: Outline) -> None:
    """Make a reference of each field whose samples are all ids of one class."""
    keys = keyed_classes(outline)
    ids = {shape: set(map(str, key.samples)) for shape, key in keys.items()}
    for holder in outline.shapes:
        for found in holder.properties.values():
            if holder.key == [found.name] or not _may_be_an_id(found):
                continue
            texts = set(map(str, found.samples))
            # An id comes back with the type of its key.
            alike = [
                s for s, key in keys.items() if holder.is_text or key.datatype == found.datatype
            ]
            named = [s for s in alike if _names(found, holder, s, keys[s])]
            # Small numbers and dates match by chance, so they need the name as well.
            is_telling = found.datatype == XSD.string and not all(map(str.isdecimal, texts))
            fitting = [s for s in alike if texts <= ids[s] and is_telling and s is not holder]
            fitting = [s for s in named if texts <= ids[s]] or fitting
            if len(fitting) == 1:
                found.target = fitting[0]
            elif named and not fitting and texts & ids[named[0]]:
                found.note = (
                    f"No reference, as {len(texts - ids[named[0]]):,} of its {len(texts):,} ids "
                    f"name no {named[0].name}."
                )


def _names(found: Property, holder: Shape, target: Shape, key: Property) -> bool:
    if holder is target and _SUPERIOR.search(snake(found.name)):
        return True
    return is_named_after(found.name, target, key)


def is_named_after(name: str, target: Shape, key: Property) -> bool:
    """As `order`, `order_ids` and `first_order_no` are after an Order."""
    name, own = singular(name), singular(key.name)
    is_telling = own not in ("id", "key", "code", "number", "no", "name", "date")
    is_its_own = re.search(f"(^|_){singular(target.name)}(_?({_ID_WORDS}|{own}))?$", name)
    return bool(is_its_own) or (is_telling and name == own != "")


def _mentions(name: str, kind: str) -> bool:
    return f"_{singular(kind)}_" in f"_{name}_"
