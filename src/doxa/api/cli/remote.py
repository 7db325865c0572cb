"""A running server, for commands given `--url`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from doxa.api.servers import address, credentials, refusal_in, unreachable

if TYPE_CHECKING:
    import httpx2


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
