"""Erasures."""

from fastapi import APIRouter
from pydantic import BaseModel, Field, StrictBool
from starlette.responses import JSONResponse, Response

from doxa.features.erasure import erasing
from doxa.features.erasure.results import Erased, PastErasure
from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute
from doxa.web.lists import RequestPage

router = APIRouter(prefix="/admin/erasures", tags=["erasures"], route_class=JsonRoute)


class ErasureRequest(BaseModel, extra="forbid"):
    id: str = Field(min_length=1, description="An entity's id, a `speaker_id`, or an IRI.")
    dry_run: StrictBool = Field(False, description="List what would go, and change nothing.")


@router.post("")
def erase(session: RequestSession, request: ErasureRequest) -> Erased:
    """Remove a node from the present, the past and every file, for good. Admins only."""
    return erasing.erase(session, request.id, request.dry_run)


@router.get("", response_model=list[PastErasure])
def list_erasures(session: RequestSession, page: RequestPage) -> Response:
    """Who erased which id and when, the latest first. Admins only."""
    found = session.read(erasing.page, page.limit + 1, page.offset)
    headers = page.link_to_next() if len(found) > page.limit else None
    return JSONResponse(found[: page.limit], headers=headers)
