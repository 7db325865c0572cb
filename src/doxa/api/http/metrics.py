"""Prometheus metrics and the request log. Both name a request by its route's template, because a
path or a query string can hold private values."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from http import HTTPMethod

from fastapi import APIRouter
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doxa.errors import DoxaError
from doxa.txn.engine import Engine

router = APIRouter(tags=["service"])
logger = logging.getLogger("doxa.requests")

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """This node's counts and timings, in Prometheus's text format."""
    text = generate_latest(request.scope["metrics"])
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")


class MetricsMiddleware:
    """Times and logs each request, once its response has been sent."""

    def __init__(self, app: ASGIApp, engine: Engine) -> None:
        self._app = app
        self._registry = registry = CollectorRegistry()
        registry.register(_EngineCollector(engine))
        ProcessCollector(registry=registry)
        histogram = partial(Histogram, registry=registry, buckets=_SECONDS)
        self._requests = histogram(
            "doxa_request_seconds", "Requests.", ["method", "route", "status"]
        )
        self._steps = histogram("doxa_write_step_seconds", "Writes' steps.", ["step"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope["metrics"] = self._registry
        start, status = time.perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_noted)
        finally:
            self._note(scope, status, time.perf_counter() - start)

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
        route = getattr(scope.get("route"), "path", "-")
        self._requests.labels(method, route, status).observe(seconds)
        if "doxa" in scope:
            for step, spent in scope["doxa"].trace.timings.items():
                self._steps.labels(step).observe(spent)
        logger.info("%s %s %d %.1f ms", method, route, status, seconds * 1000)


class _EngineCollector(Collector):
    """Reads the engine only when it is scraped."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def collect(self) -> Iterator[Metric]:
        engine, lag = self._engine, None
        with suppress(DoxaError):
            head = engine.log.head()
            lag = max((head.number if head else 0) - engine.replicas.position.commit, 0)
        yield GaugeMetricFamily("doxa_log_up", "1 if the log can be read.", lag is not None)
        yield GaugeMetricFamily("doxa_lag_commits", "Logged commits that the index lacks.", lag)
        yield GaugeMetricFamily(
            "doxa_commit", "The index's commit.", engine.replicas.position.commit
        )
        yield CounterMetricFamily("doxa_repairs", "Rebuilds of an index.", engine.follower.repairs)

        busy = GaugeMetricFamily("doxa_busy", "Requests being served.", labels=["pool"])
        waiting = GaugeMetricFamily("doxa_waiting", "Requests in line.", labels=["pool"])
        started = CounterMetricFamily("doxa_children_started", "Processes.", labels=["pool"])
        for name, line, pool in (
            ("readers", engine.shares.readers, engine.replicas.readers),
            ("writer", engine.shares.writer, engine.replicas.writer),
        ):
            busy.add_metric([name], line.busy)
            waiting.add_metric([name], line.waiting)
            started.add_metric([name], pool.started)
        yield from (busy, waiting, started)
        for service in engine.services:
            yield from (GaugeMetricFamily(*gauge) for gauge in service.gauges())
