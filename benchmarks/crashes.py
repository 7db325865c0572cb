"""Seeded rounds of `kill -9` during writes and loads. Any loss stops the run, with its seed."""

import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import Figure, main, scratch
from tests.crashes import survive

ROUNDS_PER_STORE = 10


def rounds_from(first: int) -> tuple[int, int]:
    seeds = range(first, first + ROUNDS_PER_STORE)
    with scratch() as folder:
        kept = survive(folder / "store", seeds)
    print(f"Seeds {seeds[0]} to {seeds[-1]} lost nothing", file=sys.stderr)
    return kept


def run(quick: bool) -> list[Figure]:
    with ProcessPoolExecutor(2) as lanes:
        kept = list(lanes.map(rounds_from, range(0, 20 if quick else 200, ROUNDS_PER_STORE)))
    updates, loads = map(sum, zip(*kept, strict=True))
    rounds = len(kept) * ROUNDS_PER_STORE
    return [
        Figure("Rounds of kill -9 that lost nothing", rounds, "", at_least=200),
        Figure("Updates kept in those rounds", updates, ""),
        Figure("Loads kept in those rounds", loads, ""),
    ]


if __name__ == "__main__":
    main(run)
