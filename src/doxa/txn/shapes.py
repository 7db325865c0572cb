"""Hold a draft to the packs' data shapes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

from doxa.access.audiences import STAFF, Audience
from doxa.errors import Invalid
from doxa.packs.ontology import Ontology
from doxa.rdf.graph import holds
from doxa.rdf.terms import Term, Triple, canonical, is_typed
from doxa.rdf.vocabulary import DOXA, SH
from doxa.reasoner.negation import Net
from doxa.shacl.gate import Gate
from doxa.shacl.report import Report, Violation, in_order, show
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


class ShapeCheck:
    """Checks a draft a batch at a time, and gives one answer for them all."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._violations: list[Violation] = []
        self._warnings: list[Violation] = []

    def check(self) -> None:
        draft, speaker = self._draft, self._draft.speaker
        check = partial(_check, draft, cache(partial(_typed_by_believer, draft)))
        for audience, net in sorted(draft.views.items()):
            report = check(net, audience)
            if violations := report.violations:
                if audience == STAFF and not speaker.is_staff:
                    visible = check(net, speaker.audience.shared).violations
                    violations = without_hidden(violations, visible)
                self._violations += violations
                return
            if speaker.is_staff or audience == speaker.audience:
                self._warnings += report.warnings
        if not speaker.is_staff and _can_warn(draft.ontology):
            # From their own view alone, or a warning that they missed would tell of hidden data.
            seen = Net()
            for layer in speaker.audience.shared.lineage:
                seen.then(draft.layers.get(layer, Net()))
            self._warnings += check(seen, speaker.audience.shared).warnings

    def conclude(self) -> None:
        draft, violations = self._draft, self._violations
        if draft.is_in_batches:  # Several can lead to one node.
            violations = list(in_order(dict.fromkeys(violations)))
        if violations:
            raise _refusal(draft, violations)
        draft.warnings = _first_of_each_shape(self._warnings, draft.ontology.prefixes)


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
    draft: Draft, typed: Callable[[], dict[str, set[Triple]]], net: Net, reader: Audience
) -> Report:
    gate, view = gate_of(draft.ontology), draft.replica.view(reader).as_written
    if not reader.believer and (draft.changes_ontology or _is_mostly_new(draft, len(net))):
        return gate.check_all(view, draft.now)
    # The view had these and still has them, but their literals may now be written otherwise.
    respelt = typed()[reader.believer] - net.gained - net.lost
    gained, lost = net.gained | respelt, net.lost | respelt
    return gate.check_change(view, gained, lost, draft.now, only_new=bool(reader.believer))


def _can_warn(ontology: Ontology) -> bool:
    return any(holds(ontology.graph, None, SH.severity, level) for level in (SH.Warning, SH.Info))


def _first_of_each_shape(warnings: Iterable[Violation], prefixes: Mapping[str, str]) -> list[str]:
    """A result may be kept in the log, so it must not grow with the commit."""
    by_shape: dict[Term, list[Violation]] = defaultdict(list)
    for warning in dict.fromkeys(warnings):
        by_shape[warning.shape].append(warning)
    lines = []
    for shape, found in by_shape.items():
        lines += [f"{show(v.focus, prefixes)}: {v.message}" for v in found[:_NAMED_IN_DETAIL]]
        if (more := len(found) - _NAMED_IN_DETAIL) > 0:
            lines.append(f"{show(shape, prefixes)} gives {more:,} more. /admin/validate lists all.")
    return lines


def _is_mostly_new(draft: Draft, changed: int) -> bool:
    is_whole = draft.delta.is_large and not draft.is_in_batches
    return is_whole and 2 * changed > draft.replica.index.position.size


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
