"""Proofs within one view, as JSON."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Literal, cast

from doxa.access.audiences import Audience, sees_any
from doxa.rdf.terms import Quad, Triple
from doxa.reasoner.clashes import Clash
from doxa.reasoner.proofs import Proof, find_proof
from doxa.reasoner.rules import Derivation, Rule, is_worth_keeping, substitute
from doxa.store.views import results
from doxa.store.views.reading import Reading
from doxa.store.views.results import statement


class Explainer:
    def __init__(self, reading: Reading, audience: Audience) -> None:
        self._reading = reading
        self._view = reading.replica.view(audience)

    def derivations(self, triple: Triple) -> Iterator[Derivation]:
        """Each way in which one rule gives a triple from others in the view."""
        if is_worth_keeping(triple):
            rules = self._reading.replica.program.everything
            yield from rules.concluding(self._view, triple, self._is_visible)

    def _is_visible(self, rule: Rule) -> bool:
        return sees_any(self._view.audience, rule.audiences)

    def proof(
        self, triple: Triple, is_premise: Callable[[Triple], bool] | None = None
    ) -> results.Proof | None:
        """It may rest on any asserted triple, unless `is_premise` chooses among them."""
        is_premise = is_premise or (lambda t: bool(self._view.sources(t)))
        found = find_proof(triple, self.derivations, is_premise)
        return self._node(found, 1, count(1)) if found else None

    def clash(self, clash: Clash) -> results.Clash:
        proofs = [self.proof(t) for t in clash.premises]
        return {"rule": clash.rule, "premises": cast(list[results.Proof], proofs)}

    def _node(self, proof: Proof, depth: int, steps: Iterator[int]) -> results.Proof:
        if proof.derivation is None:
            quad, origin = self._source(proof.triple)
            return cast(results.Proof, {**statement(quad[:3]), **origin})
        (rule, binding), settings = proof.derivation, self._reading.settings
        node = cast(results.Proof, {**statement(proof.triple), "rule": rule.name})
        if (is_deep := depth >= settings.max_proof_depth) or next(steps) > settings.max_proof_steps:
            limit = settings.cite("max_proof_depth" if is_deep else "max_proof_steps")
            return node | {"cut": f"The proof goes on ({limit}). Explain this triple for more."}
        node["premises"] = [self._node(premise, depth + 1, steps) for premise in proof.premises]
        for pattern in rule.body.absent:
            # With a filter or a NOT EXISTS of its own, a pattern's triples may well be there.
            kind: Literal["unmatched", "absent"]
            kind = "unmatched" if pattern.conditions or pattern.absent else "absent"
            triples = [statement(substitute(atom, binding)) for atom in pattern.atoms]
            node.setdefault(kind, []).append(triples)
        return node

    def origin(self, triple: Triple) -> results.Provenance:
        """Where, when and by whom an asserted triple was last stated, and since when it stands."""
        return self._source(triple)[1]

    def _source(self, triple: Triple) -> tuple[Quad, results.Provenance]:
        statements = [(q, self._reading.last_stated(q)) for q in self._view.sources(triple)]
        quad, commit = max(statements, key=lambda it: it[1].number if it[1] else float("inf"))
        speaker = commit.speaker if commit else self._reading.speaker.id
        since = self._reading.held_since(quad)
        return quad, {
            "graph": quad[3],
            "speaker": speaker or None,
            "commit": commit.number if commit else None,
            "time": commit.time if commit else None,
            "since": since.time if since else None,
        }
