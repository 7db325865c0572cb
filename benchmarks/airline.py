"""Replay tau-bench's recorded airline calls in shadow: what the pack refuses, and how quickly.

python -m benchmarks.airline

The server holds all three data files, and each run's records are put back after it.
"""

from collections.abc import Iterator

from benchmarks.harness import Client, Figure, main, percentile, scratch
from tests.features.calls.airline_replay import (
    Outcome,
    Replay,
    recorded_runs,
    records,
    shadow_server,
)


def replayed(quick: bool) -> Iterator[Outcome]:
    runs = recorded_runs()[: 3 if quick else None]
    with scratch() as folder, shadow_server(folder, request_log="off") as server:
        ada = Client(server.url, "ada")
        replay = Replay(lambda path, body: ada.json("POST", path, body), ada.update)
        if quick:
            replay.store_what_concerns(runs)
        else:
            replay.store(records("users"), records("reservations"), records("flights"))
        for recorded in runs:
            yield from replay.play(recorded)
            replay.put_back(recorded)


def counts(outcomes: list[Outcome]) -> Iterator[Figure]:
    accepted = [o for o in outcomes if "result" in o.call]
    breaking = [o for o in accepted if o.call["breaks"]]
    keeping = [o for o in accepted if not o.call["breaks"]]
    rejected = [o for o in outcomes if "error" in o.call]

    def refused(some: list[Outcome]) -> int:
        return sum(not o.verdict["conforms"] for o in some)

    name = f"Refused, of {len(breaking)} accepted calls that break the policy"
    yield Figure(name, refused(breaking), "", at_least=len(breaking))
    exact = sum(o.reasons == set(o.call["breaks"]) for o in breaking)
    yield Figure("Refused for just the labelled reasons", exact, "", at_least=len(breaking))
    name = f"Refused, of {len(keeping)} accepted calls that keep the policy"
    yield Figure(name, refused(keeping), "", at_most=0)
    yield Figure(f"Refused, of {len(rejected)} calls that the API rejected", refused(rejected), "")
    done = sum(o.settled["status"] == "done" for o in accepted)
    name = f"Settled as done, of {len(accepted)} accepted calls"
    yield Figure(name, done, "", at_least=len(accepted))


def times(outcomes: list[Outcome]) -> Iterator[Figure]:
    for step, samples in {
        "Holding an airline call": [o.hold_ms for o in outcomes],
        "Settling it with its result": [o.settle_ms for o in outcomes if "result" in o.call],
        "Settling it as failed": [o.settle_ms for o in outcomes if "error" in o.call],
    }.items():
        for rank in 50, 95, 99:
            yield Figure(f"{step}, p{rank}", percentile(samples, rank), "ms")


def run(quick: bool) -> list[Figure]:
    outcomes = list(replayed(quick))
    return [*counts(outcomes), *times(outcomes)]


if __name__ == "__main__":
    main(run)
