"""Renamed copies of a LUBM dataset, and what sparq-rdf infers from them. Files are cached."""

import gzip
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.closure import about_individuals, sparq_rdf
from benchmarks.harness import CACHE, DATASETS

_NAMES = (b"//www.Department", b"//www.University", b"@Department")
"""How the names of individuals begin, and the host in an email address."""


def asserted(dataset: str, numbers: range) -> Path:
    """Copy 0 keeps its names, which the queries use, and it alone has the ontology."""

    def parts() -> Iterable[bytes]:
        whole = gzip.decompress(DATASETS[dataset][0].read_bytes())
        data = b"".join(line for line in whole.splitlines(True) if any(n in line for n in _NAMES))
        return (_renamed(data, number) if number else whole for number in numbers)

    return _cached(f"{dataset}-{numbers.start}-{numbers.stop}.nt", parts)


def inferred(dataset: str, numbers: range) -> Path:
    """Copies share no individual, so each has the inferences of the first, under its own names."""

    def of_first() -> Iterable[bytes]:
        original = asserted(dataset, range(1))
        facts = about_individuals(sparq_rdf(original)()())
        lines = {f"{s} {p} {o} .\n".encode() for s, p, o in facts}
        return sorted(lines.difference(original.read_bytes().splitlines(True)))

    def parts() -> Iterable[bytes]:
        first = _cached(f"{dataset}-inferred.nt", of_first).read_bytes()
        return (_renamed(first, number) if number else first for number in numbers)

    return _cached(f"{dataset}-inferred-{numbers.start}-{numbers.stop}.nt", parts)


def _renamed(text: bytes, number: int) -> bytes:
    for name in _NAMES:
        text = text.replace(name, b"%s%d-" % (name, number))
    return text


def _cached(name: str, parts: Callable[[], Iterable[bytes]]) -> Path:
    if not (path := CACHE / name).exists():
        CACHE.mkdir(exist_ok=True)
        with (unfinished := path.with_suffix(".part")).open("wb") as file:
            file.writelines(parts())
        unfinished.rename(path)
    return path
