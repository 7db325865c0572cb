"""Recognise erased data in JSON, such as an action or a kept answer."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from doxa.packs.forms import Form, Key
from doxa.packs.ontology import Ontology
from doxa.rdf.graph import holds, subjects
from doxa.rdf.record_names import RECORD, is_record, key_in
from doxa.rdf.terms import Term, datatype_of, is_typed, text_of
from doxa.rdf.vocabulary import DOXA, ENTITY, RDF, SH, local_name, shorten

_WORD = re.compile(r"\w+", re.ASCII)
_SHORTEST_TEXT, _SHORTEST_NUMBER = 4, 7
"""A shorter value would turn up by chance."""
_END_OF_NAME = r"(?![.@+~/#-]?\w)"


class _Number(str):
    """A JSON number, as it was written."""


class Traces:
    def __init__(self, nodes: Collection[Term], values: Iterable[Term], ontology: Ontology) -> None:
        """`values` are literals that only erased quads had."""
        self._ids = {ENTITY(node) for node in nodes if node in ENTITY}
        self._local_names = set(map(local_name, nodes))
        self._keys = [key for node in nodes if (key := _key_members(node, ontology))]
        self._phrases = defaultdict[str, list[tuple[str, str]]](list)
        """Each with what may follow it, under its longest word."""
        for node in nodes:
            for name in {text_of(node), shorten(node, ontology.prefixes)}:
                self._note(name, _END_OF_NAME)
        for text in {text for value in values for text in _telling_texts(value)}:
            if not is_in_a_pack(text, ontology):
                self._note(text)

    def show_in(self, value: Any, has_context: bool = False) -> bool:
        """Under a JSON-LD context of its own, any prefix may stand for a node's namespace."""
        if isinstance(value, list):
            return any(self.show_in(item, has_context) for item in value)
        if isinstance(value, dict):
            has_context |= isinstance(value.get("@context"), dict | list)
            return (
                any(_gives(value, key) for key in self._keys)
                or any(map(self._is_quoted_in, value))
                or self.show_in(list(value.values()), has_context)
            )
        if isinstance(parsed := _parsed(text := str(value)), dict | list):
            return self.show_in(parsed, has_context)
        is_named = not isinstance(value, _Number | int | float) and (
            text in self._ids or (has_context and _last_part(text) in self._local_names)
        )
        return is_named or self._is_quoted_in(text)

    def _note(self, phrase: str, end: str = "") -> None:
        self._phrases[max(_WORD.findall(phrase), key=len, default="")].append((phrase, end))

    def _is_quoted_in(self, text: str) -> bool:
        words = {"", *_WORD.findall(text)} & self._phrases.keys()
        return any(_occurs(p, text, end) for word in words for p, end in self._phrases[word])


def is_in_a_pack(text: str, ontology: Ontology) -> bool:
    """As a choice or a message is, which tells nothing of anyone."""
    files = (file for pack in ontology.packs.values() for file in pack.files.values())
    return not text or any(_occurs(text, file) for file in files)


def _occurs(phrase: str, text: str, end: str = "") -> bool:
    """As whole words, in the scripts that have spaces between them."""
    if phrase not in text:
        return False
    before, after = (r"\b" if _WORD.match(edge) else "" for edge in (phrase[0], phrase[-1]))
    return bool(re.search(f"{before}{re.escape(phrase)}{after}{end}", text, re.ASCII))


def _telling_texts(literal: Term) -> Iterator[str]:
    text = text_of(literal)
    if is_typed(literal) and datatype_of(literal) == RDF.JSON:
        texts, is_plain = _scalars(_parsed(text)), True
    else:
        texts, is_plain = iter([text]), not is_typed(literal)
    for text in map(str.strip, texts):
        is_text = is_plain and any(map(str.isalpha, text))
        if len(text.encode()) >= (_SHORTEST_TEXT if is_text else _SHORTEST_NUMBER):
            yield text


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _parsed(text: str) -> Any:
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_int=_Number, parse_float=_Number)
    return text


def _last_part(name: str) -> str:
    return re.split("[#/:]", name)[-1]


# A plain id such as 7 names a record only in a field that takes records of its class.

KeyMembers = list[tuple[set[str], str]]
"""Each part of a record's key, after the names of the members that can give it."""


def _gives(members: Mapping[str, Any], key: KeyMembers) -> bool:
    return all(
        any(part in _scalars(v) for name, v in members.items() if {name, _last_part(name)} & names)
        for names, part in key
    )


def _key_members(node: Term, ontology: Ontology) -> KeyMembers:
    if not is_record(node):
        return []
    graph, kind = ontology.graph, f"<{RECORD(node).rpartition('/')[0]}>"
    if not holds(graph, kind, DOXA.key, None):
        return []
    names = [set(field.names) for field in Key(graph, kind).fields]
    if len(names) == 1:
        for shape in subjects(graph, SH.path, None):
            for field in Form(graph, (shape,)).fields.values():
                names[0] |= field.names if field.key and field.key.kind == kind else set()
    return list(zip(names, key_in(node), strict=False))
