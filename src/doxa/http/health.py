"""Whether the service can answer."""

from fastapi import APIRouter

from doxa.http.context import Doxa

router = APIRouter(tags=["service"])


@router.get("/health")
def health(doxa: Doxa) -> dict[str, str]:
    """Answers 200 while the log can be read, and otherwise 503."""
    doxa.session.engine.log.head()
    return {"status": "ok", "db": "connected"}
