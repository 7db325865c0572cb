"""Reads the quads of an update through the TriG parser, which keeps literals as written."""

import secrets
from collections.abc import Iterator, Sequence

import pyoxigraph as ox

from doxa.rdf.terms import Quad, Term
from doxa.sparql.names import Names
from doxa.sparql.syntax import error_at
from doxa.sparql.tokens import Token, closing

_VARIABLE = f"<urn:doxa:{secrets.token_hex(8)}:"
"""Begins the IRIs that stand for variables on their way through the parser."""


def read_template(tokens: Sequence[Token], names: Names, graph: Term) -> tuple[Quad, ...]:
    """The quads between a pair of braces, with a variable spelt `?name`."""
    quads: list[Quad] = []
    start = index = 0
    while index < len(tokens):
        if tokens[index].text == "GRAPH":
            name, end = tokens[index + 1], closing(tokens, index + 2)
            inner = f"?{name.text[1:]}" if name.kind == "variable" else names.resolve(name)
            quads += _read_triples(tokens[start:index], names, graph)
            quads += _read_triples(tokens[index + 3 : end], names, inner)
            start = index = end + 1
        else:
            index += 1
    return (*quads, *_read_triples(tokens[start:], names, graph))


def _read_triples(tokens: Sequence[Token], names: Names, graph: Term) -> list[Quad]:
    if tokens and tokens[0].text == ".":
        tokens = tokens[1:]
    if not tokens:
        return []
    body = " ".join(_as_trig(tokens, names.text))
    declarations = "".join(
        f"PREFIX {prefix}: <{namespace}> "
        for prefix, namespace in names.prefixes.items()
        if f"{prefix}:" in body
    )
    parsed = ox.parse(f"{declarations}{{ {body} }}", ox.RdfFormat.TRIG, base_iri=names.base)
    try:
        quads = [(str(q.subject), str(q.predicate), str(q.object), graph) for q in parsed]
    except SyntaxError as error:
        reason = f"in the triples that begin here, {error.msg.split(': ', 1)[-1][:200]}"
        raise error_at(names.text, tokens[0].start, reason) from None
    if _VARIABLE in body:
        return [(_restore(s), _restore(p), _restore(o), g) for s, p, o, g in quads]
    return quads


def _as_trig(tokens: Sequence[Token], text: str) -> Iterator[str]:
    is_subject = True
    for token in tokens:
        if token.text in ("<<", "{", "~"):
            reason = "triple terms and annotations cannot be stored; use rdf:Statement"
            raise error_at(text, token.start, reason, "triple-term-refused")
        if token.kind == "variable":
            yield f"{_VARIABLE}{token.text[1:].encode().hex()}>"
        elif is_subject and token.kind in ("literal", "boolean"):
            yield f"{_VARIABLE}>"  # never bound, so its triples are skipped, as illegal ones are
        else:
            yield token.text
        is_subject = token.text == "."


def _restore(term: Term) -> Term:
    if term.startswith(_VARIABLE):
        return "?" + bytes.fromhex(term[len(_VARIABLE) : -1]).decode()
    return term
