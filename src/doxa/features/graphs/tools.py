"""Tools for SPARQL and for proofs."""

from doxa.features.graphs import query_pages, reasons, updates
from doxa.features.graphs.queries import Sparql
from doxa.features.graphs.results import Changed, Explanation
from doxa.web.paging import ToolResult
from doxa.web.tools import Call, Limit, Offset, reading_tool, tool


@reading_tool
def sparql_query(
    call: Call, query: str, infer: bool = True, limit: Limit = None, offset: Offset = 0
) -> ToolResult:
    """Run a SPARQL 1.1 query on all that you may read, inferences included unless `infer` is
    false. The packs' prefixes need no declaring. Use ORDER BY if you will page."""
    return call.session.read(query_pages.answer, Sparql(query, infer=infer), limit, offset)


@tool
def sparql_update(call: Call, update: str) -> Changed:
    """Run a SPARQL 1.1 update as one commit. It is refused if it breaks the ontology."""
    return updates.submit(call.session, Sparql(update))


@reading_tool
def explain(call: Call, s: str, p: str, o: str) -> Explanation:
    """Tell whether a triple holds, with its proof. Give prefixed names or N-Triples terms."""
    return call.session.read(reasons.explain, s, p, o)
