"""An action's schema in the form that every model provider takes, and its arguments back again.

Some providers refuse a key outside `[a-zA-Z0-9_.-]{1,64}`, and some a `type` that is a list.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from doxa.results import JsonSchema

_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")


def schema(original: JsonSchema) -> JsonSchema:
    made = dict(original)
    if "properties" in original:
        keys = _keys(original["properties"])
        made["properties"] = {
            keys[key]: schema(part) | ({} if keys[key] == key else {"title": key})
            for key, part in original["properties"].items()
        }
        made["required"] = [keys[key] for key in original["required"]]
    if "anyOf" in original:
        made["anyOf"] = list(map(schema, original["anyOf"]))
    for keyword in "items", "additionalProperties":
        if isinstance(original.get(keyword), dict):
            made[keyword] = schema(original[keyword])
    if isinstance(original.get("type"), list):
        made["anyOf"] = [{"type": kind} for kind in made.pop("type")]
    return made


def restored(value: Any, *originals: JsonSchema) -> Any:
    """With the keys that the schema first had. One given both ways is left for the gate."""
    ways = [way for original in originals for way in _ways(original)]
    if ways and isinstance(value, list):
        return [restored(item, *(way.get("items", way) for way in ways)) for item in value]
    if not (ways and isinstance(value, dict)):
        return value
    fields = [way["properties"] for way in ways if "properties" in way]
    entries = [entry for way in ways if (entry := way.get("additionalProperties"))]
    back = {new: old for found in fields for old, new in _keys(found).items() if old not in value}
    named = {back.get(key, key): member for key, member in value.items()}
    return {
        key: restored(member, *([found[key] for found in fields if key in found] or entries))
        for key, member in named.items()
    }


def unaccented(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _keys(originals: Collection[str]) -> dict[str, str]:
    plain = {key: re.sub(r"[^a-zA-Z0-9_.-]+", "_", unaccented(key)) for key in originals}
    taken = Counter(plain.values())

    def is_fit(key: str, new: str) -> bool:
        is_clear = new == key or (taken[new] == 1 and new != "_")
        return is_clear and bool(_KEY.fullmatch(new))

    return {k: new if is_fit(k, new) else f"{new[-51:]}_{digest(k)}" for k, new in plain.items()}


def _ways(original: JsonSchema) -> Iterator[JsonSchema]:
    yield original
    for way in original.get("anyOf", ()):
        yield from _ways(way)
