"""Whether the service can answer."""

from fastapi import APIRouter

from doxa.store.failures import behind
from doxa.web.context import RequestSession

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
