"""What the gate says: violations to act on, and the SHACL report that records them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from doxa.rdf.paths import Path
from doxa.rdf.record_names import RECORD, id_of
from doxa.rdf.terms import Term, Triple, is_blank, literal, text_of
from doxa.rdf.vocabulary import DOXA, PREFIXES, RDF, SH, XSD, shorten
from doxa.shacl.paths import spell, write_path

CANNOT_JUDGE = DOXA.EvaluationError
"""The `constraint` of a violation that says that the gate could not reach an answer."""


def show(term: Term, prefixes: Mapping[str, str] = PREFIXES) -> str:
    """A term for reading: a prefixed name, a record's id, a bare IRI, a blank label or text."""
    if term in RECORD:
        return id_of(term)
    short = shorten(term, prefixes)
    return short if short != term or is_blank(term) else text_of(term)


@dataclass(frozen=True)
class Violation:
    shape: Term
    """The nearest shape with a name."""
    constraint: Term
    focus: Term
    path: Term | None = None
    value: Term | None = None
    message: str = ""
    severity: Term = SH.Violation
    source_shape: Term | None = None
    """The shape that holds the constraint, blank or not."""
    source_constraint: Term | None = None
    complex_path: Path | None = field(default=None, repr=False)
    """What `path` stands for, when that is a blank node."""
    messages: tuple[Term, ...] = field(default=(), repr=False)
    """The shape's own messages, filled in, as literals in each of their languages."""
    details: tuple["Violation", ...] = ()
    """Why the value fails the shape that `sh:node` names."""

    @property
    def blocks(self) -> bool:
        return self.severity not in (SH.Warning, SH.Info)

    def as_json(self, prefixes: Mapping[str, str] = PREFIXES) -> dict[str, str | None]:
        path = self.path and show(self.path, prefixes)
        return {
            "shape": show(self.shape, prefixes),
            "constraint": show(self.constraint, prefixes),
            "focus": show(self.focus, prefixes),
            "path": spell(self.complex_path, prefixes) if self.complex_path else path,
            "value": self.value and show(self.value, prefixes),
            "message": self.message,
        }


def in_order(results: Iterable[Violation]) -> tuple[Violation, ...]:
    """The same order in every process."""

    def place(v: Violation) -> tuple[str, ...]:
        terms = v.focus, v.shape, v.path, v.constraint, v.value, v.message, v.source_shape
        return tuple(term or "" for term in (*terms, v.source_constraint))

    return tuple(sorted(results, key=place))


@dataclass(frozen=True)
class Report:
    violations: tuple[Violation, ...] = ()
    warnings: tuple[Violation, ...] = ()

    @classmethod
    def of(cls, results: Iterable[Violation]) -> "Report":
        ordered = in_order(results)
        return cls(tuple(v for v in ordered if v.blocks), tuple(v for v in ordered if not v.blocks))

    @property
    def conforms(self) -> bool:
        """Whether the change or action may go ahead."""
        return not self.violations

    @property
    def triples(self) -> list[Triple]:
        """The full SHACL report. As SHACL requires, a warning makes its `sh:conforms` false."""
        results = [*self.violations, *self.warnings]
        blanks = (f"_:report{n}" for n in count())
        report = next(blanks)
        triples = [
            (report, RDF.type, SH.ValidationReport),
            (report, SH.conforms, literal("false" if results else "true", XSD.boolean)),
        ]
        for result in results:
            triples.append((report, SH.result, _write_result(result, blanks, triples)))
        return triples


def _write_result(v: Violation, blanks: Iterator[Term], triples: list[Triple]) -> Term:
    node = next(blanks)
    said = [
        (RDF.type, SH.ValidationResult),
        (SH.resultSeverity, v.severity),
        (SH.sourceShape, v.source_shape or v.shape),
        (SH.sourceConstraintComponent, v.constraint),
        (SH.sourceConstraint, v.source_constraint),
        (SH.focusNode, v.focus),
        (SH.resultPath, write_path(v.complex_path, blanks, triples) if v.complex_path else v.path),
        (SH.value, v.value),
        *((SH.resultMessage, message) for message in v.messages or [literal(v.message)]),
        *((SH.detail, _write_result(detail, blanks, triples)) for detail in v.details),
    ]
    triples += [(node, p, o) for p, o in said if o]
    return node
