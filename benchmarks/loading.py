"""`doxa load` into a new folder, beside `oxigraph load` of the same file, by the wall clock."""

import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil
import pyoxigraph as ox

from benchmarks.harness import DATASETS, Figure, main, memory_mb, scratch
from tests.peers import OXIGRAPH
from tests.servers import DOXA


def timed(command: Sequence[object]) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return time.perf_counter() - start, done.stdout


def one_round(file: Path) -> tuple[float, float]:
    with scratch() as folder:
        ours, closing_line = timed([*DOXA, "load", file, "--data", folder / "doxa"])
        theirs, _ = timed([OXIGRAPH, "load", "--file", file, "--location", folder / "peer"])
        stored = len(ox.Store.read_only(str(folder / "peer")))
    if not closing_line.startswith(f"Read {stored:,} quads"):
        raise RuntimeError(f"Oxigraph stored {stored:,} triples, but Doxa says: {closing_line}")
    return ours, theirs


def peak_memory(file: Path) -> float:
    """In a run of its own, since sampling slows the load down."""
    with scratch() as folder:
        command = [*DOXA, "load", file, "--data", folder]
        with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
            peak = 0.0
            while process.poll() is None:
                peak = max(peak, memory_mb(process.pid))
                time.sleep(0.05)
    if process.returncode:
        raise RuntimeError("The load failed.")
    return peak


def compare(dataset: str, rounds: int) -> Iterator[Figure]:
    [file] = DATASETS[dataset]
    times = [one_round(file) for _ in range(rounds)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    yield Figure(f"{dataset}: doxa load", ours, "s")
    yield Figure(f"{dataset}: oxigraph load", theirs, "s")
    yield Figure(f"{dataset}: doxa load / oxigraph load", ours / theirs, "x", at_most=4)
    limit = 2000 if dataset == "LUBM(10)" else None
    yield Figure(f"{dataset}: peak memory of doxa load", peak_memory(file), "MB", at_most=limit)


def run(quick: bool) -> list[Figure]:
    if quick:
        return [*compare("LUBM(1)", 1)]
    return [*compare("LUBM(1)", 5), *compare("LUBM(10)", 3)]


if __name__ == "__main__":
    main(run)
