"""What a feature keeps running beside an open store. Its `services` module has `start(session)`."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol, TypeVar


class Gauge(NamedTuple):
    name: str
    meaning: str
    value: float


class Service(Protocol):
    def gauges(self) -> Iterator[Gauge]:
        """For `/metrics`."""

    def close(self) -> None:
        """By now its jobs are refused."""


Kind = TypeVar("Kind", bound=Service)


class Services(list[Service]):
    def find(self, kind: type[Kind]) -> Kind | None:
        return next((service for service in self if isinstance(service, kind)), None)

    def close(self) -> None:
        for service in self:
            service.close()
