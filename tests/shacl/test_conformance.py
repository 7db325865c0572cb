"""The W3C SHACL test suite, and real shapes on their publishers' own examples."""

from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from pyshacl.errors import ReportableRuntimeError

from doxa.rdf.graph import Graph, objects, value
from doxa.rdf.terms import text_of
from doxa.rdf.vocabulary import SH, Namespace
from doxa.shacl import lint
from doxa.shacl.gate import Gate
from doxa.shacl.report import CANNOT_JUDGE
from tests.outside_data import DATA, needs
from tests.shacl.support import NOW, Writer, read, results, whole_graph_report

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
SHT = Namespace("http://www.w3.org/ns/shacl-test#")

SUITE = DATA / "shacl"
EXCEPTIONS = {
    "shapesGraph-001": "$shapesGraph is optional in SHACL, and pySHACL lacks it too",
    "minInclusive-003": "a time without a zone is in UTC, and so can be compared with any other",
}


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    with closing(Writer(tmp_path_factory.mktemp("store"))) as opened:
        yield opened


def suite():
    for path in sorted(SUITE.glob("*/*/*.ttl")):
        if "sht:Validate" in path.read_text(encoding="utf-8"):
            reason = EXCEPTIONS.get(path.stem)
            marks = [pytest.mark.xfail(reason=reason)] if reason else []
            yield pytest.param(path, id=str(path.relative_to(SUITE)), marks=marks)


@needs("shacl")
@pytest.mark.filterwarnings("ignore:Parsing weird boolean")
@pytest.mark.parametrize("path", list(suite()))
def test_w3c_suite_gives_the_expected_report(writer, path):
    manifest = read(path)
    [action], [expected] = objects(manifest, None, MF.action), objects(manifest, None, MF.result)

    def graph(role):
        file = Path(unquote(urlparse(text_of(value(manifest, action, role))).path))
        return manifest if file == path else read(file)

    shapes, data = graph(SHT.shapesGraph), graph(SHT.dataGraph)
    with writer.trying(data) as view:
        report = Gate(shapes).check_all(view, NOW)

    if expected == SHT.Failure:
        assert {violation.constraint for violation in report.violations} == {CANNOT_JUDGE}
        assert any("its query" in problem for problem in lint.problems(shapes))
        return
    triples = Graph(report.triples)
    assert results(triples) == results(manifest, expected)
    assert objects(triples, None, SH.conforms) == objects(manifest, expected, SH.conforms)
    for result in objects(manifest, expected, SH.result):
        messages = objects(manifest, result, SH.resultMessage)
        assert set(messages) <= set(objects(triples, None, SH.resultMessage))


@needs("dcat-ap")
@pytest.mark.parametrize(
    "file",
    ["shacl/dcat-ap-SHACL.ttl", "html/shacl/shapes.ttl", "html/shacl/shapes_recommended.ttl"],
)
def test_dcat_ap_examples_get_the_reports_that_pyshacl_gives(writer, file):
    shapes = read(DATA / "dcat-ap" / file)
    gate, sizes = Gate(shapes), []
    for path in sorted((DATA / "dcat-ap/html/examples").glob("*.ttl")):
        try:
            data = read(path)
        except SyntaxError:
            continue
        with writer.trying(data) as view:
            report = gate.check_all(view, NOW)
            assert gate.check_change(view, list(view.match(None, None, None)), [], NOW) == report
        try:
            assert results(report.triples) == results(whole_graph_report(shapes, data)), path.name
        except ReportableRuntimeError:  # One published property shape has no path.
            assert CANNOT_JUDGE in {violation.constraint for violation in report.violations}
        sizes.append(len(report.violations + report.warnings))
    assert len(sizes) >= 13 and any(sizes)
