"""Send a document that a child wrote, and read the headers that name formats."""

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from doxa.errors import DoxaError
from doxa.store.workers.spool import Document


def send(document: Document) -> Response:
    headers = {"Vary": "Accept", "X-Content-Type-Options": "nosniff"}
    if isinstance(document.content, bytes):
        return Response(document.content, media_type=document.media_type, headers=headers)
    # With the length known, a client can tell a broken connection from a short result.
    headers["Content-Length"] = str(document.content.stat().st_size)
    return StreamingResponse(document.chunks(), media_type=document.media_type, headers=headers)


def accept_of(request: Request) -> str:
    return ", ".join(request.headers.getlist("accept"))


def media_type_of(headers: Headers) -> str:
    """The Content-Type, without its parameters."""
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def retry_header(error: DoxaError) -> dict[str, str]:
    seconds = error.extra.get("retry_after")
    return {"Retry-After": str(seconds)} if seconds else {}
