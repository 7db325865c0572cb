"""The steps of a verdict: read → recognise → take in → check the shapes → try the effect."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import cast

from doxa.access.audiences import STAFF, Audience
from doxa.access.graphs import beliefs_graph
from doxa.access.speakers import Speaker, Tier
from doxa.errors import DoxaError, Forbidden
from doxa.features.actions import results
from doxa.features.actions.documents import PLAIN, read_document
from doxa.features.actions.effects import Effect
from doxa.features.actions.evidence import Evidence, with_entailments
from doxa.features.actions.intake import Action, Intake
from doxa.features.actions.recognition import Unrecognised, recognise
from doxa.features.actions.summary import ActualValues, summarise
from doxa.packs.action_classes import ActionClass
from doxa.rdf.graph import holds
from doxa.rdf.terms import Term, literal, text_of
from doxa.rdf.values import clock_terms
from doxa.rdf.vocabulary import DOXA, ENTITY, RDF, SH
from doxa.settings import Settings
from doxa.shacl.report import Report, Violation, in_order
from doxa.store.views.freshness import Freshness, max_ages
from doxa.txn import pipeline
from doxa.txn.draft import Draft
from doxa.txn.shapes import ShapesBroken, gate_of, without_hidden

_TIERS = {DOXA.User: Tier.USER, DOXA.Agent: Tier.AGENT}


@dataclass(frozen=True)
class Judgement:
    report: Report
    """Holds only what the speaker may see."""
    kind: ActionClass | None = None
    warnings: list[str] = field(default_factory=list)
    staged: Term | None = None
    """The action's IRI, if the draft now holds its effect."""

    def as_json(self, prefixes: Mapping[str, str]) -> results.Assessment:
        report = self.report
        violations = [_as_given(v).as_json(prefixes) for v in report.violations]
        return {
            "conforms": report.conforms,
            "violations": cast(list[results.Violation], violations),
            "summary": summarise(report.violations) or "The action conforms.",
            "warnings": [*self.warnings, *(warning.message for warning in report.warnings)],
        }


def judge(draft: Draft, text: str, verdict: str, to_commit: bool = False) -> Judgement:
    """Judge an action in an empty draft. If it conforms, the draft is left holding its effect."""
    return _abridged(_judge(draft, text, verdict, to_commit), draft.settings)


def _abridged(judgement: Judgement, settings: Settings) -> Judgement:
    """A verdict is logged, and a finding takes a hundred times the room of its cause."""
    report, most = judgement.report, settings.max_violations
    kept = Report(report.violations[:most], report.warnings[:most])
    if not (more := len(report.violations[most:]) + len(report.warnings[most:])):
        return judgement
    note = f"This verdict leaves out {more:,} more findings ({settings.cite('max_violations')})."
    return replace(judgement, report=kept, warnings=[*judgement.warnings, note])


def _judge(draft: Draft, text: str, verdict: str, to_commit: bool) -> Judgement:
    document = read_document(text, draft.ontology, draft.settings)
    try:
        node, kind = recognise(document, draft.ontology, draft.settings)
    except Unrecognised as refusal:
        fault = DOXA.UnknownType, "_:action", RDF.type, refusal.given, refusal.detail
        report = Report.of([Violation(DOXA.ActionClass, *fault)])
        return Judgement(report, warnings=document.warnings)
    if to_commit:
        require_proposer(draft.speaker, kind)

    case = _Case(draft, kind)
    action = Intake(document, draft.ontology, case.visible, case.stored).action(node, kind)
    if action.overfull:
        return Judgement(Report.of(action.overfull), kind, action.warnings)
    action.graph.add((action.node, DOXA.at, case.given["now"]))
    action.graph.add((action.node, DOXA.day, case.given["today"]))
    with draft.timing("gate"):
        report, warnings = case.check(action)
    judgement = Judgement(report, kind, [*action.warnings, *warnings])
    if action.failed:
        judgement.warnings.append("The action reports that it failed, so it changes nothing.")
    has_no_beliefs = kind.scope == DOXA.Beliefs and not draft.speaker.id
    if not report.conforms or action.failed or has_no_beliefs:
        return judgement

    effect = Effect(draft, action, verdict, case.audience)
    try:
        effect.apply(case.given, sorted(case.hidden(action)))
        pipeline.judge(draft)
    except DoxaError as refusal:
        if refusal.status >= 500:
            raise
        draft.undo(keep_clone=True)
        return replace(judgement, report=replace(report, violations=_breaches(refusal, action)))
    judgement.warnings.extend(draft.warnings)
    return replace(judgement, staged=effect.node)


def require_proposer(speaker: Speaker, kind: ActionClass) -> None:
    speaker.require(_TIERS.get(kind.proposer, Tier.ADMIN), f"commit the action {kind.name}")
    if kind.scope == DOXA.Beliefs and not speaker.id:
        raise Forbidden(
            "forbidden",
            f"{kind.name} changes a speaker's beliefs, and the operator has none. Name a speaker.",
        )


class _Case:
    """The views in which one speaker's action is judged."""

    def __init__(self, draft: Draft, kind: ActionClass) -> None:
        self._draft = draft
        speaker, in_beliefs = draft.speaker, kind.scope == DOXA.Beliefs
        self.audience = speaker.audience if in_beliefs else STAFF
        self._reader = speaker.audience if in_beliefs else speaker.audience.shared
        self.stored = draft.replica.view(self.audience).as_written
        self.visible = draft.replica.view(self._reader).as_written
        self.given = {
            **clock_terms(draft.now),
            "speaker": ENTITY[speaker.id] if speaker.id else DOXA.Nobody,
            "beliefs": beliefs_graph(speaker.id) if speaker.id else DOXA.Nobody,
        }

    def hidden(self, action: Action) -> set[Term]:
        """The nodes that the action names and the speaker cannot read, be they there or not."""
        if self._reader == self.audience:
            return set()
        return {node for node in action.references if not holds(self.visible, node, None, None)}

    def check(self, action: Action) -> tuple[Report, list[str]]:
        report, evidence = self._report(action, self.audience)
        read = set(evidence.read)
        violations, warnings = report.violations, report.warnings
        if self._reader != self.audience and (violations or warnings):
            seen, evidence = self._report(action, self._reader)
            violations = without_hidden(violations, seen.violations)
            warnings = without_hidden(warnings, seen.warnings)
        actuals = ActualValues(evidence, self._draft.ontology)
        report = Report(
            (*in_order(action.faults), *map(actuals.added_to, violations)),
            tuple(map(actuals.added_to, warnings)),
        )
        if not max_ages(self._draft.ontology):
            return report, []
        return report, Freshness(self._draft, self._reader).warnings(read)

    def _report(self, action: Action, audience: Audience) -> tuple[Report, Evidence]:
        draft, hidden = self._draft, self.hidden(action)
        known = Evidence(draft.replica, audience, self.visible, hidden, action.graph)
        entailed = with_entailments(action, known, draft.replica.program, audience)
        evidence = Evidence(draft.replica, audience, self.visible, hidden, entailed)
        given = {f"?{name}": self.given[name] for name in ("speaker", "beliefs")}
        report = gate_of(draft.ontology).check_action(
            evidence, action.node, action.kind.term, draft.now, given
        )
        # Intake has refused every stray field, so `sh:closed` could object only to Doxa's own.
        kept = tuple(
            v
            for v in report.violations
            if (v.constraint, v.focus) != (SH.ClosedConstraintComponent, action.node)
        )
        return replace(report, violations=kept), evidence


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
