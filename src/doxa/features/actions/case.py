"""One speaker's action, and the views in which it is judged."""

from dataclasses import dataclass, replace

from doxa.access.audiences import STAFF, Audience
from doxa.access.graphs import beliefs_graph
from doxa.features.actions.documents import Document
from doxa.features.actions.evidence import Evidence, with_entailments
from doxa.features.actions.intake import Action, Intake
from doxa.features.actions.staleness import stale_evidence
from doxa.features.actions.summary import ActualValues
from doxa.features.runs.runs import facts_of
from doxa.packs.action_classes import ActionClass
from doxa.rdf.graph import Graph, holds
from doxa.rdf.terms import Term, is_iri
from doxa.rdf.values import clock_terms
from doxa.rdf.vocabulary import DOXA, ENTITY, RDF, RUN, SH
from doxa.shacl.report import CANNOT_JUDGE, Report, Violation, in_order
from doxa.store.views.freshness import Freshness, max_ages
from doxa.txn.draft import Draft
from doxa.txn.shapes import gate_of, without_hidden


@dataclass(frozen=True)
class Findings:
    """Only what the speaker may see."""

    report: Report
    approval_for: tuple[Violation, ...]
    """The results that refuse nothing, but that a person must approve."""
    warnings: list[str]


class Case:
    def __init__(self, draft: Draft, document: Document, node: Term, kind: ActionClass) -> None:
        self.draft, self.kind = draft, kind
        speaker, in_beliefs = draft.speaker, kind.scope == DOXA.Beliefs
        self.audience = speaker.audience if in_beliefs else STAFF
        """The view that the action is judged against."""
        self._reader = speaker.audience if in_beliefs else speaker.audience.shared
        self._visible = draft.replica.view(self._reader).as_written
        self.given = {
            **clock_terms(draft.now),
            "speaker": ENTITY[speaker.id] if speaker.id else DOXA.Nobody,
            "beliefs": beliefs_graph(speaker.id) if speaker.id else DOXA.Nobody,
            "run": RUN[speaker.run] if speaker.run else DOXA.Nobody,
        }
        self.run_facts = facts_of(draft, speaker.run) if speaker.run else []
        self.action = self._take_in(document, node)
        self.hidden = self._hidden()
        """The nodes that the action names and the speaker cannot read, be they there or not."""

    def check(self) -> Findings:
        report, evidence = self._report(self.audience)
        read = set(evidence.read)
        kinds = _by_weight(report)
        if self._reader != self.audience and any(kinds):
            seen, evidence = self._report(self._reader)
            kinds = list(map(without_hidden, kinds, _by_weight(seen)))
        actuals = ActualValues(evidence, self.draft.ontology)
        violations, approvals, warnings = (tuple(map(actuals.added_to, each)) for each in kinds)
        violations, notes = (*in_order(self.action.faults), *violations), []
        if max_ages(self.draft.ontology) and self.kind.refuses_stale:
            violations += stale_evidence(self.draft, self.action, read, self.audience, self._reader)
        elif max_ages(self.draft.ontology):
            notes = Freshness(self.draft, self._reader).warnings(read)
        return Findings(Report(violations, warnings), approvals, notes)

    def _take_in(self, document: Document, node: Term) -> Action:
        draft, kind = self.draft, self.kind
        if kind.is_lookup and not kind.form.fields:  # It takes any arguments, and keeps none.
            node = "_:action"
            action = Action(kind, node, Graph([(node, RDF.type, kind.term)]), own=[node])
        else:
            stored = draft.replica.view(self.audience).as_written
            action = Intake(document, draft.ontology, self._visible, stored).action(node, kind)
        action.graph.add((action.node, DOXA.at, self.given["now"]))
        action.graph.add((action.node, DOXA.day, self.given["today"]))
        if draft.speaker.run:
            action.graph.add((action.node, DOXA.run, self.given["run"]))
        return action

    def _hidden(self) -> set[Term]:
        if self._reader == self.audience:
            return set()
        of_run = {o for _, p, o in self.run_facts if p != RDF.type and is_iri(o) and o not in RUN}
        named = self.action.references | of_run
        return {node for node in named if not holds(self._visible, node, None, None)}

    def _report(self, audience: Audience) -> tuple[Report, Evidence]:
        draft, action = self.draft, self.action
        known = Evidence(draft.replica, audience, self._visible, self.hidden, action.graph)
        entailed = with_entailments(action, known, draft.replica.program, audience)
        laid_over = [*entailed, *self.run_facts]
        evidence = Evidence(draft.replica, audience, self._visible, self.hidden, laid_over)
        given = {f"?{name}": self.given[name] for name in ("speaker", "beliefs", "run")}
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


def _by_weight(report: Report) -> list[tuple[Violation, ...]]:
    """What refuses, what needs approval, and what warns. Nobody can approve an error."""

    def asks(v: Violation) -> bool:
        return v.severity == DOXA.Approval and v.constraint != CANNOT_JUDGE

    refusing = tuple(v for v in report.violations if not asks(v))
    return [refusing, tuple(filter(asks, report.violations)), report.warnings]
