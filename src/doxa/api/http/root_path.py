"""Serve under the path that a proxy gives Doxa, such as /doxa."""

from starlette.types import ASGIApp, Receive, Scope, Send


class RootPathMiddleware:
    """Makes each request's path the one that its client sent, whether or not the proxy took the
    root off, so that links and redirects which are built from it lead back through the proxy."""

    def __init__(self, app: ASGIApp, root: str) -> None:
        self._app = app
        self._root = root.rstrip("/")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["root_path"] = root = self._root
            if scope["path"] == root:
                scope["path"], scope["raw_path"] = "/", b"/"
            if not scope["path"].startswith(f"{root}/"):
                scope["path"] = root + scope["path"]
                scope["raw_path"] = root.encode() + scope["raw_path"]
        await self._app(scope, receive, send)


def route_path(scope: Scope) -> str:
    """The path below the root, which is what routes match."""
    path: str = scope["path"]
    return path.removeprefix(scope["root_path"])
