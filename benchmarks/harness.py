"""What the benchmarks share: figures, timing, datasets and a client with little cost of its own."""

import argparse
import http.client
import json
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import psutil

from doxa import KnowledgeBase
from tests.outside_data import DATA
from tests.servers import Server

MB = 1e6
DATASETS = {
    "LUBM(1)": [DATA / "lubm" / "lubm1.nt.gz"],
    "LUBM(10)": [DATA / "lubm" / "lubm10.nt.gz"],
    "Brick": [DATA / "brick" / "Brick.nt", DATA / "brick" / "soda_hall.nt"],
}
CACHE = Path(tempfile.gettempdir()) / "doxa-benchmarks"
"""Loaded stores, kept between runs. Delete the folder to load them again."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    """Such as `ms`, `s`, `MB`, or `x` for a ratio."""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def target(self) -> str:
        if self.at_most is not None:
            return f"at most {self.at_most:g}: {'met' if self.value <= self.at_most else 'missed'}"
        if self.at_least is not None:
            met = self.value >= self.at_least
            return f"at least {self.at_least:g}: {'met' if met else 'missed'}"
        return ""

    @property
    def amount(self) -> str:
        return f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"


def main(run: Callable[..., Iterable[Figure]], **counts: str) -> None:
    """Each of `counts` is a further option and its help. `run` gets it as a keyword."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true", help="small sizes, to try the script")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    for name, meaning in counts.items():
        parser.add_argument(f"--{name}", type=int, metavar="N", help=meaning)
    options, figures = parser.parse_args(), []
    for figure in run(options.quick, **{name: getattr(options, name) for name in counts}):
        print(f"{figure.name:72} {figure.amount:>9} {figure.unit:3} {figure.target}", flush=True)
        figures.append(vars(figure))
        if options.json:
            options.json.write_text(json.dumps(figures, indent=1))


def percentile(samples: Sequence[float], rank: int) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[rank - 1]


def milliseconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1000


def interleaved(
    calls: Mapping[str, Callable[[], Any]], rounds: int, warm_up: int = 3
) -> dict[str, list[float]]:
    """Milliseconds for each call. They take turns, so that noise falls on all alike."""
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(warm_up + rounds):
        for name, call in calls.items():
            samples[name].append(milliseconds(call))
    return {name: times[warm_up:] for name, times in samples.items()}


def medians(
    calls: Mapping[str, Callable[[], Any]], rounds: int, warm_up: int = 3
) -> dict[str, float]:
    samples = interleaved(calls, rounds, warm_up)
    return {name: statistics.median(times) for name, times in samples.items()}


def memory_mb(pid: int) -> float:
    """Resident in a process and its children, with each shared page counted once."""
    parent, total = psutil.Process(pid), 0
    for process in (parent, *parent.children()):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / MB


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="doxa-bench-") as folder:
        yield Path(folder)


def background_work(url: str) -> float:
    """Wait until a server has tidied up after its loads, and give the seconds that this took."""
    client, start = Client(url), time.perf_counter()
    while True:
        gauge = re.search(rb"^doxa_background_work (\S+)", client.request("GET", "/metrics"), re.M)
        if not gauge:
            raise RuntimeError("/metrics has no doxa_background_work.")
        if not float(gauge[1]):
            return time.perf_counter() - start
        time.sleep(0.5)


def tidied(data: Path) -> Path:
    """So that no later timing shares the cores with the work that a load leaves."""
    with Server(data) as server:
        background_work(server.url)
    return data


@contextmanager
def cached_store(dataset: str) -> Iterator[Path]:
    """A data folder of the caller's own, with one of DATASETS loaded and no Person yet."""
    original = CACHE / dataset
    if not original.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            with KnowledgeBase(Path(folder) / "store") as kb:
                kb.load(*DATASETS[dataset])
            shutil.move(tidied(Path(folder) / "store"), original)
    with scratch() as folder:
        yield shutil.copytree(original, folder / "store")


class Client:
    """One kept-alive connection. httpx would cost more than the requests being measured."""

    def __init__(self, url: str, speaker: str | None = None, timeout: float = 600) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=timeout)
        self._headers = {"X-Speaker-Id": speaker} if speaker else {}
        self.last: http.client.HTTPResponse

    def request(
        self,
        method: str,
        path: str,
        body: str | bytes | None = None,
        headers: Mapping[str, str] | None = None,
        expect: Sequence[int] = (200, 201, 204),
    ) -> bytes:
        data = body.encode() if isinstance(body, str) else body
        try:
            self._send(method, path, data, headers)
        except ConnectionError:  # The server closed a connection that stood idle.
            self._connection.close()
            self._send(method, path, data, headers)
        content = self.last.read()
        if self.last.status not in expect:
            raise RuntimeError(f"{method} {path} gave {self.last.status}: {content[:500]!r}")
        return content

    def json(self, method: str, path: str, body: Any = None, **options: Any) -> Any:
        text = None if body is None else json.dumps(body)
        headers = {"Content-Type": "application/json"}
        return json.loads(self.request(method, path, text, headers, **options))

    def query(self, text: str, path: str = "/sparql", **parameters: Any) -> bytes:
        address = f"{path}?{urlencode({'query': text, **parameters})}"
        return self.request("GET", address, headers={"Accept": "application/sparql-results+json"})

    def update(self, text: str, path: str = "/sparql") -> bytes:
        return self.request("POST", path, text, {"Content-Type": "application/sparql-update"})

    def _send(
        self, method: str, path: str, data: bytes | None, headers: Mapping[str, str] | None
    ) -> None:
        self._connection.request(method, path, data, {**self._headers, **(headers or {})})
        self.last = self._connection.getresponse()
