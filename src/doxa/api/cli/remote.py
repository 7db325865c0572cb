"""A running server, for commands given `--url`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from doxa.api.servers import address, credentials, refusal_in, refusal_of, unreachable
from doxa.errors import Unavailable

if TYPE_CHECKING:
    import httpx2

_EVENTS = "text/event-stream"


class Remote:
    def __init__(self, url: str, token: str, speaker: str | None, at: str | None = None) -> None:
        import httpx2  # Slow to import, and most commands work on a folder.

        self._url = address(url)
        self._client = httpx2.Client(
            base_url=self._url,
            headers=credentials(token, speaker),
            params={"at": at} if at else None,
            timeout=None,
        )

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator["httpx2.Response"]:
        """Options are httpx2's. A refusal is raised, but a refused verdict is not one."""
        import httpx2

        if "params" in options:
            options["params"] = {k: v for k, v in options["params"].items() if v is not None}
        try:
            with self._client.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    if refusal := refusal_in(response):
                        raise refusal
                yield response
        except httpx2.TransportError as error:
            raise unreachable(self._url, error) from None

    def json(self, method: str, path: str, **options: Any) -> Any:
        with self.stream(method, path, **options) as response:
            response.read()
            return response.json()

    def upload(self, path: str, hear: Callable[[int | str], None], **options: Any) -> Any:
        """POST, and pass on the server's progress until its result comes."""
        with self.stream("POST", path, headers={"Accept": _EVENTS}, **options) as response:
            if not response.headers.get("content-type", "").startswith(_EVENTS):
                response.read()
                return response.json()
            for name, data in _events(response):
                if name == "result":
                    return data
                if name == "error":
                    raise refusal_of(data["status"], data["body"])
                if name in ("read", "step"):
                    hear(data)
        raise Unavailable(
            "outcome-unknown",
            f"The answer of {self._url} broke off, so the change is stored whole or not at all. "
            "`doxa diff` shows the latest commit.",
        )


def _events(response: "httpx2.Response") -> Iterator[tuple[str, Any]]:
    """The name and the data of each, until the stream ends or breaks."""
    import httpx2

    name = ""
    with suppress(httpx2.TransportError):
        for line in response.iter_lines():
            field, _, value = line.partition(": ")
            if field == "event":
                name = value
            elif field == "data":
                yield name, json.loads(value)
