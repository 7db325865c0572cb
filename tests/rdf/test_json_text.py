from decimal import Decimal

import pytest

from doxa.errors import BadInput
from doxa.rdf.json_text import parse_json
from doxa.settings import Settings


def test_numbers_are_exact():
    whole, fraction = parse_json("[20, 100.5000000000000000001]", Settings())
    assert type(whole) is int
    assert fraction == Decimal("100.5000000000000000001")


@pytest.mark.parametrize(
    "data", ['\ufeff"\\ud83d\\ude00"', '\ufeff"😀"'.encode(), '"😀"'.encode("utf-16")]
)
def test_a_byte_order_mark_and_a_whole_surrogate_pair_are_accepted(data):
    assert parse_json(data, Settings()) == "😀"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('{"a": [{"b": 1, "b": 2}]}', "$.a[0]: the key 'b' appears more than once"),
        ('{"a b": NaN}', "$['a b']: NaN"),
        ("[1, -Infinity]", "$[1]: -Infinity"),
        ('{"a": "\\ud800"}', "$.a: a string holds half"),
        ('{"a": {"\\udc00": 1}}', "$.a: a string holds half"),
        ("[1e9999999999999999999]", "$[0]: the number's exponent"),
        pytest.param(f"[{'9' * 5000}]", "$[0]: the number has too many", id="long"),
        ('{\n"a": 1,}', "line 2, column 8"),
        ("", "line 1, column 1"),
        (b'[\n"\xe9"]', "Line 2 of the JSON is not UTF-8"),
    ],
)
def test_a_refusal_names_the_place(data, message):
    with pytest.raises(BadInput) as refusal:
        parse_json(data, Settings())
    assert message in refusal.value.detail


@pytest.mark.parametrize("depth", [4, 100_000])
def test_nesting_is_limited(depth):
    settings = Settings(max_nesting=3)
    assert parse_json("[[[1]]]", settings) == [[[1]]]
    with pytest.raises(BadInput, match="DOXA_MAX_NESTING=3"):
        parse_json("[" * depth + "]" * depth, settings)
