"""JSON-LD as people write it, read with nothing fetched and nothing dropped in silence.

The standard has a processor ignore whatever it cannot map. So a document is first preprocessed:
walked to find those parts, and rewritten where Doxa knows more than its context says. Then
pyoxigraph converts it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import pyoxigraph as ox

from doxa.errors import BadInput, TooLarge
from doxa.rdf.formats.jsonld import schema_org
from doxa.rdf.formats.jsonld.contexts import Vocabulary
from doxa.rdf.formats.jsonld.members import Member
from doxa.rdf.formats.jsonld.preprocessing import Preprocessor
from doxa.rdf.formats.screening import Faults, Screen
from doxa.rdf.terms import Quad


def read_jsonld(
    document: Any,
    vocabulary: Vocabulary,
    *,
    base: str | None = None,
    lenient: bool | None = None,
    warn: Callable[[str], None],
    name: str = "JSON-LD",
    exact: bool = False,
    notice: Callable[[Member], None] | None = None,
) -> list[Quad]:
    """The quads of a document from `parse_json`, with fresh blank nodes. Errors call it `name`.

    With `exact`, a fraction is the decimal that was written, and not the standard's double, and
    schema.org's context leaves a string as it is.
    Leave out `lenient` where the user has no such choice. `notice` hears of each key.
    """
    faults = Faults(name, bool(lenient), warn, offers_lenience=lenient is not None)
    try:
        if not exact:
            vocabulary = replace(vocabulary, schema_org=schema_org.context(_keys_in(document)))
        text = Preprocessor(vocabulary, faults, exact, base, notice).text(document)
        # Only a lenient parser shows the invalid IRIs that a strict one drops.
        parsed = list(ox.parse(text, ox.RdfFormat.JSON_LD, base_iri=base, lenient=True))
    except (SyntaxError, ValueError) as error:
        raise BadInput("syntax-error", f"{name}: {error.args[0]}.") from None
    except MemoryError as error:
        if "buffer" not in str(error):
            raise
        cause = "JSON-LD takes no string over 8,000,000 bytes. Use another format"
        raise TooLarge("too-large", f"{name}: {cause}.") from None
    except RecursionError:
        raise BadInput("too-deep", f"{name}: the document nests too deeply. Flatten it.") from None
    return list(Screen(faults, drops_directions=True).quads(parsed))


def _keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for member in value:
            yield from _keys_in(member)
