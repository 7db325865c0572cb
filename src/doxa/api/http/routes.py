"""The routes that belong to no feature."""

from fastapi import APIRouter
from starlette.responses import Response

from doxa.store.failures import behind
from doxa.txn.backups import MEDIA_TYPE, take_backup
from doxa.web.context import RequestSession
from doxa.web.documents import send

router = APIRouter(tags=["service"])


@router.get("/health", responses={503: {"description": "Not ready. `detail` says why."}})
@router.head("/health", include_in_schema=False)
def health(session: RequestSession) -> dict[str, str]:
    """Answers 200 while the log can be read and the index is sound, however busy the readers."""
    engine = session.engine
    engine.log.head()
    if not engine.follower.is_ready:
        raise behind()
    return {"status": "ok", "db": "connected"}


@router.get("/backup", response_class=Response, responses={200: {"content": {MEDIA_TYPE: {}}}})
def backup(session: RequestSession) -> Response:
    """The whole store with its history, as a file for `doxa restore`. Admins only."""
    return send(take_backup(session))
