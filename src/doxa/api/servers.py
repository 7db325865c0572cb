"""How to reach a running server and read its refusals, for the command line and for Python."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from doxa.errors import DoxaError, Unavailable
from doxa.settings import Settings

if TYPE_CHECKING:
    import httpx2

DEFAULT_URL = "http://127.0.0.1:8100"

_BY_STATUS = {kind.status: kind for kind in DoxaError.__subclasses__()}
_FROM_A_PROXY = (502, 503, 504)


def address(url: str) -> str:
    return url if "://" in url else f"http://{url}"


def default_token() -> str:
    """An empty DOXA_TOKEN may be a run's that went missing, so it never stands for the API's."""
    token = os.environ.get("DOXA_TOKEN")
    return Settings.from_environment().api_token if token is None else token


def credentials(token: str, speaker: str | None) -> dict[bytes, bytes]:
    headers = {"Authorization": token and f"Bearer {token.strip()}", "X-Speaker-Id": speaker}
    return {name.encode(): value.encode() for name, value in headers.items() if value}


def unreachable(url: str, error: Exception) -> Unavailable:
    return Unavailable("unreachable", f"Cannot reach {url}: {str(error) or type(error).__name__}")


def refusal_in(response: "httpx2.Response") -> DoxaError | None:
    """The error as the server raised it, given a whole response. A refused verdict is no error."""
    if response.is_success:
        return None
    status = response.status_code
    body: Any = None
    with suppress(ValueError):
        body = response.json()
    match body:
        case {"code": str(), "detail": _}:
            return refusal_of(status, body)
        case {"conforms": _}:
            return None
    kind = Unavailable if status in _FROM_A_PROXY else _BY_STATUS.get(status, DoxaError)
    return kind("bad-response", f"{response.url} answered {status}.")


def refusal_of(status: int, body: dict[str, Any]) -> DoxaError:
    extra = {key: value for key, value in body.items() if key not in ("code", "detail")}
    return _BY_STATUS.get(status, DoxaError)(body["code"], str(body["detail"]), **extra)
