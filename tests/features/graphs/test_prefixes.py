"""The prefixes of loaded files: which are remembered, who is shown them, and when they go."""

import gzip

import pytest

from doxa.features.graphs.prefixes import known_prefixes
from doxa.rdf.formats import Source
from doxa.rdf.formats.prefixes import declared_prefixes
from doxa.settings import Settings
from tests.features.erasure.support import found_in

A, B = "https://a.example/ns#", "https://b.example/"

FILES = {
    "one-line.ttl": f"@prefix a: <{A}> . PREFIX b: <{B}> @prefix : <urn:x:> . @prefix c: <#> .",
    "decoys.trig.gz": f'''# @prefix no: <urn:no:> .
        @prefix a: <{A}> . a:s a:p "prefix no: <urn:no:>", """
        @prefix no: <urn:no:> . """ . prefix b: <{B}>''',
    "entities.rdf": f"""<!DOCTYPE r [<!ENTITY a "{A}">]><!-- xmlns:no="urn:no:" -->
        <r xmlns:a="&a;" xmlns:b='{B}'/>""",
    "context.jsonld": f"""{{"@context": {{"a": "{A}", "name": {{"@id": "a:name"}}, "b": "{B}"}},
        "no": "https://no.example/"}}""",
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_declares_prefixes(tmp_path, name):
    data = FILES[name].encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    assert declared_prefixes(Source.of_file(tmp_path / name), Settings()) == {"a": A, "b": B}


@pytest.fixture
def load(kb, tmp_path):
    def load(prefix, graph, base=None, **options):
        file = tmp_path / "data.ttl"
        base = base or f"https://{prefix}.example/"
        file.write_text(f"@prefix {prefix}: <{base}> . {prefix}:one <urn:p> 1 .")
        kb.load(file, graph=graph, **options)

    return load


def shown(kb):
    known = kb._session.read(known_prefixes)
    return {prefix: base for prefix, base in known.items() if ".example" in base}


def test_a_prefix_is_shown_only_with_its_graph(kb, load):
    stranger = kb.speaking_as(None)
    load("open", "urn:g:open")
    load("open", "urn:g:later", base=B)
    load("merger", "urn:g:plans", visibility="private")
    assert shown(stranger) == {"open": "https://open.example/"}
    assert shown(kb).keys() == {"open", "merger"}

    kb.update("DROP GRAPH <urn:g:plans>")
    assert shown(kb).keys() == {"open"}
    load("picnic", "urn:g:plans")
    assert shown(stranger).keys() == {"open", "picnic"}

    load("fresh", "urn:g:open", replace=True)
    assert shown(stranger).keys() == {"open", "picnic", "fresh"}
    assert shown(stranger)["open"] == B


def test_an_erasure_takes_the_prefixes_that_would_give_it_away(kb, load, tmp_path):
    load("zelda", "urn:g:people")
    load("stays", "urn:g:people")
    load("quagga", "urn:g:herd")
    kb.update("INSERT DATA { <https://stays.example/two> <urn:p> 2 }")
    for name in ("https://zelda.example/one", "https://stays.example/two", "urn:g:herd"):
        kb.erase(name)
    assert shown(kb).keys() == {"stays"}
    assert not found_in(tmp_path / "store", "quagga", '"zelda"')
