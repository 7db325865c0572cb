"""Ontology packs."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.responses import JSONResponse

from doxa.features.ontologies import drift, installing, removing
from doxa.features.ontologies.findings import Findings
from doxa.features.ontologies.prompt import as_markdown
from doxa.features.ontologies.results import Installed, Uninstalled
from doxa.packs.pack import Pack
from doxa.packs.results import Schema
from doxa.rdf.formats.negotiation import negotiate
from doxa.store.views.schema import read_schema
from doxa.web.context import RequestSession
from doxa.web.documents import accept_of
from doxa.web.json_route import JsonRoute

router = APIRouter(tags=["ontologies"], route_class=JsonRoute)

_MARKDOWN = "text/markdown"

Files = Annotated[dict[str, str], Body(embed=True)]


@router.get("/schema", response_model=Schema, responses={200: {"content": {_MARKDOWN: {}}}})
def schema(
    session: RequestSession,
    request: Request,
    pack: Annotated[str | None, Query(description="Describe only this pack.")] = None,
) -> Response:
    """List the packs' classes, predicates, Kinds, rules and actions. Markdown suits a prompt."""
    media_type = negotiate(accept_of(request), ("application/json", _MARKDOWN))
    described, headers = session.read(read_schema, pack), {"Vary": "Accept"}
    if media_type == _MARKDOWN:
        return Response(as_markdown(described), media_type=_MARKDOWN, headers=headers)
    return JSONResponse(described, headers=headers)


@router.put("/ontologies/{name}")
def install_pack(session: RequestSession, name: str, files: Files) -> Installed:
    """Install a pack, given the text of each of its files by path. Admins only."""
    return session.write(installing.install, Pack(name, files))


@router.delete("/ontologies/{name}")
def remove_pack(session: RequestSession, name: str) -> Uninstalled:
    """Remove a pack that no other needs. Its data stays. Admins only."""
    return session.write(removing.uninstall, name)


@router.post("/ontologies/{name}/check", response_model=Findings)
def check_pack(session: RequestSession, name: str, files: Files) -> Response:
    """Try a pack against the stored data and past actions, and change nothing. Admins only."""
    return JSONResponse(vars(session.read(drift.try_on_store, Pack(name, files))))
