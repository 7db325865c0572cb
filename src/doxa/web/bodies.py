"""Read a request's body within a limit."""

from collections.abc import AsyncIterator

from starlette.requests import Request

from doxa.errors import TooLarge
from doxa.settings import Settings, variable


async def limited(request: Request, settings: Settings, limit: str) -> AsyncIterator[bytes]:
    """A request's body, if it is no larger than the setting `limit` allows."""

    def check(size: int) -> None:
        if size > getattr(settings, limit):
            raise TooLarge(
                "too-large",
                f"The request body is larger than {settings.cite(limit)} bytes. "
                f"Send less at a time, or raise {variable(limit)}.",
            )

    check(int(request.headers.get("content-length", 0)))
    size = 0
    async for chunk in request.stream():
        check(size := size + len(chunk))
        yield chunk
