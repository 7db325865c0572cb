"""An expression has one value in a query, an update, a constraint, an effect and a rule."""

import re
from typing import NamedTuple

import pytest

from doxa.rdf.terms import canonical, datatype_of, is_iri, literal, text_of
from doxa.rdf.values import NoValue, identity
from doxa.rdf.vocabulary import RDF
from doxa.sparql.algebra import Aggregate
from doxa.sparql.evaluator.aggregates import aggregate
from tests.reasoner.ontologies import seeds
from tests.sparql.values.generator import Generator
from tests.sparql.values.packs import action_class, constraint, table
from tests.sparql.values.support import evaluated, queried, selected, term

TERM = re.compile(r'"(?:[^"\\]|\\.)*"\S*|\S+')
PLACES = ("query", "update", "constraint", "effect", "rule")
DESCRIBED = "CONCAT(COALESCE(STR(DATATYPE(?r)), ''), ' ', COALESCE(LANG(?r), ''), ' ', STR(?r))"


class Case(NamedTuple):
    expression: str
    values: dict
    over: tuple = ()
    """The values of `?v`, for an aggregate."""

    def facts(self, n):
        said = [f"v:{name[1:]} {value}" for name, value in self.values.items()]
        said += [f"v:item [ v:v {value} ]" for value in self.over]
        return f"v:case{n} v:updated v:old ; v:effected v:old ; {' ; '.join(said)} ."

    def pattern(self, n):
        if self.over:
            return f"{{ SELECT ({self.expression} AS ?r) {{ v:case{n} v:item/v:v ?v }} }}"
        said = "".join(f"v:case{n} v:{name[1:]} {name} . " for name in self.values)
        return f"v:case{n} v:item v:none . {said} BIND ({self.expression} AS ?r)"


def described(found):
    """As DESCRIBED gives it."""
    if found is None or is_iri(found):
        return found and f"  {text_of(found)}"
    tag = found.rpartition("@")[2] if datatype_of(found) == RDF.langString else ""
    return f"{text_of(datatype_of(found))} {tag} {text_of(found)}"


def from_json(cell):
    if cell["type"] == "uri":
        return f"<{cell['value']}>"
    tag = f"@{cell['xml:lang']}" if "xml:lang" in cell else ""
    return literal(cell["value"], cell.get("datatype") and f"<{cell['datatype']}>") + tag


def replacing(n, case, predicate):
    slot = f"v:case{n} v:{predicate}"
    where = f"{slot} ?old . {case.pattern(n)}"
    return f"DELETE {{ {slot} ?old }} INSERT {{ {slot} ?r }} WHERE {{ {where} }}"


def everywhere(shop, cases):
    """For each case, its result in each place. None is an error, met as that place should."""
    turtle, files = "", {}
    for n, case in enumerate(cases):
        query = f"SELECT $this ?value {{ {case.pattern(n)} BIND ({DESCRIBED} AS ?value) }}"
        turtle += action_class(f"Ask{n}") + constraint(query, f"Ask{n}") + action_class(f"Do{n}")
        files[f"effects_Do{n}"] = replacing(n, case, "effected")
        if not case.over:
            files[f"rules_r{n}"] = f"CONSTRUCT {{ v:case{n} v:ruled ?r }} {{ {case.pattern(n)} }}"
    shop.install(turtle, **files)
    anchors = "".join(f"v:case{n} v:item v:none . " for n in range(len(cases)))
    shop.update(f"INSERT DATA {{ {anchors} {' '.join(c.facts(n) for n, c in enumerate(cases))} }}")

    def only(pattern):
        found = [row["r"] for row in shop.rows(f"SELECT ?r {{ {pattern} }}") if row]
        assert len(found) <= 1
        return described(from_json(found[0])) if found else None

    for n, case in enumerate(cases):
        warned = "warnings" in shop.update(replacing(n, case, "updated"))
        [violation] = shop.validate(f"Ask{n}")["violations"]
        is_error = violation["constraint"] == "doxa:EvaluationError"
        committed, effected = shop.act(f"Do{n}")["committed"], only(f"v:case{n} v:effected ?r")
        results = {
            "query": only(case.pattern(n)),
            "update": only(f"v:case{n} v:updated ?r"),
            "constraint": None if is_error else violation["value"],
            "effect": effected if committed else None,
        }
        assert warned == (results["update"] is None), case
        assert committed or effected == f"  urn:{shop.name}:old", case
        yield results if case.over else results | {"rule": only(f"v:case{n} v:ruled ?r")}


def test_the_samples_have_their_results_everywhere(shop):
    rows = table("expressions.tsv")
    cases = [
        Case(
            row["expression"],
            dict(zip(["?a", "?b", "?c"], TERM.findall(row["abc"]), strict=False)),
            tuple(TERM.findall(row["over"])),
        )
        for row in rows
    ]
    for row, results in zip(rows, everywhere(shop, cases), strict=True):
        right = None if row["result"] == "ERROR" else described(canonical(term(row["result"])))
        assert results == dict.fromkeys(results, right), row


@pytest.mark.parametrize("seed", seeds(1))
def test_generated_expressions_have_one_result_everywhere(shop, seed):
    generator = Generator(seed)
    cases = [Case(*generator.case()) for _ in range(60)]
    seen = set()
    for case, results in zip(cases, everywhere(shop, cases), strict=True):
        assert results == dict.fromkeys(PLACES, results["query"]), case
        seen.add(results["query"] and results["query"].split()[0])
    assert None in seen and len(seen) > 6


def test_generated_aggregates_have_one_result_everywhere(shop):
    generator, cases = Generator(3), []
    for kind in ("money", "instant", "span", "text"):
        for total in ("SUM(?v)", "AVG(DISTINCT ?v)", "MIN(?v)", "MAX(?v)", "COUNT(DISTINCT ?v)"):
            cases.append(Case(total, {}, tuple(generator.value(kind) for _ in range(6))))
    for case, results in zip(cases, everywhere(shop, cases), strict=True):
        assert results == dict.fromkeys(results, results["query"]), case


@pytest.mark.parametrize("function", ["SUM", "MIN", "MAX"])
def test_an_aggregate_is_the_same_whichever_values_oxigraph_takes(function):
    generator = Generator(4)
    for n in range(300):
        kind = ("money", "instant", "span", "date")[n % 4]
        over = [generator.value(kind) for _ in range(generator.chance.randrange(5))]
        table = f"VALUES ?v {{ UNDEF {' '.join(over)} }}"
        try:
            right = aggregate(Aggregate(function, "?v"), [canonical(term(v)) for v in over])
        except NoValue:
            right = None
        found = selected(f"{function}(?v)", table)
        assert (found and identity(found)) == (right and identity(right)), over


@pytest.mark.parametrize("seed", seeds(1))
def test_oxigraph_is_trusted_only_where_it_agrees_with_the_evaluator(seed):
    generator = Generator(seed)
    for n in range(1200):
        expression, values = generator.case(n % 3)
        assert queried(expression, values) == evaluated(expression, values), (expression, values)
