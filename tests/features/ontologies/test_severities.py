"""A severity that would be ignored is named when its pack is installed."""

import pytest

from doxa.features.ontologies import severity_lint
from doxa.packs.ontology import Ontology
from doxa.packs.pack import read_pack
from doxa.shacl.shapes import Shapes
from tests.features.beliefs.support import ok, register
from tests.features.ontologies.support import HEADER
from tests.outside_data import ROOT
from tests.servers import Server

WARN = "sh:severity sh:Warning"
OVER = 'sh:select "SELECT $this { $this lib:fee ?fee FILTER (?fee > 100) }"'
LIMIT = "sh:path lib:fee ; sh:maxInclusive 100"


def component(on_component="", on_validator=""):
    return f"""lib:Cap a sh:ConstraintComponent ; sh:parameter [ sh:path lib:cap ] ;
        sh:validator [ sh:ask "ASK {{ FILTER ($value <= $cap) }}" ; {on_validator} ] ;
        {on_component}"""


@pytest.fixture(scope="module")
def charge(tmp_path_factory):
    """Installs a shape. Gives its warnings of severities, and whether a fee of 150 then passes."""
    with Server(tmp_path_factory.mktemp("severities"), readers=1) as server:
        admin = register(server, "root", role_enum="admin")

        def charge(shape):
            pack = f"""{HEADER} lib:Charge a doxa:ActionClass . lib:fee a owl:DatatypeProperty .
                lib:Fields sh:targetClass lib:Charge ; sh:property [ sh:path lib:fee ] .
                lib:Rule sh:targetClass lib:Charge ; {shape} ."""
            installed = ok(admin.put("/ontologies/fees", json={"files": {"fees.ttl": pack}}))
            verdict = admin.post("/actions/validate", json={"@type": "Charge", "fee": 150}).json()
            return [w for w in installed["warnings"] if "sh:severity" in w], verdict["conforms"]

        yield charge


@pytest.mark.parametrize(
    ("shape", "remedy"),
    [
        (f"sh:sparql [ {WARN} ; {OVER} ]", "the shape that has the sh:sparql"),
        (f"{WARN} ; sh:property [ {LIMIT} ]", "each sh:property"),
        (f"sh:node [ sh:property [ {LIMIT} ; {WARN} ] ]", "the shape that calls"),
        (f"sh:node lib:Inner . lib:Inner {WARN} ; sh:sparql [ {OVER} ]", "the shape that calls"),
        *(
            (f"sh:{k} ( [ {LIMIT} ; {WARN} ] )", "the shape that calls")
            for k in ("and", "or", "xone")
        ),
        (f"sh:not [ sh:path lib:fee ; sh:minInclusive 101 ; {WARN} ]", "the shape that calls"),
        (
            "sh:property [ sh:path lib:fee ; sh:qualifiedMinCount 1 ; "
            f"sh:qualifiedValueShape [ sh:maxInclusive 100 ; {WARN} ] ]",
            "the shape that calls",
        ),
        *(
            (f"sh:property [ sh:path lib:fee ; lib:cap 100 ] . {cap}", "each shape that uses")
            for cap in (component(on_component=WARN), component(on_validator=WARN))
        ),
    ],
)
def test_a_warning_that_would_still_refuse_is_named(charge, shape, remedy):
    [warning], conforms = charge(shape)
    assert not conforms
    assert "sh:severity sh:Warning is ignored" in warning
    assert f"Put it on {remedy}" in warning


def test_a_violation_that_would_only_warn_is_named(charge):
    [warning], conforms = charge(f"{WARN} ; sh:sparql [ sh:severity sh:Violation ; {OVER} ]")
    assert conforms
    assert "lib:Rule: sh:severity sh:Violation is ignored" in warning


def test_an_unknown_severity_is_named(charge):
    [warning], conforms = charge(f"sh:property [ {LIMIT} ; sh:severity lib:Minor ]")
    assert not conforms
    assert "lib:Minor refuses" in warning


@pytest.mark.parametrize(
    ("shape", "conforms"),
    [
        (f"{WARN} ; sh:sparql [ {OVER} ]", True),
        (f"{WARN} ; sh:sparql [ {WARN} ; {OVER} ]", True),
        (f"{WARN} ; sh:property [ {LIMIT} ; {WARN} ]", True),
        (f"{WARN} ; sh:node [ sh:property [ {LIMIT} ] ]", True),
        (f"sh:property [ sh:path lib:fee ; lib:cap 100 ; {WARN} ] . {component()}", True),
        (f"sh:severity sh:Violation ; sh:property [ {LIMIT} ]", False),
    ],
)
def test_a_severity_that_holds_earns_no_warning(charge, shape, conforms):
    assert charge(shape) == ([], conforms)


def test_no_shipped_pack_has_an_ignored_severity():
    packs = [read_pack(folder.name) for folder in (ROOT / "ontology").iterdir() if folder.is_dir()]
    ontology = Ontology(packs)
    shapes = Shapes(ontology.graph, ontology.prefixes)
    assert packs
    assert [found for pack in packs for found in severity_lint.warnings(pack, shapes)] == []
