"""The logical clashes that a draft adds."""

from collections.abc import Iterator, Sequence

from doxa.access.audiences import Audience
from doxa.errors import Conflict
from doxa.rdf.vocabulary import shorten
from doxa.reasoner.clashes import Clash, clashes_in
from doxa.store.views import results
from doxa.store.views.explanation import Explainer
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft


def find_clashes(draft: Draft) -> Iterator[Clash]:
    """A clash in someone's beliefs counts only against a change to those beliefs."""
    for audience, net in draft.views.items():
        if net.gained:
            view = draft.replica.view(audience)
            program, size = draft.replica.program, draft.replica.index.position.size
            clashes = clashes_in(program, view, audience, net.gained, size)
            yield from (
                c for c in clashes if not draft.is_in_batches or _is_new(draft, audience, c)
            )


def _is_new(draft: Draft, audience: Audience, clash: Clash) -> bool:
    """One batch may take away what another gains, or give back what another has taken."""
    before = draft.before_edit
    if not clash.stands_in(draft.replica.view(audience)):
        return False
    was_aside = before.catalog.has_set_aside(audience.believer)
    return was_aside or not clash.stands_in(before.view(audience))


def refuse_clashes(draft: Draft, clashes: Sequence[Clash]) -> None:
    """Hidden data is mentioned only where nothing that the speaker sees explains the refusal."""
    if not clashes:
        return
    clashes = [clash for clash in clashes if clash.stands_in(draft.view)] or clashes
    shown = describe(draft, clashes)
    cause = "It rests on data that you cannot see."
    if "premises" in shown[0]:
        terms = [[shorten(t, draft.ontology.prefixes) for t in p] for p in clashes[0].premises]
        cause = f"These cannot all hold: {'; '.join(map(' '.join, terms[-6:]))}."
    raise Conflict(
        "clash",
        f"The change contradicts the ontology, by rule {clashes[0].rule}. {cause}",
        clashes=shown,
    )


def describe(reading: Reading, clashes: Sequence[Clash]) -> list[results.Clash]:
    """Each clash with its proof or, where that would show hidden data, by its rule alone."""
    if not clashes:
        return []
    explainer, view = Explainer(reading, reading.speaker.audience), reading.view
    listed = clashes[: reading.settings.max_clashes]
    shown: list[results.Clash] = [
        explainer.clash(c) if c.stands_in(view) else {"rule": c.rule} for c in listed
    ]
    return [c for n, c in enumerate(shown) if "premises" in c or c not in shown[:n]]
