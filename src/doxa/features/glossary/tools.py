"""The tools that every caller has, a run included."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from pydantic import Field

from doxa.features.glossary import gaps, terms
from doxa.features.glossary.results import GlossaryTerm
from doxa.features.glossary.terms import Ambiguous
from doxa.features.runs import runs
from doxa.txn.session import Session
from doxa.web.paging import ToolResult
from doxa.web.person import Question
from doxa.web.tools import Call, Limit, Offset, Refused, Tool, adding_tool, for_runs, reading_tool

T = TypeVar("T")
Words = Annotated[str, Field(description="A business term, in the words that the person used.")]
Filters = Annotated[
    dict[str, Any] | None, Field(description="Values for the parameters that define_term lists.")
]


@for_runs
@reading_tool
def define_term(call: Call, term: Words) -> GlossaryTerm:
    """Look up what a business term means, its source of truth, and the parameters of its query.
    The person is asked about an ambiguous term. An undefined term halts a governed run."""
    return _with_meaning(call, terms.define, term)


@for_runs
@reading_tool
def query_metric(
    call: Call, term: Words, filters: Filters = None, limit: Limit = None, offset: Offset = 0
) -> ToolResult:
    """List what falls under a glossary term today, by the term's approved query. An undefined
    term halts a governed run."""
    metric = _with_meaning(call, terms.measure, term, filters or {})
    about = {key: value for key, value in metric.items() if key != "rows"}
    return {**about, **call.page(metric["rows"], offset, limit)}


@for_runs
@adding_tool
def confirm_send(call: Call, recipient_count: Annotated[int, Field(ge=0)]) -> ToolResult:
    """Ask the person whether a message may go to this many recipients. Send nothing unless
    `confirmed` is true."""
    plural = "" if recipient_count == 1 else "s"
    question = Question.yes_or_no(f"Send to {recipient_count} recipient{plural}?")
    answer = call.person.ask(question)
    result = {"confirmed": answer.to(question) is True, "recipient_count": recipient_count}
    if not result["confirmed"]:
        raise Refused(
            result | {"code": "not-confirmed", "detail": f"{answer.refusal} Do not send."}
        )
    return result


before_call = runs.governed


def tools_from_packs(session: Session) -> list[Tool]:
    """`define_term` names the terms, unless they are too many."""
    names = session.read(terms.names)
    if not 0 < len(names) <= session.settings.max_tool_items:
        return []
    defined = f"It knows: {', '.join(names)}. Never swap the person's word for one of them."
    return [replace(define_term, description=f"{define_term.description} {defined}")]


def _with_meaning(call: Call, job: Callable[..., T], words: str, *arguments: object) -> T:
    session, run = call.session, call.session.caller.run

    def look_up(term: str) -> T:
        with gaps.reporting(session):
            return session.read(job, term, run, *arguments)

    try:
        return look_up(words)
    except Ambiguous as doubt:
        return look_up(session.write(terms.choose, words, run, _asked(call, doubt)))


def _asked(call: Call, doubt: Ambiguous) -> str:
    question = _which(doubt.extra["term"], doubt.extra["meanings"])
    answer = call.person.ask(question)
    if (meaning := answer.to(question)) is None:
        detail = f"{doubt.detail} {answer.refusal} Do not choose for them."
        raise Ambiguous(doubt.code, detail, **doubt.extra) from None
    return str(meaning)


def _which(term: str, meanings: dict[str, str]) -> Question:
    lines = [f'What do you mean by "{term}"?', *(f"{n}: {text}" for n, text in meanings.items())]
    choice = {"type": "string", "title": "Meaning", "enum": list(meanings)}
    return Question("\n".join(lines), "meaning", choice)
