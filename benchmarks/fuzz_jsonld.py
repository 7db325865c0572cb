"""Fuzz the JSON-LD reader: any input gives storable quads or a DoxaError, and nothing else.

    pip install atheris
    python benchmarks/fuzz_jsonld.py -max_total_time=600

Other arguments go to libFuzzer too. A failing input is saved as `crash-…`; pass it to replay it.
"""

import json
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["doxa"]):
    from doxa.errors import DoxaError
    from doxa.rdf.formats.jsonld import read_jsonld
    from doxa.rdf.formats.jsonld.contexts import Vocabulary
    from doxa.rdf.json_text import parse_json
    from doxa.rdf.terms import from_quad, to_quads
    from doxa.rdf.vocabulary import PREFIXES
    from doxa.settings import Settings

SETTINGS = Settings()
VOCABULARY = Vocabulary(
    {**PREFIXES, "shop": "urn:shop:"},
    frozenset({"urn:shop:order"}),
    {"urn:x:context": {"@context": {"a": {"@id": "shop:amount", "@type": "xsd:decimal"}}}},
)
WORDS = """
    @base @container @context @direction @graph @id @import @included @index @json @language @list
    @nest @none @prefix @propagate @protected @reverse @set @type @value @version @vocab @typo @
    a b a:b b:a e shop:order xsd:decimal xsd:double _:b en es-a rtl ../a // # : urn:x:context
    https://schema.org graph list byId byType byIndex byLanguage json back
""".split()  # noqa: SIM905
TERMS = json.dumps(
    {
        "graph": {"@id": "e:p", "@container": "@graph"},
        "list": {"@id": "e:p", "@container": "@list"},
        "byId": {"@id": "e:p", "@container": ["@graph", "@id"]},
        "byType": {"@id": "e:p", "@container": "@type"},
        "byIndex": {"@id": "e:p", "@container": "@index", "@index": "e:q"},
        "byLanguage": {"@id": "e:p", "@container": "@language"},
        "json": {"@id": "e:p", "@type": "@json"},
        "back": {"@reverse": "e:p"},
    }
)
ATOMS = ["null", "true", "false", "0", "1.1", "19.90", "1e400", "-1e-400", "9" * 30, '""', '"a b"']


def json_text(data, depth=0):
    """Random bytes are seldom JSON, and almost never JSON-LD, so most are spent on choices."""
    choice = data.ConsumeIntInRange(0, 7 if depth < 8 else 3)
    if choice < 3:
        return word(data)
    if choice == 3:
        return data.PickValueInList(ATOMS)
    size = range(data.ConsumeIntInRange(0, 4))
    if choice == 4:
        return f"[{','.join(json_text(data, depth + 1) for _ in size)}]"
    members = {word(data): json_text(data, depth + 1) for _ in size}
    return f"{{{','.join(f'{key}:{value}' for key, value in members.items())}}}"


def word(data):
    choice = data.ConsumeIntInRange(0, len(WORDS))
    return json.dumps(WORDS[choice] if choice < len(WORDS) else data.ConsumeUnicode(6))


def try_one(raw):
    data = atheris.FuzzedDataProvider(raw)
    lenient, base = data.ConsumeBool(), data.PickValueInList([None, "file:///folder/a.jsonld"])
    text = data.PickValueInList(
        [
            lambda: raw,
            lambda: json_text(data),
            lambda: f'{{"@context":{TERMS},{word(data)}:{json_text(data)}}}',
            lambda: f'{{"@context":{{"a":{json_text(data)}}},"a":{json_text(data)}}}',
            lambda: f'{{"@context":{json_text(data)},"e:p":{json_text(data)}}}',
        ]
    )()
    with suppress(DoxaError):
        document = parse_json(text, SETTINGS)
        quads = read_jsonld(document, VOCABULARY, base=base, lenient=lenient, warn=str.encode)
        assert [from_quad(quad) for quad in to_quads(quads)] == quads, text


if __name__ == "__main__":
    atheris.Setup(sys.argv, try_one)
    atheris.Fuzz()
