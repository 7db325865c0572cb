"""What installing a pack answers."""

from doxa.results import Result


class Installed(Result):
    name: str
    digest: str
    changed: bool
    warnings: list[str]
