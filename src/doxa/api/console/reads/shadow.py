"""What the gate would have stopped, among the calls that shadow mode let through."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from doxa.features.actions import audit
from doxa.features.actions.audit import Selection
from doxa.features.actions.results import Verdict
from doxa.features.calls import listing, results
from doxa.features.calls.records import CALL, Call
from doxa.packs.action_classes import action_classes
from doxa.results import Result
from doxa.store.views.reading import Reading

Would: TypeAlias = Literal["refuse", "ask"]
"""Refuse a call, or ask a person to approve it."""


class Rule(Result):
    name: str
    would: Would
    calls: int
    worked: int
    """How many of them are done."""
    tools: dict[str, int]
    example: str
    """What it said of the latest."""


class Report(Result):
    total: int
    refused: int
    asked: int
    rules: list[Rule]
    calls: list[results.Call]
    """A page of those that the chosen rule would have stopped, or any rule."""
    is_cut: bool
    """Whether there are earlier calls than those that were read."""


class _Stopped(NamedTuple):
    call: Call
    would: Would
    messages: dict[str, str]
    """By rule."""


def report(reading: Reading, selection: Selection, rule: str, limit: int, offset: int) -> Report:
    """A call counts once for each rule that it breaks."""
    most = reading.settings.console_calls
    records = audit.records_within(reading, selection, CALL, most + 1)
    calls = {call.verdict: call for r in records[:most] if (call := Call(**r.body)).shadow}
    verdicts = list(audit.selected_among(reading, selection, calls))
    stopped = [
        found
        for record in verdicts
        for found in _stopped(reading, calls[record.key], record.body["verdict"])
    ]
    chosen = [it.call.id for it in stopped if not rule or rule in it.messages]
    return {
        "total": len(verdicts),
        "refused": sum(it.would == "refuse" for it in stopped),
        "asked": sum(it.would == "ask" for it in stopped),
        "rules": _by_rule(stopped),
        "calls": [listing.one(reading, id) for id in chosen[offset : offset + limit]],
        "is_cut": len(records) > most,
    }


def _stopped(reading: Reading, call: Call, verdict: Verdict) -> Iterator[_Stopped]:
    findings = verdict["violations"] or verdict.get("approval_for", [])
    messages = {finding["shape"]: finding["message"] for finding in reversed(findings)}
    kind = action_classes(reading.ontology).get(call.kind or "")
    if verdict["conforms"] and kind and kind.needs_approval:
        messages[kind.name] = "Each call waits for a person's approval."
    if messages:
        yield _Stopped(call, "ask" if verdict["conforms"] else "refuse", messages)


def _by_rule(stopped: list[_Stopped]) -> list[Rule]:
    """Those that refuse come first, and then the commonest."""
    groups: dict[tuple[Would, str], list[_Stopped]] = {}
    for it in stopped:
        for name in it.messages:
            groups.setdefault((it.would, name), []).append(it)
    rules: list[Rule] = [
        {
            "name": name,
            "would": would,
            "calls": len(group),
            "worked": sum(it.call.status == "done" for it in group),
            "tools": dict(Counter(it.call.tool for it in group if it.call.tool).most_common()),
            "example": group[0].messages[name],
        }
        for (would, name), group in groups.items()
    ]
    return sorted(rules, key=lambda rule: (rule["would"] == "ask", -rule["calls"], rule["name"]))
