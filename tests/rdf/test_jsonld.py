import copy
import itertools
import json
import re
from contextlib import suppress
from decimal import Decimal

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.errors import BadInput, DoxaError
from doxa.rdf.formats.jsonld import read_jsonld
from doxa.rdf.formats.jsonld.contexts import Vocabulary, resolve_context
from doxa.rdf.json_text import parse_json
from doxa.rdf.terms import NO_GRAPH, from_quad, literal, to_nquads, to_quads
from doxa.rdf.vocabulary import PREFIXES, RDF, SCHEMA, XSD
from doxa.settings import Settings
from tests.outside_data import DATA, needs

SHOP, UNKNOWN = "urn:x:shop-context", "urn:x:unknown-context"
AMOUNT = {"amount": {"@id": "shop:amount", "@type": "xsd:decimal"}}
VOCABULARY = Vocabulary(
    {**PREFIXES, "shop": "urn:shop:"},
    frozenset({"urn:shop:order"}),
    {SHOP: {"@context": AMOUNT}, "urn:x:loop": {"@context": ["urn:x:loop"]}},
)


def read(document, warnings=None, base=None):
    """Lenient when given a list for the warnings."""
    warn = pytest.fail if warnings is None else warnings.append
    return read_jsonld(document, VOCABULARY, base=base, lenient=warnings is not None, warn=warn)


def objects(document):
    return [o for _, p, o, _ in read(document) if p != RDF.type]


def canonical_form(quads):
    dataset = ox.Dataset(quads)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return {from_quad(quad) for quad in dataset}


class TestNames:
    @pytest.mark.parametrize("context", [{}, {"@context": None}, {"@context": {"a": "urn:x:a"}}])
    def test_known_prefixes_need_no_declaring(self, context):
        document = context | {"@id": "e:1", "@type": "shop:Order"}
        assert read(document) == [("<urn:doxa:entity:1>", RDF.type, "<urn:shop:Order>", NO_GRAPH)]

    def test_known_prefixes_outlast_a_scoped_null_context(self):
        context = {"p": {"@id": "shop:p", "@context": None}}
        assert "<urn:shop:q>" in to_nquads(read({"@context": context, "p": {"shop:q": 1}}))

    def test_the_documents_own_prefix_wins(self):
        assert read({"@context": {"shop": "urn:x:"}, "shop:p": 1})[0][1] == "<urn:x:p>"

    def test_a_key_spelt_like_a_known_prefix_is_an_ordinary_key(self):
        assert read({"@context": {"@vocab": "urn:x:"}, "shop": 1})[0][1] == "<urn:x:shop>"
        with pytest.raises(BadInput, match="no context maps the key 'shop'"):
            read({"shop": 1})

    def test_a_prefixed_name_is_an_iri_only_under_an_object_property(self):
        values = ["shop:1", "urn:x:2", "no name", {"@value": "shop:1"}]
        document = {"@context": {"order": "shop:order"}, "order": values, "shop:note": "shop:1"}
        assert objects(document) == ["<urn:shop:1>", "<urn:x:2>", '"no name"', *['"shop:1"'] * 2]

    def test_a_relative_id_resolves_against_the_base(self):
        assert read({"@id": "r1", "shop:p": 1}, base="file:///d/a")[0][0] == "<file:///d/r1>"

    def test_graphs_keep_their_names(self):
        node = {"@id": "e:1", "shop:p": 1}
        quads = read({"@graph": [node, {"@id": "e:g", "@graph": node}]})
        assert {quad[3] for quad in quads} == {NO_GRAPH, "<urn:doxa:entity:g>"}

    @pytest.mark.parametrize("container", ["@index", "@id", "@type"])
    def test_a_list_of_nodes_may_stand_in_place_of_a_map(self, container):
        context = {"p": {"@id": "shop:p", "@container": container}}
        assert objects({"@context": context, "p": [{"@id": "shop:1"}]}) == ["<urn:shop:1>"]

    def test_blank_nodes_are_fresh_on_each_read(self):
        [first], [second] = (read({"@id": "_:a b", "shop:order": "_:a b"}) for _ in range(2))
        assert first[0] == first[2] != second[0]


class TestContexts:
    @pytest.mark.parametrize("scheme", ["http", "https"])
    @pytest.mark.parametrize(
        "path", ["", "/", "/docs/jsonldcontext.json", "/docs/jsonldcontext.jsonld"]
    )
    def test_schema_org_works_offline(self, scheme, path):
        document = {"@context": f"{scheme}://schema.org{path}", "id": "e:1", "type": "BuyAction"}
        assert read(document) == [("<urn:doxa:entity:1>", RDF.type, SCHEMA.BuyAction, NO_GRAPH)]

    @pytest.mark.parametrize(
        "place",
        [
            lambda url: {"@context": url},
            lambda url: {"@context": [{}, url]},
            lambda url: {"@context": {"@import": url}},
            lambda url: {"@context": {"shop:T": {"@context": url}}, "@type": "shop:T"},
        ],
    )
    def test_a_remote_context_must_be_registered(self, place):
        assert objects(place(SHOP) | {"amount": 1.5}) == [literal("1.5", XSD.decimal)]
        with pytest.raises(BadInput, match=f"{UNKNOWN}.* is not registered"):
            read(place(UNKNOWN), warnings=[])

    def test_resolving_gives_a_flat_list_of_local_contexts(self):
        context = [None, [SHOP], {"a": {"@context": SHOP}}]
        assert resolve_context(context, VOCABULARY) == [None, AMOUNT, {"a": {"@context": [AMOUNT]}}]

    @pytest.mark.parametrize(
        "context",
        [
            "urn:x:loop",
            {"a": {"@reverse": "@type"}},
            {"a": "b:", "b": "a:"},
            {f"t{n}": f"t{n + 1}:" for n in range(20_000)},
            {f"t{n}": {"@id": "e:a", "@type": f"t{n + 1}"} for n in range(20_000)},
            {f"t{n}": {"@id": "e:a", "@context": 1} for n in range(2)},
            {"a": {"@id": "e:a", "@container": "nonsense"}},
        ],
    )
    def test_a_broken_context_is_refused(self, context):
        with pytest.raises(BadInput):
            read({"@context": context, "shop:p": 1})


class TestNumbers:
    @pytest.mark.parametrize(
        ("number", "digits"),
        [(n, n) for n in ("19.99", "19.90", "20", "100.5000000000000000001", "9" * 30)]
        + [("1e3", "1000"), ("-1.5E-7", "-0.00000015")],
    )
    def test_a_decimal_keeps_its_digits(self, number, digits):
        value = parse_json(number, Settings())
        typed = {"@value": value, "@type": "xsd:decimal"}
        document = {"@context": SHOP, "amount": value, "shop:p": typed}
        assert objects(document) == [literal(digits, XSD.decimal)] * 2

    def test_untyped_numbers_follow_the_standard(self):
        assert objects({"shop:p": [2, Decimal("2.0"), Decimal("1.5"), True]}) == [
            *[literal("2", XSD.integer)] * 2,
            literal("1.5E0", XSD.double),
            literal("true", XSD.boolean),
        ]

    @pytest.mark.parametrize("number", ["1e999999999", "1e-999999999", "NaN", "9e308"])
    def test_a_number_out_of_range_is_refused(self, number):
        with pytest.raises(BadInput, match="out of range"):
            read({"@context": SHOP, "amount": Decimal(number)})


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ({"shop:p": [{"ammount": 1}]}, "$[1]['shop:p'][0].ammount, no context maps"),
        ({"@tpye": "shop:T"}, "@tpye has no meaning"),
        ({"@id": "r1", "shop:p": 1}, "'r1' is a relative IRI"),
        ({"@type": "Refund"}, "'Refund' is a relative IRI"),
        ({"@id": "@me", "shop:p": 1}, "'@me' cannot name"),
        ({"shop:order": "shop:order 1"}, "'urn:shop:order 1' is not a valid IRI"),
        ({"shop:a b": 1}, "'urn:shop:a b' is not a valid IRI"),
        ({"_:p": 1}, "'_:p' is a blank node"),
        ({"shop:p": {"@value": "x", "@language": "a b"}}, "not a valid language tag"),
        ({"shop:p": {"@value": None, "unit": "kg"}}, "takes no such key"),
        ({"@value": 1}, "belongs to no node"),
        ("text", "belongs to no node"),
    ],
)
def test_what_the_standard_drops_is_an_error_or_when_lenient_a_warning(node, message):
    document, warnings = [{"@id": "e:1", "@type": "shop:T"}, node], []
    with pytest.raises(BadInput) as refusal:
        read(document)
    assert message in refusal.value.detail
    assert read(document, warnings)[0][2] == "<urn:shop:T>"
    assert len(warnings) == 1
    assert message in warnings[0]


@pytest.mark.parametrize(
    "node",
    [
        {"graph": {"@set": None}},
        {"graph": {"@id": []}},
        {"@reverse": {"jsonGraph": {"a": 1}}},
    ],
)
def test_shapes_that_would_abort_pyoxigraph_never_reach_it(node):
    graph = {"@id": "e:p", "@container": "@graph"}
    context = {"graph": graph, "jsonGraph": graph | {"@type": "@json"}}
    assert read({"@context": context} | node, warnings=[]) == []


def test_a_set_is_its_members():
    nodes = [{"shop:p": {"@set": ["a", "b"]}}, {"shop:p": "c"}]
    assert objects({"@set": nodes}) == ['"a"', '"b"', '"c"']


def test_a_text_direction_or_a_key_switched_off_is_only_a_warning():
    context = {"@language": "ar", "@direction": "rtl", "off": None}
    values, warnings = ["x", {"@value": "y", "@language": "he", "@direction": "rtl"}], []
    document = {"@context": context, "off": 1, "shop:p": values}
    quads = read_jsonld(document, VOCABULARY, warn=warnings.append)
    assert [quad[2] for quad in quads] == ['"x"@ar', '"y"@he']
    assert len(warnings) == 3


@needs("schemaorg")
def test_every_action_example_of_schema_org_gives_quads_or_a_refusal():
    paths = sorted((DATA / "schemaorg" / "actions").iterdir())
    assert len(paths) == 140
    for path in paths:
        document = parse_json(path.read_bytes(), Settings())
        assert read(document, base=path.as_uri()), path.name


FEATURES = {
    "x": "urn:x:",
    "id": "@id",
    "nest": "@nest",
    "plain": "x:plain",
    "link": {"@id": "x:link", "@type": "@id"},
    "word": {"@id": "x:word", "@type": "@vocab"},
    "json": {"@id": "x:json", "@type": "@json"},
    "back": {"@reverse": "x:back"},
    "scope": {"@id": "x:scope", "@context": {"plain": None, "inner": "x:inner"}},
    "Typed": {"@id": "x:Typed", "@context": {"link": None, "inner": "x:inner"}},
    "list": {"@id": "x:list", "@container": "@list"},
    "graph": {"@id": "x:graph", "@container": "@graph"},
    "byId": {"@id": "x:byId", "@container": "@id"},
    "byType": {"@id": "x:byType", "@container": "@type"},
    "byIndex": {"@id": "x:byIndex", "@container": "@index"},
    "byLanguage": {"@id": "x:byLanguage", "@container": "@language"},
}
KEYS = [*FEATURES, "inner", "en", "x:p", "x:a b", "_:b", "@typo", "@none"]
KEYS += ["@id", "@type", "@graph", "@included", "@reverse", "@value", "@list", "@set"]
MARK = "MARK"
CONTEXTS = st.sampled_from([None, {"@vocab": "urn:v:"}, {"@propagate": False, "plain": None}])


def nodes(values):
    members = st.dictionaries(st.sampled_from(KEYS), values, min_size=1, max_size=2)
    extras = st.sampled_from([{}] * 4 + [{"@type": "Typed"}]) | st.fixed_dictionaries(
        {}, optional={"@context": CONTEXTS}
    )
    return st.builds(lambda extra, node: extra | node, extras, members)


VALUES = st.recursive(
    st.sampled_from([f"x:{MARK}"] * 4 + [MARK, f"x:a {MARK}", None]),
    lambda values: nodes(values) | st.lists(values, max_size=2),
    max_leaves=4,
)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(nodes(VALUES), st.booleans())
def test_every_value_reaches_a_quad_or_is_reported(node, lenient):
    # Under an outer node, even a lone @id is part of a statement.
    first, *rest = json.dumps({"@context": FEATURES, "x:p": node}).split(MARK)
    marks = [f"mark{n}." for n in range(len(rest))]
    document = json.loads(first + "".join(itertools.chain(*zip(marks, rest, strict=True))))
    untouched, warnings = copy.deepcopy(document), []
    try:
        quads = read_jsonld(document, Vocabulary(), lenient=lenient, warn=warnings.append)
    except DoxaError:
        return
    assert document == untouched
    text = to_nquads(quads)
    assert [from_quad(quad) for quad in to_quads(quads)] == quads
    if not warnings:
        assert [mark for mark in marks if mark not in text] == []
    # Unaided, pyoxigraph misreads lists in place of maps, @propagate and some type maps,
    # and aborts on some sets.
    if not warnings and not re.search(r'"by\w+": \[|@propagate|@set', json.dumps(node)):
        with suppress(SyntaxError):
            unprepared = ox.parse(json.dumps(document), ox.RdfFormat.JSON_LD)
            assert canonical_form(to_quads(quads)) == canonical_form(unprepared)


@pytest.mark.parametrize("prefix", [{"tel": "tel:"}, {"urn": "http://example.org/"}])
def test_a_known_prefix_that_is_also_a_scheme_harms_no_document_that_leaves_it_out(prefix):
    vocabulary = Vocabulary({"e": "urn:x:", **prefix})
    quads = read_jsonld({"@id": "e:a", "e:p": "b"}, vocabulary, warn=pytest.fail)
    assert quads == [("<urn:x:a>", "<urn:x:p>", '"b"', "")]
