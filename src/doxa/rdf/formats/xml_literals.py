"""The content of `rdf:parseType="Literal"`, as XML that stands on its own.

It follows Exclusive XML Canonicalization, so that equal content gives an equal literal: an element
declares only the namespaces that it uses, and attributes are sorted. Comments are left out.
"""

from collections.abc import Mapping
from typing import TypeAlias

Namespaces: TypeAlias = Mapping[str, str]
"""By the attribute that declares each: `xmlns`, or `xmlns:rdf`."""

_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#xD;"})
_IN_ATTRIBUTE = str.maketrans(
    {"&": "&amp;", "<": "&lt;", '"': "&quot;", "\t": "&#x9;", "\n": "&#xA;", "\r": "&#xD;"}
)


def declarations_in(attributes: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in attributes.items() if key.partition(":")[0] == "xmlns"}


def expanded(attribute: str, namespaces: Namespaces) -> tuple[str, str]:
    """An attribute's namespace and local name. The default namespace does not apply to it."""
    prefix, _, name = attribute.rpartition(":")
    if prefix == "xml":
        return "http://www.w3.org/XML/1998/namespace", name
    return namespaces.get(f"xmlns:{prefix}", ""), name


class XmlLiteral:
    """Is told of the content's tags and text, in order."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._declared: list[Namespaces] = [{}]

    def __str__(self) -> str:
        return "".join(self._parts)

    @property
    def has_open_element(self) -> bool:
        return len(self._declared) > 1

    def start(self, name: str, attributes: Mapping[str, str], namespaces: Namespaces) -> None:
        keys = sorted(
            attributes.keys() - declarations_in(attributes),
            key=lambda key: (expanded(key, namespaces), key),
        )
        used = {_declaration_for(name), *(_declaration_for(key) for key in keys if ":" in key)}
        declared = self._declared[-1]
        missing = {
            key: namespaces[key]
            for key in sorted(used & namespaces.keys())
            if namespaces[key] != declared.get(key, "")
        }
        self._declared.append({**declared, **missing})
        pairs = [*missing.items(), *((key, attributes[key]) for key in keys)]
        written = "".join(f' {key}="{value.translate(_IN_ATTRIBUTE)}"' for key, value in pairs)
        self._parts.append(f"<{name}{written}>")

    def text(self, text: str) -> None:
        self._parts.append(text.translate(_IN_TEXT))

    def end(self, name: str) -> None:
        self._declared.pop()
        self._parts.append(f"</{name}>")


def _declaration_for(name: str) -> str:
    prefix, colon, _ = name.partition(":")
    return f"xmlns:{prefix}" if colon else "xmlns"
