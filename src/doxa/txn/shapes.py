"""Hold a draft to the packs' data shapes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

from doxa.access.audiences import STAFF, Audience
from doxa.errors import Invalid
from doxa.packs.ontology import Ontology
from doxa.rdf.terms import Triple, canonical, is_typed
from doxa.rdf.vocabulary import DOXA
from doxa.shacl.gate import Gate
from doxa.shacl.report import Report, Violation, show
from doxa.txn.draft import Draft

HIDDEN = DOXA.Hidden
"""The focus of a violation that rests on data that the speaker cannot see."""

_NAMED_IN_DETAIL = 5


class ShapesBroken(Invalid):
    """`violations` holds only what the speaker may see."""

    violations: Sequence[Violation] = ()


@lru_cache(maxsize=8)
def gate_of(ontology: Ontology) -> Gate:
    return Gate(ontology.graph, ontology.prefixes)


def check_shapes(draft: Draft) -> None:
    check = partial(_check, draft, cache(partial(_typed_by_believer, draft)))
    for audience in sorted(draft.views):
        violations = check(audience, audience).violations
        if violations and audience == STAFF and not draft.speaker.is_staff:
            visible = check(audience, draft.speaker.audience.shared).violations
            violations = without_hidden(violations, visible)
        if violations:
            raise _refusal(draft, violations)


def without_hidden(
    violations: Sequence[Violation], visible: Sequence[Violation]
) -> tuple[Violation, ...]:
    """Keep the violations that the speaker's own view gives too. Only if there is none are the
    others given, each by its rule alone."""

    def name_only(v: Violation) -> Violation:
        message = "This rule is broken, together with data that you cannot see."
        return replace(Violation(v.shape, v.constraint, HIDDEN), message=message)

    shown = list(filter(set(visible).__contains__, violations))
    return tuple(dict.fromkeys(shown or map(name_only, violations)))


def _check(
    draft: Draft, typed: Callable[[], dict[str, set[Triple]]], changed: Audience, reader: Audience
) -> Report:
    gate, view = gate_of(draft.ontology), draft.replica.view(reader).as_written
    net = draft.views[changed]
    if not changed.believer and (draft.changes_ontology or _is_mostly_new(draft, len(net))):
        return gate.check_all(view, draft.now)
    # The view had these and still has them, but their literals may now be written otherwise.
    respelt = typed()[changed.believer] - net.gained - net.lost
    gained, lost = net.gained | respelt, net.lost | respelt
    return gate.check_change(view, gained, lost, draft.now, only_new=bool(changed.believer))


def _is_mostly_new(draft: Draft, changed: int) -> bool:
    return draft.delta.is_large and 2 * changed > draft.replica.index.position.size


def _typed_by_believer(draft: Draft) -> dict[str, set[Triple]]:
    """The triples with typed literals that the change writes. Shared ones have no believer."""
    triples = defaultdict(set)
    for s, p, o, graph in (*draft.change.added, *draft.change.removed):
        if is_typed(o) and (audience := draft.catalog.audience_of(graph)):
            triples[audience.believer].add((s, p, canonical(o)))
    return triples


def _refusal(draft: Draft, violations: Sequence[Violation]) -> ShapesBroken:
    prefixes = draft.ontology.prefixes
    lines = [
        f"{show(v.shape if v.focus == HIDDEN else v.focus, prefixes)}: {v.message}"
        for v in violations[:_NAMED_IN_DETAIL]
    ]
    if more := len(violations) - len(lines):
        lines.append(f"There are {more} more.")
    refusal = ShapesBroken(
        "shape-violation",
        f"The change breaks the ontology's shapes. {' '.join(lines)}",
        violations=[violation.as_json(prefixes) for violation in violations],
    )
    refusal.violations = violations
    return refusal
