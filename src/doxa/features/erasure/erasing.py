"""The steps of an erasure: verify → survey → sieve the quads → revise records → rewrite the log."""

from collections import Counter
from collections.abc import Iterable
from typing import cast

from doxa.access.audiences import STAFF
from doxa.access.graphs import CATALOG
from doxa.access.speakers import Tier
from doxa.errors import NotFound
from doxa.features.actions.results import VERDICT
from doxa.features.erasure.reach import Reach, Survey
from doxa.features.erasure.results import Erased, Extent, PastErasure
from doxa.features.erasure.sieve import Sieve
from doxa.features.erasure.targets import name_of, require_erasable, target_named
from doxa.rdf.terms import Quad, is_iri
from doxa.rdf.vocabulary import OWL
from doxa.shacl.report import show
from doxa.store.backup import verify
from doxa.store.log.commits import Change, Commit, Record
from doxa.store.log.log import ERASURE, erasure_key
from doxa.store.log.rewriting import rewritten
from doxa.store.views.entailment import entail
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.erasure import Erasure
from doxa.txn.idempotency import erase_answers
from doxa.txn.jobs import always_current, long_running
from doxa.txn.policy import policies_of
from doxa.txn.rehearsal import trial
from doxa.txn.session import Session
from doxa.txn.shapes import gate_of


def erase(session: Session, name: str, dry_run: bool = False) -> Erased:
    """Returns once no file of this node holds the data. To repeat it changes nothing."""
    return session.read(_rehearse, name) if dry_run else session.rewrite(_erase, name)


@always_current
def page(reading: Reading, limit: int, offset: int) -> list[PastErasure]:
    reading.speaker.require(Tier.ADMIN, "list erasures")
    return [
        cast(
            PastErasure,
            r.body | {"commit": int(r.key), "speaker": r.speaker or None, "time": r.time},
        )
        for r in reading.log.records(ERASURE, limit=limit, offset=offset)
    ]


@long_running
@always_current
def _rehearse(reading: Reading, name: str) -> Erased:
    with trial(reading.replica, reading.speaker, reading.now) as draft:
        return _erase(draft, name, dry_run=True)


@long_running
def _erase(draft: Draft, name: str, dry_run: bool = False) -> Erased:
    draft.speaker.require(Tier.ADMIN, "erase")
    verify(draft.log)
    survey = Survey(draft, name)
    target = target_named(draft, name, survey)
    reach = Reach(target, survey, draft.commit + 1)
    require_erasable(draft, target, reach)

    sieve = Sieve(draft, reach)
    erasure = Erasure(reach.people, reach.covers, reach.renamed, sieve.traces.show_in)
    for policy in policies_of(draft):
        policy.erase(draft, erasure)
    erase_answers(draft.log, erasure)
    if erasure.obstacles and not dry_run:
        raise erasure.obstacles[0]
    rewrite = rewritten(draft.log, draft.commit, sieve.revise)

    extent: Extent = {
        "id": name_of(target),
        "quads": len(sieve.taken),
        "commits": _count_shrunk(draft, rewrite.commits),
        "first_commit": rewrite.commits[0].number if rewrite.commits else None,
        "records": dict(sorted(Counter(kind for kind, _ in erasure.records).items())),
    }
    standing = sieve.standing
    warnings = [*map(str, erasure.obstacles), *erasure.warnings]
    warnings += [*_broken_shapes(draft, standing), *_aliases(reach, standing)]
    records = [
        f"The record {name_of(record)} has the same id, and stays. Erase it by that IRI."
        for record in sorted(survey.namesakes)
    ]
    warnings += records
    if rewrite.commits or erasure.records:
        draft.rewrite = rewrite
        draft.records += erasure.records.values()
        draft.keep(Record(ERASURE, erasure_key(draft.commit + 1), extent))
    elif not any(record.body["id"] == extent["id"] for record in draft.log.records(ERASURE)):
        advice = f"The store has never held {name!r}. Give an entity's id, or a node's full IRI."
        raise NotFound("nothing-to-erase", " ".join(records) or advice)
    holders = {s for s, _, _, graph in standing if not (reach.covers(s) or reach.covers(graph))}
    erased = {
        "status": "dry-run" if dry_run else "erased",
        **extent,
        "nodes": sorted(map(name_of, reach.nodes)),
        "references": sorted(map(name_of, filter(is_iri, holders - {CATALOG}))),
        "verdicts": [key for kind, key in erasure.records if kind == VERDICT],
    }
    return cast(Erased, erased | {"warnings": warnings} if warnings else erased)


def _count_shrunk(reading: Reading, commits: list[Commit]) -> int:
    before = reading.log.commits(reading.commit - len(commits), reading.commit)
    return sum(old._replace(hash=new.hash) != new for old, new in zip(before, commits, strict=True))


def _broken_shapes(reading: Reading, standing: set[Quad]) -> list[str]:
    """No shape stops an erasure, so the admin is told what to mend."""
    if not standing:
        return []
    with trial(reading.replica, reading.speaker, reading.now) as draft:
        change = Change(removed=set(standing))
        draft.apply(change, entail(draft.replica, change))
        net, view = draft.views[STAFF], draft.replica.view(STAFF).as_written
        report = gate_of(draft.ontology).check_change(view, net.gained, net.lost, draft.now)
    prefixes, settings = reading.ontology.prefixes, reading.settings
    lines = [
        f"{show(v.focus, prefixes)} is left breaking {show(v.shape, prefixes)}. Mend or erase it. "
        f"{v.message}"
        for v in report.violations[: settings.max_violations]
    ]
    if more := len(report.violations) - len(lines):
        lines.append(
            f"{more:,} more broken shapes are left out ({settings.cite('max_violations')})."
        )
    return lines


def _aliases(reach: Reach, standing: Iterable[Quad]) -> list[str]:
    same = {
        node
        for s, p, o, graph in standing
        if p == OWL.sameAs and not reach.covers(graph)
        for node in (s, o)
        if is_iri(node) and not reach.covers(node)
    }
    return [
        f"{name_of(node)} was stated to be the same, and keeps its own facts. Erase it too."
        for node in sorted(same)
    ]
