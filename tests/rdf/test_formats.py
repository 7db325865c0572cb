import bz2
import gzip
import io
import lzma
import pickle
from dataclasses import replace

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doxa.errors import BadInput, DoxaError, TooLarge, UnsupportedFormat
from doxa.rdf.formats import Format, Source, read_quads, write_quads
from doxa.rdf.terms import NO_GRAPH, from_quad, is_blank, literal, to_node, to_quads
from doxa.rdf.vocabulary import PREFIXES, RDF, XSD
from doxa.settings import Settings
from tests.outside_data import DATA, needs

A, P, B, G = "<urn:x:a>", "<urn:x:p>", "<urn:x:b>", "<urn:x:g>"
LINE = f"{A} {P} {B} .\n"
QUAD = (A, P, B, NO_GRAPH)


def rdfxml(body, prolog=""):
    return f'{prolog}<rdf:RDF xmlns:rdf="{RDF}" xmlns="urn:x:">\n{body}\n</rdf:RDF>\n'


def about_a(body, prolog=""):
    return rdfxml(f'<rdf:Description rdf:about="urn:x:a">\n{body}\n</rdf:Description>', prolog)


def read_source(source, warnings=None, progress=lambda count: None):
    """Lenient when given a list for the warnings."""
    warn = pytest.fail if warnings is None else warnings.append
    batches = read_quads(
        source, Settings(), lenient=warnings is not None, warn=warn, progress=progress
    )
    return [quad for batch in batches for quad in batch]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")

    def save(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return replace(Source.of_file(folder / name), name=name)

    return save


@pytest.fixture(scope="module")
def read(save):
    return lambda name, content, warnings=None: read_source(save(name, content), warnings)


def written(quads, format):
    output = io.BytesIO()
    write_quads(iter(quads), format, output, {**PREFIXES, "": "urn:x:"})
    return output.getvalue()


def assert_storable(quads):
    store = ox.Store()
    store.extend(to_quads(quads))
    assert {from_quad(quad) for quad in store} == set(quads)
    assert all(str(to_node(term)) == term for quad in quads for term in quad if term)


class TestNaming:
    @pytest.mark.parametrize("format", Format)
    def test_a_format_is_found_by_its_own_name_and_media_type(self, format):
        assert Format.named(format.value) is Format.of_media_type(format.media_type) is format

    def test_aliases_case_and_parameters_are_accepted(self):
        assert Format.named("JSON-LD") is Format.JSONLD
        assert Format.named("ttl") is Format.of_media_type("Text/Turtle ; charset=utf-8")
        assert Format.of_media_type("application/xml") is Format.RDFXML

    @pytest.mark.parametrize(
        ("path", "format"),
        [
            ("A.TTL", Format.TURTLE),
            ("a.n3", Format.TURTLE),
            ("v1.2.nt.GZ", Format.NTRIPLES),
            ("a.owl.bz2", Format.RDFXML),
            ("a.json.xz", Format.JSONLD),
        ],
    )
    def test_the_extension_names_the_format(self, path, format):
        assert Format.of_path(path) is format

    @pytest.mark.parametrize("find", [Format.named, Format.of_media_type, Format.of_path])
    @pytest.mark.parametrize("unknown", ["a.csv", "a.gz", ""])
    def test_an_unknown_format_is_refused_with_the_known_ones(self, find, unknown):
        with pytest.raises(UnsupportedFormat, match="trig"):
            find(unknown)

    def test_a_source_can_cross_to_another_process(self):
        source = Source.of_file("my data.ttl.gz")
        assert pickle.loads(pickle.dumps(source)) == source
        assert source.base.endswith("/my%20data.ttl.gz")

    @pytest.mark.parametrize("fault", [{"base": "a b"}, {"compression": "br"}])
    def test_a_source_refuses_what_it_could_not_read_with(self, fault):
        with pytest.raises(DoxaError):
            replace(Source.of_file("a.ttl"), **fault)


DOCUMENTS = {
    "a.nt": f"# a comment\n{LINE}",
    "a.nq": LINE,
    "a.ttl": "@prefix x: <urn:x:> .\nx:a x:p x:b .\n",
    "a.trig": f"{{\n{LINE}}}\n",
    "a.rdf": about_a('<p rdf:resource="urn:x:b"/>', '<?xml version="1.0"?>\n'),
    "a.jsonld": '{"@id": "urn:x:a",\n"urn:x:p": {"@id": "urn:x:b"}}\n',
}


class TestFiles:
    @pytest.mark.parametrize("name", DOCUMENTS)
    def test_a_byte_order_mark_and_windows_line_ends_change_nothing(self, read, name):
        assert read(name, "\ufeff" + DOCUMENTS[name].replace("\n", "\r\n")) == [QUAD]

    @pytest.mark.parametrize("name", DOCUMENTS)
    def test_another_encoding_is_named_as_the_cause(self, read, name):
        with pytest.raises(BadInput, match=rf"{name}.*ine \d.*UTF-8"):
            read(name, DOCUMENTS[name].replace("x:b", "x:é").encode("latin-1"))

    @pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
    @pytest.mark.parametrize("name", ["a.nt", "a.ttl", "a.rdf", "a.jsonld"])
    def test_compressed_files_are_read_whole_or_refused(self, save, name, suffix, module):
        packed, counts = module.compress(DOCUMENTS[name].encode()), []
        assert read_source(save(f"{name}.{suffix}", packed), progress=counts.append) == [QUAD]
        assert sum(counts) == len(packed)
        for damaged in (packed[:-6], packed[:20] + b"\xff" * 30, DOCUMENTS[name]):
            with pytest.raises(BadInput, match="cut short, damaged"):
                read_source(save(f"{name}.{suffix}", damaged), warnings=[])

    def test_the_cap_is_on_the_decompressed_size(self, save):
        source = save("a.ttl.gz", gzip.compress(LINE.encode() * 100))
        assert len(read_source(replace(source, max_bytes=len(LINE) * 100))) == 100
        with pytest.raises(TooLarge, match="DOXA_MAX_UPLOAD_BYTES"):
            read_source(replace(source, max_bytes=len(LINE) * 100 - 1))

    def test_a_missing_file_is_named(self, tmp_path):
        with pytest.raises(BadInput, match=r"gone\.ttl: No such file"):
            read_source(Source.of_file(tmp_path / "gone.ttl"))

    def test_a_large_file_streams_in_batches_that_share_their_terms(self, save):
        source = save(
            "a.nt",
            f"_:x {P} {B} .\n" * 60_000
            + "\n"
            + f"_:x {P} {B} .\n" * 60_000
            + f"_:x  {P} {B}.\n<oops",
        )
        batches = read_quads(source, Settings(), warn=pytest.fail, progress=lambda count: None)
        first, second = next(batches), next(batches)
        assert len(first) == len(second) == 2000
        assert all(a is b for a, b in zip(first[0], second[-1], strict=True))
        with pytest.raises(BadInput, match="line 120003:"):
            list(batches)
        assert len(set(read_source(source, warnings=[]))) == 1

    @pytest.mark.parametrize("name", ["a.nt", "a.ttl", "a.rdf"])
    def test_a_term_too_long_to_store_is_refused(self, read, name):
        text = "x" * 17_000_000
        content = about_a(f"<p>{text}</p>") if name == "a.rdf" else f'{A} {P} "{text}" .\n'
        with pytest.raises(DoxaError, match="longer than 16,000,000 bytes"):
            read(name, content)


class TestTerms:
    def test_a_file_of_prefixes_alone_has_no_quads(self, read):
        assert read("a.ttl", "@prefix : <urn:x:> .") == []

    def test_relative_iris_resolve_against_the_file(self, save):
        source = save("a.ttl", f"<#me> {P} {B} .")
        assert read_source(source)[0][0] == f"<{source.path.as_uri()}#me>"
        with pytest.raises(BadInput, match="line 1"):
            read_source(replace(source, base=None))

    @pytest.mark.parametrize("name", ["a.nt", "a.ttl"])
    def test_blank_nodes_are_fresh_on_each_read(self, read, name):
        [first], [second] = (read(name, f"_:x {P} _:x .\n") for _ in range(2))
        assert is_blank(first[0])
        assert first[0] == first[2] != second[0]

    @settings(max_examples=300, derandomize=True, deadline=None)
    @given(st.data())
    def test_the_short_cut_through_ntriples_agrees_with_the_parser(self, read, data):
        terms = st.sampled_from(
            [A] * 12
            + ['"x"', '"a b ."', '"x"@EN', '"x"@en', f'"x"^^{XSD.string}', f'"01"^^{XSD.int}']
            + [r'"\u00e9\n"', r"<urn:x:\u00e9>", '"\t"', '"a"b"', '"', "", "<a b>", "<r>", "<a:"]
            + [f'"x" . {A} {P} "y"', f"{A} {G}", '"x" .#', '"x" .\r#', '"x"@en--ltr', '"a .\nb"']
        )
        line = st.tuples(terms, terms, terms, st.sampled_from([".\n"] * 6 + [".", "\n", ".\n\n"]))
        text = "".join(map(" ".join, data.draw(st.lists(line, min_size=1, max_size=2))))
        try:
            expected = [from_quad(quad) for quad in ox.parse(text, ox.RdfFormat.N_TRIPLES)]
        except SyntaxError:
            with pytest.raises(BadInput):
                read("a.nt", text)
        else:
            assert read("a.nt", text) == expected


class TestFaults:
    @pytest.mark.parametrize("name", ["a.nt", "a.nq"])
    @pytest.mark.parametrize(
        "fault",
        [
            f"{A} {P} .",
            f"{A} {P}",
            f"{A} {P} {A}",
            f'{A} {P} "open .',
            f"{A} _:p {B} .",
            f"{A} {P} <urn:x:a b> .",
            f"{A} {P} <relative> .",
            rf"{A} {P} <urn:x:\u003E> .",
            f'{A} {P} "1"^^<a b> .',
            f"{A} {P} <<( {A} {P} {B} )>> .",
            f'{A} {P} "x"@en--ltr .',
        ],
    )
    def test_a_bad_line_is_refused_or_alone_skipped(self, read, name, fault):
        content, warnings = f"{LINE}{fault}\n{LINE}", []
        with pytest.raises(BadInput, match=rf"{name}.*--lenient"):
            read(name, content)
        assert read(name, content, warnings) == [QUAD, QUAD]
        assert len(warnings) == 1

    @pytest.mark.parametrize("name", ["a.nt", "a.nq", "a.ttl", "a.trig"])
    def test_a_syntax_error_names_the_file_and_line(self, read, name):
        with pytest.raises(BadInput, match=f"{name}, line 2: ") as refusal:
            read(name, f"{LINE}{A} {P} .\n{LINE}")
        assert refusal.value.code == "syntax-error"

    def test_lenient_turtle_goes_on_after_a_bad_statement(self, read):
        warnings = []
        assert read("a.ttl", f"{LINE}no:a {P} {B} .\n{LINE}<a b> {P} 1 .", warnings) == [QUAD] * 2
        assert "line 2" in warnings[0]
        assert "a b" in warnings[1]

    def test_lenient_trig_never_moves_a_triple_out_of_its_graph(self, read):
        content = f'{G} {{ {LINE} no:a {P} 1 . {A} {P} "secret" . }} . {B} {{ {LINE} }}'
        warnings = []
        kept = [(A, P, B, G), (A, P, '"secret"', G), (A, P, B, B)]
        assert read("a.trig", content, warnings) == kept
        assert "no:" in warnings[0]

    def test_an_odd_language_tag_is_kept_when_lenient_and_can_be_stored(self, read):
        content, warnings = f'{A} {P} "x"@es-a, "y"@es-a .', []
        with pytest.raises(BadInput, match=r"line 1: invalid language tag.*--lenient"):
            read("a.ttl", content)
        quads = read("a.ttl", content, warnings)
        assert [quad[2] for quad in quads] == ['"x"@es-a', '"y"@es-a']
        assert len(warnings) == 1
        assert_storable(quads)

    @pytest.mark.parametrize("depth", [1, 50_000])
    @pytest.mark.parametrize("name", ["a.nt", "a.ttl"])
    def test_triple_terms_are_refused_at_any_depth(self, read, name, depth):
        with pytest.raises(BadInput, match="triple term"):
            read(name, f"{A} {P} {f'<<( {A} {P} ' * depth}{B}{' )>>' * depth} .\n")

    def test_strings_may_look_like_triple_terms(self, read):
        text = literal("1<<(n) " * 500)
        assert read("a.ttl", f"{A} {P} {text} .") == [(A, P, text, NO_GRAPH)]

    @needs("ics-chart")
    def test_the_geological_time_scale_needs_lenient_for_one_tag(self):
        source, warnings = Source.of_file(DATA / "ics-chart" / "chart.ttl"), []
        with pytest.raises(BadInput, match=r"chart\.ttl, line 27: .*--lenient"):
            read_source(source)
        quads = read_source(source, warnings)
        assert len(set(quads)) == 12_998
        assert len(warnings) == 1
        assert_storable([quad for quad in quads if quad[2].endswith("@es-a")])


class TestRdfXml:
    @pytest.mark.parametrize("quote", "'\"")
    def test_entities_expand_however_they_are_quoted(self, read, quote):
        dtd = '<!DOCTYPE rdf:RDF [<!ENTITY u "urn:"><!ENTITY x "&u;x:">]>'.replace('"', quote)
        assert read("a.owl", about_a('<p rdf:resource="&x;b"/>', dtd)) == [QUAD]

    @pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
    def test_a_declared_encoding_is_honoured(self, read, encoding):
        content = about_a("<p>é</p>", f'<?xml version="1.0" encoding="{encoding}"?>')
        assert read("a.rdf", content.encode(encoding))[0][2] == '"é"'

    def test_text_and_languages_survive(self, read):
        body = '<p xml:lang="EN"> <![CDATA[<&]]>&#13;</p><p xml:lang="">x</p>'
        assert [quad[2] for quad in read("a.rdf", about_a(body))] == [r'" <&\r"@en', '"x"']

    @pytest.mark.parametrize("use", ["<p>&e9;</p>", '<p rdf:resource="&e9;"/>'])
    def test_an_entity_bomb_is_refused(self, read, use):
        entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
        dtd = f'<!DOCTYPE r [<!ENTITY e0 "{"x" * 1000}">{entities}]>'
        with pytest.raises(BadInput, match="entities expand"):
            read("a.rdf", about_a(use, dtd), warnings=[])

    @pytest.mark.parametrize(
        "dtd", ['[<!ENTITY e SYSTEM "{}">]', 'SYSTEM "{}"', '[<!ENTITY % d SYSTEM "{}"> %d;]']
    )
    def test_nothing_outside_the_file_is_opened(self, save, read, dtd):
        prolog = f"<!DOCTYPE r {dtd.format(save('other.xml', 'text').base)}>"
        with pytest.raises(BadInput, match="never opens"):
            read("a.rdf", about_a("<p>&e;</p>", prolog), warnings=[])

    def test_nesting_is_limited(self, read):
        with pytest.raises(BadInput, match="DOXA_MAX_NESTING=100"):
            read("a.rdf", rdfxml("<T><p>" * 50 + "</p></T>" * 50))

    @pytest.mark.parametrize(
        "fault", ["<p>x</q>", '<p rdf:resource="a b"/>', '<p xml:lang="a b">x</p>', "<no:p/>"]
    )
    def test_a_fault_names_its_line_and_lenient_keeps_what_came_before(self, read, fault):
        content, warnings = about_a(f'<p rdf:resource="urn:x:b"/>\n{fault}'), []
        with pytest.raises(BadInput, match=r"a\.rdf, line 4: "):
            read("a.rdf", content)
        assert read("a.rdf", content, warnings) == [QUAD]
        assert len(warnings) == 1

    def test_a_truncated_file_is_refused(self, read):
        with pytest.raises(BadInput, match="not well-formed"):
            read("a.rdf", DOCUMENTS["a.rdf"].removesuffix("</rdf:RDF>\n"))


@pytest.mark.parametrize("format", Format)
class TestWriting:
    def test_terms_come_back_as_they_were_written(self, read, format):
        objects = [
            *(B, "<https://schema.org/>", "<urn:doxa:entity:a.>", "<urn:doxa:entity://a>"),
            *('"é"@fr-ca', '""', '" "', literal(' "a"  .\r\n\t<&\\')),
            *(literal(text, XSD.decimal) for text in ("19.90", "20", "+.5")),
            *(literal(text, XSD.integer) for text in ("01", "not a number")),
            *(literal("3", XSD.nonNegativeInteger), literal("1", XSD.boolean)),
            *(literal("1e0", XSD.double), literal('{"b": 1.0, "a": 2}', RDF.JSON)),
        ]
        graphs = (NO_GRAPH, G) if format.holds_graphs else (G,)
        quads = [(A, p, o, g) for g in graphs for p in (RDF.type, P) for o in objects]
        expected = quads if format.holds_graphs else [(*quad[:3], NO_GRAPH) for quad in quads]
        assert sorted(read(f"a.{format.value}", written(quads, format))) == sorted(expected)

    def test_blank_nodes_keep_their_links(self, read, format):
        quads = [(A, P, "_:b1", NO_GRAPH), ("_:b1", P, B, NO_GRAPH)]
        first, second = read(f"a.{format.value}", written(quads, format))
        assert is_blank(first[2])
        assert first[2] == second[0]

    def test_no_quads_make_a_valid_file(self, read, format):
        assert read(f"a.{format.value}", written([], format)) == []


@pytest.mark.parametrize(
    "quad", [(A, P, literal("\x01"), G), (A, "<urn:x:1>", B, G), (A, RDF.about, B, G)]
)
def test_what_rdfxml_cannot_say_is_refused_rather_than_garbled(quad):
    with pytest.raises(DoxaError, match="Turtle"):
        written([quad], Format.RDFXML)


@pytest.mark.parametrize("warnings", [None, []], ids=["strict", "lenient"])
@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.nt", gzip.compress(LINE.encode()), "name in .gz"),
        ("a.nt", bz2.compress(LINE.encode()), "name in .bz2"),
        ("a.rdf", lzma.compress(LINE.encode()), "name in .xz"),
        ("a.ttl", "\n<!DOCTYPE html>\n<title>Not Found</title>", "a web page"),
        ("a.ttl", about_a("<p>1</p>"), "--format rdfxml"),
        ("a.owl", f"# Cats\n\n@prefix : <urn:x:> .\n{LINE}", "--format turtle"),
        ("a.ttl", "version https://git-lfs.github.com/spec/v1\nsize 9\n", "git lfs pull"),
        ("a.owl", '<?xml version="1.0"?>\n<Ontology xmlns="o:" ontologyIRI="o:"/>', "OWL/XML"),
        ("a.owl", '<Ontology xmlns="o:">\n<Prefix name="" IRI="o:"/></Ontology>', "OWL/XML"),
        ("a.owl", "Prefix(:=<urn:x:>)\nOntology(<urn:x:o>)", "functional syntax"),
        ("a.owl", "Prefix: : <urn:x:>\nOntology: <urn:x:o>", "Manchester syntax"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_misnamed_file_is_refused_as_what_it_is(save, name, content, advice, warnings):
    with pytest.raises(BadInput, match=advice):
        read_source(save(name, content), warnings)
