"""Send a document that a child wrote."""

from starlette.responses import Response, StreamingResponse

from doxa.storage.spool import Document


def send(document: Document) -> Response:
    headers = {"Vary": "Accept"}
    if isinstance(document.content, bytes):
        return Response(document.content, media_type=document.media_type, headers=headers)
    # With the length known, a client can tell a broken connection from a short result.
    headers["Content-Length"] = str(document.content.stat().st_size)
    return StreamingResponse(document.chunks(), media_type=document.media_type, headers=headers)
