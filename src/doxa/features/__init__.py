"""The features. To add one, make its package and name it here.

A feature plugs in through the modules that it has, and each is imported only by what uses it:
`policies` by the pipeline, in a child process; `routes` by the HTTP server; `tools` by MCP;
`services` by a store that stays open.
"""

from importlib.util import find_spec

FEATURES = (
    "doxa.features.entities",
    "doxa.features.graphs",
    "doxa.features.records",
    "doxa.features.beliefs",
    "doxa.features.changes",
    "doxa.features.actions",
    "doxa.features.calls",
    "doxa.features.approvals",
    "doxa.features.runs",
    "doxa.features.glossary",
    "doxa.features.search",
    "doxa.features.ontologies",
    "doxa.features.reports",
    "doxa.features.credentials",
    "doxa.features.erasure",
    "doxa.features.tidying",
)
"""Policies run in this order."""


def modules(part: str) -> tuple[str, ...]:
    """The full name of each feature's module `part`, if it has one. None is imported."""
    return tuple(name for feature in FEATURES if find_spec(name := f"{feature}.{part}"))
