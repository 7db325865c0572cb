"""What the readers give the pages. It is also the pages' JSON."""

from typing import NotRequired, TypeAlias

from typing_extensions import TypedDict

from doxa.features.graphs.results import Explanation
from doxa.rdf.terms import Term
from doxa.results import Result
from doxa.store.views.results import Statement

Labels: TypeAlias = dict[Term, str]


class Person(Result):
    id: str
    label: str
    tier: str


class Belief(Statement):
    stale: bool


class Fact(Belief):
    inferred: bool


class Resource(Result):
    resource: Term
    is_predicate: bool
    outgoing: list[Fact]
    incoming: list[Fact]
    more: bool
    labels: Labels
    entity: NotRequired[dict[str, str]]


Members = TypedDict("Members", {"class": Term, "members": list[Term], "count": int, "more": bool})


class Overview(Result):
    classes: list[Members]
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
