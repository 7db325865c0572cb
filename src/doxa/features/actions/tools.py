"""One `propose_` tool for each action class, typed from its shapes."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from doxa.errors import Invalid
from doxa.features.actions import portable, submitting, verdicts
from doxa.features.actions.results import Verdict
from doxa.packs.results import ActionDescription
from doxa.rdf.terms import iri
from doxa.store.views.schema import read_schema
from doxa.txn.session import Session
from doxa.web.person import Question
from doxa.web.tools import Call, Refused, Tool

_PORTABLE_NAME = re.compile(r"[a-z0-9_]{1,64}")


def tools_from_packs(session: Session) -> list[Tool]:
    return tools_for(session.read(read_schema, None)["actions"])


def tools_for(actions: list[ActionDescription]) -> list[Tool]:
    actions = [action for action in actions if not action["lookup"]]
    taken = Counter(name for action in actions for name in set(_names(action)))
    spelt = Counter(name for action in actions for name in set(_in_ascii(action)))
    tools = []
    for action in actions:
        names = [n for n in _names(action) if taken[n] == 1 and _PORTABLE_NAME.fullmatch(n)]
        names += (n for n in _in_ascii(action) if spelt[n] == 1 and _PORTABLE_NAME.fullmatch(n))
        by_digest = f"propose_{portable.digest(action['iri'])}"
        tools.append(
            Tool(
                names[0] if names else by_digest,
                _description(action),
                portable.schema(action["arguments"]),
                partial(_propose, action),
                for_runs=True,
                alias=by_digest,
                action=iri(action["iri"]),
            )
        )
    return tools


def _names(action: ActionDescription) -> list[str]:
    """The plainest first. Classes that share a name both give it up, so that it misleads nobody."""
    title = action["arguments"].get("title", "")
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", title)
    name, pack = (re.sub(r"\W", "_", text).lower() for text in (words, action["pack"]))
    return [f"propose_{name}", f"propose_{pack}_{name}"]


def _in_ascii(action: ActionDescription) -> list[str]:
    return [portable.unaccented(name) for name in _names(action)]


def _description(action: ActionDescription) -> str:
    outcome = "once a person approves it" if action["needs_approval"] else "at once"
    rules = [f"- {text}" for rule in action["rules"] for text in rule["messages"]]
    opening = f"Proposes {action['name']}. If it conforms, it is committed {outcome}."
    return "\n".join([f"{action['description']} {opening}".strip(), *rules])


def _propose(action: ActionDescription, call: Call, arguments: Mapping[str, Any]) -> Verdict:
    """The fields are left to the gate, which says what is wrong and keeps the verdict."""
    if keywords := [key for key in arguments if key.startswith("@")]:
        raise Invalid("bad-arguments", f"Leave out {keywords[0]}. Give only the action's fields.")
    arguments = portable.restored(dict(arguments), action["arguments"])
    document = {"@type": action["iri"], **arguments}
    may_ask = action["needs_approval"] or any("asks_approval" in rule for rule in action["rules"])
    if not (may_ask and call.person.is_reachable):
        return _conforming(submitting.propose(call.session, document))

    question = _approval_of(action, arguments)
    if not call.person.has_answered(question):  # Nobody is asked about what could not commit.
        call.session.read(verdicts.require_right_to_commit, action["iri"])
        verdict = _conforming(submitting.validate(call.session, document))
        if not (action["needs_approval"] or "approval_for" in verdict):
            return _conforming(submitting.propose(call.session, document))
    answer = call.person.ask(question)
    if answer.to(question) is not True:
        detail = f"{answer.refusal} Nothing was committed. Do not propose it again unasked."
        raise Refused({"committed": False, "code": "not-approved", "detail": detail})
    return _conforming(submitting.propose(call.session, document, confirmed=True))


def _approval_of(action: ActionDescription, arguments: Mapping[str, Any]) -> Question:
    """Values are shown as JSON, so that none can pass for a line of the question."""
    fields = json.dumps(dict(arguments), indent=2, ensure_ascii=False, sort_keys=True)
    rules = (
        text for rule in action["rules"] if "asks_approval" in rule for text in rule["messages"]
    )
    heading = " ".join([f"Approve {action['name']}?", action["description"], *rules]).strip()
    return Question.yes_or_no(f"{heading}\n{fields}")


def _conforming(verdict: Verdict) -> Verdict:
    if not verdict["conforms"]:
        raise Refused({"summary": verdict["summary"], **verdict})
    return verdict
