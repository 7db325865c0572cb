"""Which tools a caller has, and the running of one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from doxa.access.speakers import Caller
from doxa.commit.session import Session
from doxa.entities.refusals import unknown
from doxa.errors import NotFound
from doxa.glossary.runs import governed
from doxa.mcp import action_tools, data_tools, glossary_tools, reads
from doxa.web.paging import ToolResult
from doxa.web.person import Person
from doxa.web.tools import Call, Tool


def tools_of(session: Session) -> list[Tool]:
    """The packs are no secret, and are read as nobody, so that a halted run keeps its list."""
    nobody = session.using(caller=Caller(), precondition=None)
    actions, terms = nobody.read(reads.actions_and_terms)
    define, *others = _fixed_tools(session)
    if 0 < len(terms) <= session.settings.max_tool_items:
        defined = f"It knows: {', '.join(terms)}. Never swap the person's word for one of them."
        define = replace(define, description=f"{define.description} {defined}")
    return [define, *others, *action_tools.tools_for(actions)]


def use(session: Session, person: Person, name: str, arguments: Mapping[str, Any]) -> ToolResult:
    session = governed(session)
    tools = {tool.name: tool for tool in _fixed_tools(session)}
    if name not in tools:
        tools = {tool.name: tool for tool in tools_of(session)}
    if name not in tools:
        raise NotFound("unknown-tool", unknown("tool", name, tools))
    return tools[name].run(Call(session, person), arguments)


def _fixed_tools(session: Session) -> tuple[Tool, ...]:
    return glossary_tools.TOOLS + (() if session.caller.run else data_tools.TOOLS)
