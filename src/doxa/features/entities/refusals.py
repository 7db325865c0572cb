"""Refusals as the entity API gives them: a 422 lists its `validation_errors`."""

from collections.abc import Iterable, Mapping

from doxa.errors import Invalid
from doxa.rdf.terms import Term
from doxa.rdf.vocabulary import ENTITY, MEM, SH, shorten
from doxa.results import JsonObject
from doxa.shacl.report import Violation, show
from doxa.txn.consistency import refuse_clashes
from doxa.txn.draft import Draft, Edit
from doxa.txn.pipeline import judge, stage
from doxa.txn.shapes import HIDDEN, ShapesBroken

_NAMED_SHAPES = {
    "must conform to mem:Number": "must be a number",
    "must conform to mem:TimeZone": "must be an IANA time zone, such as Europe/Paris",
    "must conform to mem:Object": "must be an object",
    "must conform to mem:Url": "must be a URL",
    "needs at least 1 value": "is required",
}
_SHOW_VALUE = (
    SH.InConstraintComponent,
    SH.DatatypeConstraintComponent,
    SH.ClassConstraintComponent,
)


class InvalidEntity(Invalid):
    def as_json(self) -> JsonObject:
        return {"detail": self.extra, "code": self.code}


def invalid(faults: Iterable[str], code: str = "invalid-entity") -> InvalidEntity:
    faults = list(faults)
    return InvalidEntity(code, " ".join(faults), validation_errors=faults)


def commit(draft: Draft, edit: Edit, labels: Mapping[Term, str] = {}) -> None:
    """Stage an edit and judge it. `labels` name the entities that have no id yet."""
    try:
        stage(draft, edit)
        # A value of the wrong type can be a clash too, but the shapes say so more plainly.
        refuse_clashes(draft, judge(draft, tolerate_clashes=True))
    except ShapesBroken as broken:
        faults = (describe(v, draft.ontology.prefixes, labels) for v in broken.violations)
        raise invalid(dict.fromkeys(faults)) from None
    except Invalid as error:
        subject, colon, fault = error.detail.partition(": ")
        names = {shorten(term): label for term, label in labels.items()}
        raise invalid([names.get(subject, subject) + colon + fault], error.code) from None


def describe(v: Violation, prefixes: Mapping[str, str], labels: Mapping[Term, str] = {}) -> str:
    def name(term: Term) -> str:
        return ENTITY(term) if term in ENTITY else show(term, prefixes)

    message = v.message
    for formal, plain in _NAMED_SHAPES.items():
        message = message.replace(formal, plain)
    if v.path and v.path in MEM:
        message = message.removeprefix("mem:")
    if v.path and v.value and v.constraint in _SHOW_VALUE:
        message = f"{message.removesuffix('.')}, not {name(v.value)[:200]!r}."
    subject = name(v.shape) if v.focus == HIDDEN else labels.get(v.focus) or name(v.focus)
    return f"{subject}: {message}"
