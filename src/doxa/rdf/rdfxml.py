"""XML made plain for pyoxigraph's RDF/XML parser.

That parser knows one encoding and one way to quote an entity, gives no line numbers, and takes a
truncated file for a whole one. So expat reads the file, and its events are written out again.
"""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import chain
from typing import NoReturn
from xml.parsers import expat

from doxa.errors import BadInput
from doxa.settings import Settings


class PlainXml:
    """Yields a document tag by tag, in UTF-8 and with entities expanded, and knows its line."""

    def __init__(self, blocks: Iterable[bytes], name: str, settings: Settings) -> None:
        self.line = 1
        self._blocks = blocks
        self._name = name
        self._settings = settings
        self._depth = 0
        self._text: list[str] = []
        self._tags: list[tuple[int, str]] = []

        # expat itself stops entities that multiply the size of a document.
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append
        parser.ExternalEntityRefHandler = self._refuse_outside_part
        parser.NotStandaloneHandler = self._refuse_outside_part
        parser.AttlistDeclHandler = self._refuse_default_attribute

    def __iter__(self) -> Iterator[bytes]:
        for block in chain(self._blocks, [b""]):
            failure = self._parse(block)
            for line, tag in self._tags:
                self.line = line
                yield tag.encode()
            self._tags.clear()
            if failure:
                self.line = self._parser.CurrentLineNumber
                raise SyntaxError(failure)

    def _parse(self, block: bytes) -> str | None:
        try:
            self._parser.Parse(block, not block)
        except expat.ExpatError as error:
            if "amplification" in (cause := expat.ErrorString(error.code)):
                self._refuse("unsafe-xml", "its entities expand without bound. Write them out")
            return f"not well-formed XML in UTF-8 or its declared encoding: {cause}"
        except (ValueError, LookupError) as error:
            self._refuse("syntax-error", f"{error}. Save the file as UTF-8")
        return None

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > self._settings.max_nesting:
            limit = self._settings.cite("max_nesting")
            self._refuse(
                "too-deep", f"the XML nests deeper than {limit}. Flatten it, or raise that"
            )
        written = "".join([f' {key}="{escape(value)}"' for key, value in attributes.items()])
        self._emit(f"<{name}{written}>")

    def _end(self, name: str) -> None:
        self._depth -= 1
        self._emit(f"</{name}>")

    def _emit(self, tag: str) -> None:
        text = escape("".join(self._text), quote=False)
        self._text.clear()
        self._tags.append((self._parser.CurrentLineNumber, text + tag))

    def _refuse_outside_part(self, *_: object) -> NoReturn:
        self._refuse(
            "unsafe-xml",
            "it needs an external entity or DTD, and Doxa never opens one. Write it into the file",
        )

    def _refuse_default_attribute(
        self, element: str, attribute: str, kind: str, default: str | None, required: object
    ) -> None:
        if default is not None:  # a way to multiply a document that expat does not count
            self._refuse("unsafe-xml", f"its DTD gives {attribute} a default. Write it on each tag")

    def _refuse(self, code: str, cause: str) -> NoReturn:
        line = self._parser.CurrentLineNumber
        raise BadInput(code, f"{self._name}, line {line}: {cause}.", line=line) from None
