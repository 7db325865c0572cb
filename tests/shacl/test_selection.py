"""Random shapes and random changes: judging the delta must agree with judging the whole graph."""

from random import Random

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pyshacl.errors import ReportableRuntimeError

from doxa.rdf.graph import Graph
from doxa.shacl.gate import Gate
from doxa.shacl.report import CANNOT_JUDGE
from tests.shacl.random_shapes import Author, facts
from tests.shacl.support import NOW, X, results, turtle, view_of, whole_graph_report


def changes(random, count):
    """Each state with the next, and what was gained and lost between them."""
    before = list(facts(random, 18))
    for _ in range(count):
        gained = [fact for fact in facts(random, random.randint(0, 2)) if fact not in before]
        lost = random.sample(before, min(random.randint(0, 2), len(before)))
        after = [fact for fact in before if fact not in lost] + gained
        yield before, after, gained, lost
        before = after


@given(st.integers(0, 2**32))
@settings(max_examples=40, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
def test_each_change_is_judged_as_pyshacl_judges_the_whole_graph(seed):
    random = Random(seed)
    shapes = turtle(Author(random).shapes())
    gate, old = Gate(shapes, X), None
    for before, after, gained, lost in changes(random, 4):
        view = view_of(after)
        try:
            old = results(whole_graph_report(shapes, before)) if old is None else old
            new = results(whole_graph_report(shapes, after))
        except ReportableRuntimeError:  # Shapes that call on each other too deeply.
            reports = gate.check_all(view_of(before), NOW), gate.check_all(view, NOW)
            assert CANNOT_JUDGE in {v.constraint for report in reports for v in report.violations}
            return
        assert results(gate.check_all(view, NOW).triples) == new
        assert new - old <= results(gate.check_change(view, gained, lost, NOW).triples) <= new
        assert (
            results(gate.check_change(view, gained, lost, NOW, only_new=True).triples) == new - old
        )
        old = new


@given(st.integers(0, 2**32))
@settings(max_examples=150, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
def test_no_result_appears_at_a_node_that_was_not_selected(seed):
    """Without pySHACL, there is time for many more changes."""
    random = Random(seed)
    gate, old = Gate(turtle(Author(random).shapes()), X), None
    for before, after, gained, lost in changes(random, 15):
        old = set(gate.check_all(Graph(before), NOW).violations) if old is None else old
        new = set(gate.check_all(Graph(after), NOW).violations)
        assert new - old <= set(gate.check_change(Graph(after), gained, lost, NOW).violations)
        assert old - new <= set(gate.check_change(Graph(before), lost, gained, NOW).violations)
        old = new
