"""What the readers give the pages. It is also the pages' JSON."""

from typing import NotRequired, TypeAlias

from doxa.features.entities.results import PropertyChange
from doxa.features.graphs.results import Explanation
from doxa.rdf.terms import Term
from doxa.results import Result
from doxa.store.views.results import Clash, Statement

Labels: TypeAlias = dict[Term, str]


class Person(Result):
    id: str
    label: str
    tier: str


class Belief(Statement):
    stale: bool


class Fact(Belief):
    inferred: bool
    layout: bool
    """Whether it only keeps a record's order or form."""


class Resource(Result):
    resource: Term
    is_predicate: bool
    member_count: int
    outgoing: list[Fact]
    incoming: list[Fact]
    more: bool
    labels: Labels
    entity: NotRequired[dict[str, str]]
    has_history: NotRequired[bool]
    """Whether the reader may see it."""


class Match(Result):
    term: Term
    types: list[Term]
    snippet: NotRequired[str]


class Found(Result):
    q: str
    named: list[Match]
    hits: list[Match]
    size: int
    more: bool
    labels: Labels


class Branch(Result):
    term: Term
    equivalents: list[Term]
    count: int
    subclasses: list["Branch"]
    left_out: int
    """How many subclasses there was no room for."""


class Sampled(Result):
    term: Term
    count: int
    members: list[Term]


class Overview(Result):
    entities: list[Sampled]
    count: int
    classes: list[Branch]
    more: bool
    vocabulary: list[Branch]
    """The classes of RDF, OWL, SHACL and Doxa itself."""
    labels: Labels


class Members(Result):
    term: Term
    count: int
    matching: int
    members: list[Match]
    superclasses: list[Term]
    subclasses: list[Branch]
    more_subclasses: int
    labels: Labels


class History(Result):
    resource: Term
    is_deleted: bool
    references: list[str]
    """The properties whose values are ids of entities."""
    changes: list[PropertyChange]
    more: bool
    labels: Labels


class Finding(Result):
    focus: Term
    value: Term | None
    shape: Term
    message: str
    is_violation: bool


class FindingKind(Result):
    id: str
    shape: Term
    path: str | None
    constraint: Term
    is_violation: bool
    count: int


class Quality(Result):
    violation_count: int
    warning_count: int
    kinds: list[FindingKind]
    more_kinds: bool
    matching: int
    findings: list[Finding]
    notes: list[str]
    clash_count: int
    clashes: list[Clash]
    labels: Labels


class Named(Result):
    terms: dict[str, Term]
    labels: Labels


class LabelledExplanation(Explanation):
    labels: Labels


class Table(Result, total=False):
    """An ASK has an `answer`, and any other query the fields after it."""

    form: str
    seconds: float
    answer: bool
    columns: list[str]
    rows: list[list[Term | None]]
    more: bool
    labels: Labels


class Status(Result):
    term: Term
    count: int
    meaning: str


class Node(Result):
    term: Term
    statuses: list[Term]
    marks: list[Term]
    stale: bool


class Network(Result):
    nodes: list[Node]
    edges: list[Belief]


class BeliefGraph(Network):
    statuses: list[Status]
    left_out: int
    facts: list[Belief]
    more: bool
    stale: int


class Step(Result):
    commit: int
    time: str
    by: str | None
    """Who made the commit. None is the operator."""
    is_reset: bool
    """Whether it left no belief."""
    verdict: dict[str, str | None] | None
    added: list[Statement]
    removed: list[Statement]
    reaffirmed: list[Statement]


class Beliefs(BeliefGraph):
    speaker: str
    believers: list[Person]
    state: Term
    commit: int
    steps: list[int]
    step: Step | None
    latest: NotRequired[Network | None]
    labels: Labels
