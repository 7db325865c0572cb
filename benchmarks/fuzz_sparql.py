"""Fuzzes the reading of SPARQL text. Needs atheris, and takes libFuzzer's flags.

    python benchmarks/fuzz_sparql.py -max_total_time=600

Any input must be read or get a BadInput, and must be read as pyoxigraph reads it. Inputs are
parsed and never run, and the process cannot open a socket or a file while it handles one.
"""

import random
import re
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["doxa"]):
    from doxa import sparql
    from doxa.errors import BadInput
    from doxa.rdf.terms import to_quads
    from doxa.settings import Settings
    from doxa.sparql.syntax import check_query
    from doxa.sparql.tokens import tokenize
    from doxa.sparql.translation import Translation

SETTINGS = Settings(max_sparql_call_nesting=8)
PREFIXES = {"": "urn:", "e": "urn:e:"}
VALUES = {"s": "<urn:s>", "o": '"\\"} #"'}
WORD = re.compile(rb"[\w?:]+|.", re.DOTALL)
SEEDS = [
    "PREFIX a: <urn:a#> SELECT ?s (COUNT(?o) AS ?n) FROM :g { ?s a:b/e:c* ?o } GROUP BY ?s",
    "ASK { ?s ?p 'service', 1.5e0 FILTER(?o<2 && BOUND(?s)) MINUS { GRAPH ?g { ?s a [] } } }",
    "BASE <urn:b/> CONSTRUCT { ?s <p> (1 2) } { SERVICE SILENT :x { VALUES ?x { '''a'''@en } } }",
    "INSERT DATA { :a :b 19.90, '1'^^:t ; a [ :c _:d ] . GRAPH :g { :a :b (true) } } # end",
    "WITH :g DELETE { ?s :p ?o } INSERT { ?s :q [] } USING NAMED :h WHERE { ?s :p ?o }",
    "DELETE WHERE { GRAPH ?g { ?s ?p ?o } }; PREFIX b: <urn:b> LOAD SILENT b: INTO GRAPH :g",
    "CREATE GRAPH :g; COPY SILENT DEFAULT TO :g; DROP ALL; LOAD :x",
    "DESCRIBE ?s { { SELECT ?s { ?s ?p << :a :b :c >> } ORDER BY ?s } }",
    '"a\\u0022"^^e:t',
]


def read_query(text: str) -> None:
    query = sparql.parse_query(text, SETTINGS, prefixes=PREFIXES)
    words = [token.text for token in tokenize(query.text, PREFIXES)]
    assert "SERVICE" not in words
    assert words.count("{") == words.count("}") and words.count("(") == words.count(")")
    check_query(Translation(query.tree).text, {}, query.tree.base)
    sparql.bind(query, VALUES)


def read_update(text: str) -> None:
    for operation in sparql.parse_update(text, SETTINGS, prefixes=PREFIXES):
        if isinstance(operation, sparql.Modify):
            for quads in operation.quads([VALUES | {"p": "<urn:p>", "g": "_:g"}]):
                assert len(list(to_quads(quads))) == len(quads)


def read_term(text: str) -> None:
    sparql.parse_term(text, PREFIXES)


@contextmanager
def no_new_descriptors() -> Iterator[None]:
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def try_one(data: bytes) -> None:
    text = data.decode(errors="surrogateescape")
    readers: list[Callable[[str], object]] = [read_query, read_update, read_term]
    with no_new_descriptors():
        for read in readers:
            with suppress(BadInput):
                read(text)


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Mostly moves whole words about, which keeps far more inputs valid than changing bytes."""
    chance = random.Random(seed)
    if chance.random() < 0.3:
        return bytes(atheris.Mutate(data, max_size))
    words, others = WORD.findall(data), WORD.findall(chance.choice(SEEDS).encode())
    here, there = chance.randint(0, len(words)), chance.randint(0, len(others))
    words[here : here + chance.randint(0, 2)] = others[there : there + chance.randint(0, 3)]
    return b"".join(words)[:max_size]


def main() -> None:
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_text(seed)
        findings = f"-artifact_prefix={tempfile.gettempdir()}/sparql-"
        flags = [sys.argv[0], findings, "-timeout=10", *sys.argv[1:], corpus]
        atheris.Setup(flags, try_one, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
