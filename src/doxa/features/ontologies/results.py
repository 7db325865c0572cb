"""What installing or removing a pack answers."""

from doxa.results import Result


class Installed(Result):
    name: str
    digest: str
    changed: bool
    warnings: list[str]


class Uninstalled(Result):
    name: str
    digest: str
    """Of the version that was removed."""
    warnings: list[str]
