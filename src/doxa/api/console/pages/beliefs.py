"""What one speaker has found out, step by step."""

from starlette.responses import Response

from doxa.api.console.drawings.layers import Layout, lay_out
from doxa.api.console.drawings.parts import clipped, width_of
from doxa.api.console.guard import guarded_router
from doxa.api.console.reads.belief_graphs import belief_graph
from doxa.api.console.reads.results import Network
from doxa.api.console.visits import Visiting
from doxa.api.console.wording import Names

router = guarded_router()

_NARROWEST = 140


@router.get("/beliefs")
def beliefs(visit: Visiting, speaker: str | None = None) -> Response:
    if not (visit.viewer.speaker.id or speaker):
        return visit.page("beliefs", {"speaker": None})
    data = visit.present.read(belief_graph, speaker, visit.at, visit.languages)
    graphs = [graph for graph in (data.pop("latest"), data) if graph]
    layout = _layout(graphs, visit.names(data)) if data["nodes"] else None
    other = data["speaker"] if data["speaker"] != visit.viewer.speaker.id else None
    return visit.page("beliefs", data, layout=layout, lens={"at": visit.at, "speaker": other})


def _layout(graphs: list[Network], names: Names) -> Layout:
    """Of all the graphs together, so that a node stays in its place from step to step."""
    nodes = sorted({node["term"] for graph in graphs for node in graph["nodes"]})
    edges = dict.fromkeys((e["s"], e["p"], e["o"]) for graph in graphs for e in graph["edges"])
    texts = {term: clipped(names.brief(term)) for term in nodes}
    return lay_out(texts, list(edges), max(_NARROWEST, *map(width_of, texts.values())))
