"""The steps of a verdict: read → recognise → take in → check the shapes → try the effect."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import filterfalse
from typing import cast

from doxa.access.speakers import Scope, Speaker, Tier
from doxa.errors import DoxaError, Forbidden
from doxa.features.actions import results
from doxa.features.actions.case import Case
from doxa.features.actions.documents import PLAIN, read_document
from doxa.features.actions.effects import Effect, is_excused
from doxa.features.actions.intake import Action
from doxa.features.actions.recognition import Unrecognised, recognise
from doxa.features.actions.summary import summarise
from doxa.packs.action_classes import ActionClass
from doxa.rdf.terms import Term, literal, text_of
from doxa.rdf.vocabulary import DOXA, RDF, SCHEMA
from doxa.settings import Settings
from doxa.shacl.report import Report, Violation
from doxa.txn import pipeline
from doxa.txn.draft import Draft
from doxa.txn.shapes import ShapesBroken

_TIERS = {DOXA.User: Tier.USER, DOXA.Agent: Tier.AGENT}


class Purpose(Enum):
    VALIDATE = auto()
    COMMIT = auto()
    HOLD = auto()
    """For a call, whose effect waits until its tool has worked."""


@dataclass(frozen=True)
class Judgement:
    report: Report
    """Holds only what the speaker may see."""
    kind: ActionClass | None = None
    warnings: list[str] = field(default_factory=list)
    approval_for: tuple[Violation, ...] = ()
    effect: Effect | None = None
    """If the draft now holds it."""

    @property
    def needs_approval(self) -> bool:
        return bool(self.approval_for or (self.kind and self.kind.needs_approval))

    def is_in_shadow(self, settings: Settings) -> bool:
        return bool(self.kind and settings.is_in_shadow(self.kind.pack))

    def as_json(self, prefixes: Mapping[str, str]) -> results.Assessment:
        def shown(found: tuple[Violation, ...]) -> list[results.Violation]:
            """Results that read alike, such as two rows of one constraint, are listed once."""
            each = (_as_given(v).as_json(prefixes) for v in found)
            return cast(list[results.Violation], [*{tuple(v.values()): v for v in each}.values()])

        report = self.report
        warnings = [*self.warnings, *(warning.message for warning in report.warnings)]
        said: results.Assessment = {
            "conforms": report.conforms,
            "violations": shown(report.violations),
            "summary": summarise(report.violations) or "The action conforms.",
            "warnings": list(dict.fromkeys(warnings)),
        }
        if report.conforms and self.approval_for:
            said["approval_for"] = shown(self.approval_for)
        return said


def judge(draft: Draft, text: str, verdict: str, purpose: Purpose = Purpose.VALIDATE) -> Judgement:
    """Judge an action in an empty draft. If it conforms, the draft is left holding its effect."""
    return _abridged(_judge(draft, text, verdict, purpose), draft.settings)


def effect_of(draft: Draft, text: str, verdict: str) -> Effect:
    """Of an action that goes ahead whatever its shapes would say now."""
    document = read_document(text, draft.ontology, draft.settings)
    case = Case(draft, document, *recognise(document, draft.ontology, draft.settings))
    return Effect(case, verdict)


def _abridged(judgement: Judgement, settings: Settings) -> Judgement:
    """A verdict is logged, and a finding takes a hundred times the room of its cause."""
    report, most = judgement.report, settings.max_violations
    kept = Report(report.violations[:most], report.warnings[:most])
    judgement = replace(judgement, approval_for=judgement.approval_for[:most])
    if not (more := len(report.violations[most:]) + len(report.warnings[most:])):
        return judgement
    note = f"This verdict leaves out {more:,} more findings ({settings.cite('max_violations')})."
    return replace(judgement, report=kept, warnings=[*judgement.warnings, note])


def _judge(draft: Draft, text: str, verdict: str, purpose: Purpose) -> Judgement:
    document = read_document(text, draft.ontology, draft.settings)
    try:
        node, kind = recognise(document, draft.ontology, draft.settings)
    except Unrecognised as refusal:
        fault = DOXA.UnknownType, "_:action", RDF.type, refusal.given, refusal.detail
        report = Report.of([Violation(DOXA.ActionClass, *fault)])
        return Judgement(report, warnings=document.warnings)
    if purpose is not Purpose.VALIDATE:
        require_proposer(draft.speaker, kind, purpose)

    case = Case(draft, document, node, kind)
    action = case.action
    if action.overfull:
        return Judgement(Report.of(action.overfull), kind, action.warnings)
    if action.failed and purpose is Purpose.HOLD:
        message = "A call cannot say that it has failed before its tool has run."
        fault = DOXA.UnknownStatus, action.node, SCHEMA.actionStatus, None, message
        action.faults.append(Violation(kind.term, *fault))
    with draft.timing("gate"):
        found = case.check()
    report = found.report
    judgement = Judgement(report, kind, [*action.warnings, *found.warnings], found.approval_for)
    if action.failed and report.conforms:
        judgement.warnings.append("The action reports that it failed, so it changes nothing.")
    has_no_beliefs = kind.scope == DOXA.Beliefs and not draft.speaker.id
    if not report.conforms or action.failed or has_no_beliefs:
        return judgement

    effect = Effect(case, verdict)
    try:
        effect.apply() if purpose is Purpose.COMMIT else effect.foresee()
        pipeline.judge(draft)
    except DoxaError as refusal:
        if refusal.status >= 500:
            raise
        if breaches := tuple(filterfalse(is_excused, _breaches(refusal, action))):
            draft.undo(keep_clone=True)
            return replace(judgement, report=replace(report, violations=breaches))
    judgement.warnings.extend(draft.warnings)
    return replace(judgement, effect=effect)


def require_proposer(speaker: Speaker, kind: ActionClass, purpose: Purpose) -> None:
    speaker.permit(Scope.CALL if purpose is Purpose.HOLD else Scope.PROPOSE, kind.term)
    speaker.require(_TIERS.get(kind.proposer, Tier.ADMIN), f"commit the action {kind.name}")
    if kind.is_lookup and purpose is not Purpose.HOLD:
        raise Forbidden("forbidden", f"{kind.name} is a lookup. Make it as a call, at /calls.")
    if kind.scope == DOXA.Beliefs and not speaker.id:
        raise Forbidden(
            "forbidden",
            f"{kind.name} changes a speaker's beliefs, and the operator has none. Name a speaker.",
        )


def _breaches(refusal: DoxaError, action: Action) -> tuple[Violation, ...]:
    """Why the pipeline refused an effect: a data shape, a clash or a Kind."""
    if isinstance(refusal, ShapesBroken):
        return tuple(refusal.violations)
    return (Violation(action.kind.term, DOXA.EffectRefused, action.node, message=refusal.detail),)


def _as_given(violation: Violation) -> Violation:
    """Without the namespace that held a name which no context maps."""

    def plain(term: Term | None) -> Term | None:
        return literal(text_of(term).removeprefix(str(PLAIN))) if term and term in PLAIN else term

    focus = plain(violation.focus) or violation.focus
    return replace(violation, focus=focus, path=plain(violation.path), value=plain(violation.value))
