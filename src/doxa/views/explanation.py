"""Proofs within one view, as JSON."""

from collections.abc import Callable, Iterator
from typing import Any

from doxa.access.audiences import Audience, sees_any
from doxa.rdf.terms import Triple
from doxa.reasoner.clashes import Clash
from doxa.reasoner.proofs import Proof, find_proof
from doxa.reasoner.rules import Derivation, is_worth_keeping, substitute
from doxa.views.reading import Reading


class Explainer:
    def __init__(self, reading: Reading, audience: Audience) -> None:
        self._reading = reading
        self._view = reading.replica.view(audience)

    def derivations(self, triple: Triple) -> Iterator[Derivation]:
        """Each way in which one rule gives a triple from others in the view."""
        if is_worth_keeping(triple):
            rules = self._reading.replica.program.everything
            for derivation in rules.concluding(self._view, triple):
                if sees_any(self._view.audience, derivation.rule.audiences):
                    yield derivation

    def proof(
        self, triple: Triple, is_premise: Callable[[Triple], bool] | None = None
    ) -> dict[str, Any] | None:
        """It may rest on any asserted triple, unless `is_premise` chooses among them."""
        is_premise = is_premise or (lambda t: bool(self._view.sources(t)))
        found = find_proof(triple, self.derivations, is_premise)
        return self._node(found, self._reading.settings.max_proof_depth) if found else None

    def clash(self, clash: Clash) -> dict[str, Any]:
        return {"rule": clash.rule, "premises": [self.proof(t) for t in clash.premises]}

    def _node(self, proof: Proof, depth: int) -> dict[str, Any]:
        node: dict[str, Any] = dict(zip("spo", proof.triple, strict=True))
        if proof.derivation is None:
            return node | self.origin(proof.triple)
        rule, binding = proof.derivation
        node["rule"] = rule.name
        if depth <= 1:
            limit = self._reading.settings.cite("max_proof_depth")
            return node | {"cut": f"The proof goes deeper ({limit}). Explain this triple for more."}
        node["premises"] = [self._node(premise, depth - 1) for premise in proof.premises]
        if rule.body.absent:
            node["absent"] = [
                [dict(zip("spo", substitute(atom, binding), strict=True)) for atom in other.atoms]
                for other in rule.body.absent
            ]
        return node

    def origin(self, triple: Triple) -> dict[str, Any]:
        """Where, when and by whom an asserted triple was last stated."""
        statements = [(q, self._reading.last_stated(q)) for q in self._view.sources(triple)]
        quad, commit = max(statements, key=lambda it: it[1].number if it[1] else float("inf"))
        speaker = commit.speaker if commit else self._reading.speaker.id
        return {
            "graph": quad[3],
            "speaker": speaker or None,
            "commit": commit and commit.number,
            "time": commit and commit.time,
        }
