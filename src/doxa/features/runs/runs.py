"""Governed runs. All that is known of one is in the log, so every node agrees on it.

The log keeps only a run's latest state.
"""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from doxa.access.speakers import Scope, Tier
from doxa.errors import Forbidden, NotFound
from doxa.features.credentials.tokens import Hash, keep_run_token, new_token
from doxa.features.runs.facts import read_facts
from doxa.features.runs.results import NewRun, Run
from doxa.rdf import vocabulary
from doxa.rdf.json_text import for_display, to_json
from doxa.rdf.terms import Triple
from doxa.store.log.commits import Record
from doxa.store.views.reading import Reading
from doxa.txn.draft import Draft
from doxa.txn.jobs import always_current, needs
from doxa.txn.session import Session

RUN, HALT = "run", "halt"
"""Kinds of record. A run is halted for as long as a halt stands under its id."""


def governed(session: Session) -> Session:
    """The only session in which a run's token does anything, and only while the run is going.

    The token of a run that is halted or ended already is refused at once.
    """
    if not (run := session.caller.run):
        return session
    is_going = partial(require_going, run)
    session = replace(session, precondition=is_going)
    session.read(is_going)
    return session


def start(
    session: Session, facts: Mapping[str, Any] | None = None, allow: Sequence[Scope] | None = None
) -> NewRun:
    """The answer holds the `token`. It is kept nowhere, so no retry can be given it again."""
    token, session = new_token(), replace(session, idempotency_key=None)
    return {**session.write(_start, Hash.of(token), dict(facts or {}), allow), "token": token}


@needs(*Scope)
def _start(draft: Draft, hashed: Hash, facts: dict[str, Any], allow: Sequence[Scope] | None) -> Run:
    draft.speaker.require(Tier.USER, "start a run")
    if not draft.speaker.id:
        raise Forbidden(
            "forbidden", "A run speaks as a Person, and the operator is none. Name one."
        )
    if facts:  # They are evidence, so they are not for a gated agent to give.
        draft.speaker.grant.require(Scope.CALL, Scope.WRITE)
    id = uuid.uuid4().hex
    triples = read_facts(draft, vocabulary.RUN[id], facts)
    body: dict[str, Any] = {
        "meanings": {},
        "ended": None,
        "facts": to_json(facts),
        "triples": triples,
    }
    run = Record(RUN, id, body, draft.speaker.id, draft.stamp)
    draft.keep(run)
    grant = draft.speaker.grant
    for scope in allow or ():
        grant.require(scope)
    keep_run_token(draft, hashed, run.key, replace(grant, scopes=tuple(allow)) if allow else grant)
    return _describe(run, None)


@always_current
def one(reading: Reading, id: str) -> Run:
    return _describe(_find(reading, id), reading.log.record(HALT, id))


@always_current
def page(reading: Reading, only_halted: bool, limit: int, offset: int) -> list[Run]:
    """The caller's runs, or everyone's for an admin, the latest first."""
    speaker = reading.speaker
    speaker.require(Tier.USER, "list runs")
    whose = None if speaker.tier is Tier.ADMIN else speaker.id
    found = reading.log.records(HALT if only_halted else RUN, whose, limit=limit, offset=offset)
    return [one(reading, record.key) for record in found]


def resume(draft: Draft, id: str) -> Run:
    draft.speaker.require(Tier.ADMIN, "resume a run")
    run = _find(draft, id)
    draft.keep(Record(HALT, id, None))
    return _describe(run, None)


@needs(Scope.PROPOSE, Scope.CALL, Scope.WRITE)
def end(draft: Draft, id: str) -> Run:
    """The token stays known, since a server without credentials would ignore an unknown one."""
    run = _find(draft, id)
    run = run._replace(body=run.body | {"ended": run.body["ended"] or draft.stamp})
    draft.keep(run)
    draft.keep(Record(HALT, id, None))
    return _describe(run, None)


def halt(draft: Draft, id: str, term: str) -> None:
    draft.keep(Record(HALT, id, {"term": term}))


@needs(*Scope)
def require_going(id: str, reading: Reading) -> None:
    """The precondition of all that a run's token does."""
    if _find(reading, id).body["ended"]:
        raise Forbidden("run-ended", f"The run {id} has ended, and its token does nothing more.")
    if standing := reading.log.record(HALT, id):
        raise halted(id, standing.body["term"])


def halted(id: str, term: str, code: str = "run-halted") -> Forbidden:
    return Forbidden(
        code,
        f"{_reason(term)} The run {id} is halted, and every tool refuses until an admin resumes "
        "it. Do not guess a meaning or try another word: stop, and tell the person.",
        halted=True,
    )


def facts_of(reading: Reading, id: str) -> list[Triple]:
    run = reading.log.record(RUN, id)
    return [(s, p, o) for s, p, o in run.body.get("triples", ())] if run else []


def meaning_of(reading: Reading, id: str, term: str) -> str | None:
    """What the person said that an ambiguous term means in this run."""
    meaning: str | None = _find(reading, id).body["meanings"].get(term)
    return meaning


def keep_meaning(draft: Draft, id: str, term: str, meaning: str) -> None:
    run = _find(draft, id)
    draft.keep(run._replace(body=run.body | {"meanings": run.body["meanings"] | {term: meaning}}))


def _find(reading: Reading, id: str) -> Record:
    speaker, run = reading.speaker, reading.log.record(RUN, id) if id.isalnum() else None
    if not run or not (speaker.tier is Tier.ADMIN or run.speaker == speaker.id):
        raise NotFound("unknown-run", f"There is no run {id!r}. GET /runs lists them.")
    return run


def _reason(term: str) -> str:
    return f"The glossary does not define {term!r}."


def _describe(run: Record, halt: Record | None) -> Run:
    described: Run = {
        "id": run.key,
        "speaker": run.speaker,
        "started": run.time,
        "halted": halt is not None,
        "reason": _reason(halt.body["term"]) if halt else None,
        "halted_at": halt.time if halt else None,
        "ended": run.body["ended"],
        "meanings": run.body["meanings"],
    }
    if facts := for_display(run.body.get("facts", "{}")):
        described["facts"] = facts
    return described
