"""Random shapes, and random facts for them to judge."""

from tests.shacl.support import turtle

NODES = [":a", ":b", ":c", ":d", "_:e"]
LINKS, NUMBERS, CLASSES = [":p", ":q"], [":m", ":n"], [":A", ":B", ":C"]

FACTS = [
    list(turtle("".join(f"{s} {p} {o} ." for s in subjects for p in predicates for o in objects)))
    for subjects, predicates, objects in [
        (NODES, LINKS, NODES),
        (NODES, LINKS, NODES),
        (NODES, NUMBERS, [1, 2, 3]),
        (NODES, ["a"], CLASSES),
        (NODES, ["a"], CLASSES),
        (CLASSES, ["rdfs:subClassOf"], CLASSES),
    ]
]

QUERIES = [
    "$this {p} ?value . ?value a {C}",
    "?value {q} ?x . ?x {p} $this",
    "$this {p} ?x . ?value {q} ?x . FILTER (?value != $this)",
    "$this {m} ?value . ?other {m} ?value . FILTER (?other != $this)",
    "$this {p}/^{q}/{m} ?value . FILTER (?value > 1)",
    "$this ({p}|^{q})+ ?value . ?value {m} 1",
    "?value {p}*/{q} $this",
    "$this !{p} ?value . ?value a {C}",
    "$this ?any ?value . ?value {q} :a",
    "$this {p} ?value . FILTER NOT EXISTS {{ ?value {q} ?x . ?x a {C} }}",
    "$this {p} ?value . FILTER NOT EXISTS {{ ?value {q} ?x FILTER NOT EXISTS {{ ?x {m} 2 }} }}",
    "$this {p} ?value . OPTIONAL {{ ?value {q} ?x . ?x {m} ?y }} FILTER (!BOUND(?y))",
    "OPTIONAL {{ $this {p} ?x }} ?x {m} ?value",
    "{{ $this {p} ?x }} UNION {{ ?x {q} $this }} ?x {m} ?value",
    "{{ $this {p} ?x }} UNION {{ $this {q} ?y }} ?x {m} ?value",
    "$this {p} ?x . BIND (?x AS ?y) ?y {m} ?value",
    "$this {m} ?value . :a {m} ?limit . FILTER (?value > ?limit)",
    "?value a {C} . FILTER NOT EXISTS {{ $this {p} ?value }}",
    "{{ SELECT $this (SUM(?v) AS ?value) {{ $this {p} ?x . ?y {q} ?x ; {m} ?v }} GROUP BY $this }}"
    " FILTER (?value > 2)",
    "{{ SELECT $this ?x (COUNT(?y) AS ?n) {{ $this {p} ?x . ?y {q} ?x }} GROUP BY $this ?x }}"
    " ?x {m} ?value . FILTER (?value <= ?n)",
]

COMPONENT = """
:LinksTo a sh:ConstraintComponent ; sh:parameter [ sh:path <http://x.example/linksBy> ] ;
    sh:validator [ sh:ask "PREFIX : <urn:x:> ASK { $value $linksBy ?x . ?x a :A }" ] .
"""


class Author:
    """Writes random shapes, which may call on each other."""

    def __init__(self, random):
        self.pick, self.random = random.choice, random

    def shapes(self):
        return COMPONENT + "".join(f":S{n} {self.target()} ; {self.body(2)} ." for n in (0, 1))

    def target(self):
        return self.pick(
            [
                f"sh:targetClass {self.pick(CLASSES)}",
                f"sh:targetSubjectsOf {self.pick(LINKS + NUMBERS)}",
                f"sh:targetObjectsOf {self.pick(LINKS + NUMBERS)}",
                "sh:targetNode :a, :b",
            ]
        )

    def path(self, depth=2):
        if not depth or self.random.random() < 0.4:
            return self.pick(
                [*LINKS, *LINKS, *NUMBERS, f"[ sh:inversePath {self.pick(LINKS + NUMBERS)} ]"]
            )
        a, b = self.path(depth - 1), self.path(depth - 1)
        repeats = (f"[ sh:{kind}Path {a} ]" for kind in ("zeroOrMore", "oneOrMore", "zeroOrOne"))
        return self.pick(
            [f"({a} {b})", f"({a} {b})", f"[ sh:alternativePath ({a} {b}) ]", *repeats]
        )

    def shape(self, depth):
        return (
            self.pick([":S0", ":S1"]) if self.random.random() < 0.1 else f"[ {self.body(depth)} ]"
        )

    def body(self, depth):
        """What a node shape says."""
        properties = [
            lambda: f"sh:property [ sh:path {self.path()} ; {self.of_values(depth)} ]"
        ] * 4
        return self.pick(
            [
                *properties,
                self.sparql,
                self.sparql,
                lambda: self.of_each(depth),
                lambda: f"<http://x.example/linksBy> {self.pick(LINKS)}",
                lambda: f"sh:property {self.qualified(depth)}, {self.qualified(depth)}",
                lambda: f"sh:property [ sh:path :m ; sh:lessThan{self.pick(['', 'OrEquals'])} :n ]",
            ]
        )()

    def of_values(self, depth):
        if self.random.random() < 0.5:
            return self.of_each(depth)
        p = self.pick(LINKS)
        return self.pick(
            [
                "sh:minCount 2",
                "sh:maxCount 1",
                "sh:hasValue :a",
                f"sh:equals {p}",
                f"sh:disjoint {p}",
            ]
        )

    def of_each(self, depth):
        if not depth or self.random.random() < 0.4:
            classes = (f"sh:class {kind}" for kind in CLASSES)
            closed = "sh:closed true ; sh:ignoredProperties (:p rdf:type)"
            return self.pick([*classes, closed, "sh:nodeKind sh:IRI", "sh:in (:a :b 1)"])
        a, b = self.shape(depth - 1), self.shape(depth - 1)
        lists = (f"sh:{keyword} ({a} {b})" for keyword in ("and", "or", "xone"))
        return self.pick([f"sh:node {a}", f"sh:not {a}", *lists])

    def qualified(self, depth):
        shape, bound = self.of_each(max(depth - 1, 0)), self.pick(["Min", "Max"])
        return f"""[ sh:path {self.pick(LINKS)} ; sh:qualifiedValueShape [ {shape} ] ;
            sh:qualified{bound}Count 1 ; sh:qualifiedValueShapesDisjoint true ]"""

    def sparql(self):
        p, q, m, kind = map(self.pick, (LINKS, LINKS, NUMBERS, CLASSES))
        where = self.pick(QUERIES).format(p=p, q=q, m=m, C=kind)
        return f'sh:sparql [ sh:select "PREFIX : <urn:x:> SELECT $this ?value {{ {where} }}" ]'


def facts(random, count):
    return dict.fromkeys(random.choice(random.choice(FACTS)) for _ in range(count))
