"""The short cut through N-Triples gives what the parser gives, or leaves the lines to it."""

import pyoxigraph as ox
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.rdf.formats.ntriples import SURELY_VALID, PlainLines
from doxa.rdf.terms import from_quad

TERMS = ["<http://a/b>", "<urn:x:p>", "_:b1", '"text"', '"two words ."', '"x"@EN', '"\\u0041"']
FLAWED = ["", "<relative>", "<http://a/ b>", '"', '"open', "_:", "#"]
ENDS = [" .\n"] * 6 + [".\n", " .", " .\r\n", " . \n", " <urn:x:g> .\n", " .\n\n", " . # a .\n"]

resource = st.sampled_from(TERMS[:2])
term = st.sampled_from(TERMS * 3 + FLAWED)
line = st.builds("{} {} {}{}".format, resource | term, resource | term, term, st.sampled_from(ENDS))


def parsed(text):
    return [from_quad(quad) for quad in ox.parse(text, ox.RdfFormat.N_TRIPLES)]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.from_regex(SURELY_VALID, fullmatch=True))
def test_a_term_that_is_not_checked_is_valid_as_written(text):
    assert parsed(f"<a:> <a:> {text} .")[0][2] == text


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.lists(line, min_size=1, max_size=3).map("".join), max_size=4))
def test_blocks_are_read_as_the_parser_reads_them(blocks):
    plain = PlainLines(str)
    for block in blocks:
        if found := plain.split(block.encode()):
            assert found == (parsed(block), block.count("\n"))


def test_lines_that_share_a_beginning_or_an_ending_take_the_short_cut():
    text = "".join(f"<urn:x:{s}> <urn:x:p> {o} .\n" for s in ("a", "ab", "a") for o in TERMS)
    assert PlainLines(str).split(text.encode()) == (parsed(text), 21)
