"""The evaluator against elementpath, an XPath engine that shares no code with it."""

import re
from decimal import Decimal, localcontext

import pytest
from elementpath import ElementPathError, XPathContext
from elementpath.xpath31 import XPath31Parser

from doxa.rdf.terms import datatype_of, text_of
from doxa.rdf.vocabulary import XSD
from tests.sparql.values.generator import Generator
from tests.sparql.values.support import evaluated, term

NAMES = {
    **{"STRLEN": "string-length", "SUBSTR": "substring", "CEIL": "ceiling", "STR": "string"},
    **{"UCASE": "upper-case", "LCASE": "lower-case", "ENCODE_FOR_URI": "encode-for-uri"},
    **{"STRBEFORE": "substring-before", "STRAFTER": "substring-after", "REGEX": "matches"},
    **{"STRSTARTS": "starts-with", "STRENDS": "ends-with", "TIMEZONE": "timezone-from-dateTime"},
}
SIGNS = {"/": "div", "&&": "and", "||": "or", "=": "eq", "!=": "ne", "<": "lt", ">=": "ge"}
PARTS = ("YEAR", "MONTH", "DAY", "HOURS", "MINUTES", "SECONDS")
PIECE = re.compile(r'"(?:[^"\\]|\\.)*"(?:\^\^xsd:\w+)?|\?\w+|xsd:\w+|[\w.]+|&&|\|\||[!>]=|\S')


def constant(text):
    value = term(text)
    quoted = text_of(value).replace('"', '""')
    return f'xs:{XSD(datatype_of(value))}("{quoted}")'


def as_xpath(expression, values):
    """The same expression, piece by piece. `!`, IF and a date's parts become functions."""
    words = []
    for piece in PIECE.findall(expression):
        if piece[0] in '?"' or piece[0].isdigit() or piece in ("true", "false"):
            words.append(constant(values.get(piece, piece)))
        elif piece in PARTS:
            words.append(f"(function($t) {{ {piece.lower()}-from-dateTime(xs:dateTime($t)) }})")
        elif piece == "!":
            words.append("false() eq")
        elif piece == "IF":
            words.append("(function($c, $a, $b) { if ($c) then $a else $b })")
        else:
            words.append(SIGNS.get(piece) or NAMES.get(piece) or piece.replace("xsd:", "xs:"))
            words[-1] = words[-1].lower() if words[-1].isupper() else words[-1]
    return " ".join(words)


def xpath(text):
    """None for an error. Times without a zone are in UTC."""
    try:
        with localcontext(prec=60):
            result = XPath31Parser().parse(text).evaluate(XPathContext(item=1, timezone="Z"))
    except (ElementPathError, ArithmeticError):
        return None
    return None if result == [] else result


def is_alike(ours, theirs):
    if ours is None or theirs is None:
        return ours is theirs
    if datatype_of(ours) in (XSD.decimal, XSD.integer):
        return abs(Decimal(text_of(ours)) - theirs) < Decimal("1e-9")
    if datatype_of(ours) == XSD.boolean:
        return text_of(ours) == str(theirs).lower()
    return text_of(ours) == str(theirs)


@pytest.mark.parametrize("seed", range(3))
def test_the_evaluator_agrees_with_xpath(seed):
    generator, differences, with_values = Generator(seed, wild=False), [], 0
    for _ in range(700):
        expression, values = generator.case(depth=1)
        ours, theirs = evaluated(expression, values), xpath(as_xpath(expression, values))
        with_values += ours is not None
        if not is_alike(ours, theirs):
            differences.append((expression, values, ours, theirs))
    assert not differences, "\n".join(map(str, differences))
    assert with_values > 600
