"""A backup of a running server."""

from fastapi import APIRouter
from starlette.responses import Response

from doxa.txn.backups import MEDIA_TYPE, take_backup
from doxa.web.context import RequestSession
from doxa.web.documents import send

router = APIRouter(tags=["service"])


@router.get("/backup", response_class=Response, responses={200: {"content": {MEDIA_TYPE: {}}}})
def backup(session: RequestSession) -> Response:
    """The whole store with its history, as a file for `doxa restore`. Admins only."""
    return send(take_backup(session))
