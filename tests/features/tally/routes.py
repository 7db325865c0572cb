from fastapi import APIRouter

from doxa.web.context import RequestSession
from doxa.web.json_route import JsonRoute

from .counting import Tally, count

router = APIRouter(tags=["tally"], route_class=JsonRoute)


@router.get("/tally")
def get_tally(session: RequestSession, kind: str) -> Tally:
    """Count the members of a class."""
    return session.read(count, kind)
