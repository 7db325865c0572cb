"""A report on the data, by the packs' shapes or by shapes that are pasted in."""

from typing import Annotated, Any

from fastapi import Form
from starlette.responses import RedirectResponse, Response

from doxa.api.console.guard import guarded_router
from doxa.api.console.kept import kept_texts
from doxa.api.console.links import link
from doxa.api.console.paging import Offset
from doxa.api.console.reads import quality
from doxa.api.console.reads.quality import Asked
from doxa.api.console.visits import Visiting
from doxa.errors import BadInput, Invalid, NotFound
from doxa.features.reports import reporting

router = guarded_router()


@router.get("/quality")
def report(
    visit: Visiting,
    graph: str | None = None,
    shapes: str = "",
    kept: str = "",
    kind: str = "",
    offset: Offset = 0,
) -> Response:
    """A report can take minutes, so none is made until the form is sent."""
    is_asked, graph = graph is not None or bool(shapes or kept), graph or ""
    if kept:
        shapes = kept_texts(visit).require(visit.viewer.speaker.id, kept)
    asked = Asked(graph.strip(), shapes if shapes.strip() else "", kind, offset)
    data: dict[str, Any] = {"graph": graph, "shapes": asked.shapes}
    extras: dict[str, Any] = {"graphs": visit.session.read(quality.graphs), "kind": kind}
    if not is_asked:
        return visit.page("quality", data, **extras)
    session = visit.session if asked.shapes else reporting.with_time_to_judge(visit.session)
    try:
        data |= session.read(quality.report, asked, visit.languages)
    except (BadInput, Invalid, NotFound) as error:
        return visit.page("quality", data | {"error": error.as_json()}, error.status, **extras)
    return visit.page("quality", data, offset=offset, **extras)


@router.post("/quality")
def long_shapes(
    visit: Visiting, shapes: Annotated[str, Form()] = "", graph: Annotated[str, Form()] = ""
) -> Response:
    """For shapes that would not fit in an address."""
    key = kept_texts(visit).keep(visit.viewer.speaker.id, shapes)
    return RedirectResponse(link("quality", kept=key, graph=graph, at=visit.at), 303)
