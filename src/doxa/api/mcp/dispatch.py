"""Which tools a caller has, and the running of one."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from doxa import features
from doxa.access.speakers import Caller, Grant
from doxa.errors import NotFound, unknown
from doxa.txn.session import Session
from doxa.web.paging import ToolResult
from doxa.web.person import Person
from doxa.web.tools import Call, Tool

_MODULES = [import_module(name) for name in features.modules("tools")]
_FIXED: list[Tool] = sorted(
    (tool for module in _MODULES for tool in vars(module).values() if isinstance(tool, Tool)),
    key=lambda tool: not tool.for_runs,  # A model meets a governed run's tools first.
)
_FROM_PACKS = [m.tools_from_packs for m in _MODULES if hasattr(m, "tools_from_packs")]
_BEFORE_CALL = [m.before_call for m in _MODULES if hasattr(m, "before_call")]


def tools_of(session: Session) -> dict[str, Tool]:
    """Those that the caller's token can use."""
    allows = session.caller.grant.allows
    return {name: it for name, it in _all_of(session).items() if allows(it.scope, it.action)}


def use(session: Session, person: Person, name: str, arguments: Mapping[str, Any]) -> ToolResult:
    for before_call in _BEFORE_CALL:
        session = before_call(session)
    tools = _open_to(session.caller, _FIXED)
    if name not in tools:
        tools = _all_of(session)
    by_alias = {tool.alias: tool for tool in tools.values()}
    if not (tool := tools.get(name) or by_alias.get(name)):
        raise NotFound("unknown-tool", unknown("tool", name, tools_of(session)))
    session.caller.grant.permit(tool.scope, tool.action)
    return tool.run(Call(session, person), arguments)


def _all_of(session: Session) -> dict[str, Tool]:
    """The packs are no secret, and are read outside any run, so a halted one keeps its list."""
    free = session.using(caller=replace(session.caller, run=None, grant=Grant()), precondition=None)
    made = [tool for tools_from_packs in _FROM_PACKS for tool in tools_from_packs(free)]
    return _open_to(session.caller, _FIXED + made)


def _open_to(caller: Caller, tools: Iterable[Tool]) -> dict[str, Tool]:
    return {tool.name: tool for tool in tools if tool.for_runs or not caller.run}
