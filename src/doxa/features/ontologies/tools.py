"""The tool that describes the packs."""

from doxa.features.ontologies.prompt import as_markdown
from doxa.store.views.schema import read_schema
from doxa.web.tools import Call, reading_tool


@reading_tool
def get_schema(call: Call, pack: str | None = None) -> dict[str, str]:
    """Describe the types, predicates, prefixes, rules and actions of the installed packs, or of
    one. Read it before you write a query or an entity."""
    return {"schema": as_markdown(call.session.read(read_schema, pack))}
