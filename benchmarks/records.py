"""`doxa import` of a CSV, beside `doxa load` of the same triples, and then a sync of it."""

import csv
from datetime import date, timedelta
from pathlib import Path

from benchmarks.harness import Figure, main, scratch
from benchmarks.loading import timed
from doxa import KnowledgeBase
from tests.outside_data import ROOT
from tests.servers import DOXA

PACK = ROOT / "tests" / "features" / "records" / "sources" / "post"
GRAPH = "https://post.example.org/parcels"


def write_csv(path: Path, rows: int, changed: bool) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["code", "postcode", "price", "paid", "sent"])
        for n in range(rows):
            price = f"{n % 500 + (changed and n % 100 == 0)}.{n % 97:02}"
            sent = date(2024, 1, 1) + timedelta(n % 365)
            table.writerow([f"P{n}", f"{n % 9973:05}", price, str(n % 3 == 0).lower(), sent])


def seconds(*arguments: object, says: str) -> float:
    took, closing_line = timed([*DOXA, *arguments, "--graph", GRAPH])
    if not closing_line.startswith(says):
        raise RuntimeError(f"Expected {says!r}, but Doxa says: {closing_line}")
    print(closing_line.strip(), flush=True)
    return took


def run(quick: bool) -> list[Figure]:
    rows = 20_000 if quick else 1_000_000
    with scratch() as folder:
        table, triples = folder / "parcels.csv", folder / "parcels.nt"
        for store in "imported", "loaded":
            with KnowledgeBase(folder / store) as kb:
                kb.install(PACK)
        command = "import", f"post:Parcel={table}", "--data", folder / "imported"

        write_csv(table, rows, changed=False)
        first = seconds(*command, says=f"{rows:,} added")
        with KnowledgeBase(folder / "imported") as kb, triples.open("wb") as output:
            kb.export(output, format="ntriples", graph=GRAPH)
        load = seconds("load", triples, "--data", folder / "loaded", says=f"Read {6 * rows:,} ")
        write_csv(table, rows, changed=True)
        sync = seconds(*command, "--sync", says=f"0 added, {rows // 100:,} changed")
    return [
        Figure(f"{rows:,} rows: doxa import", first, "s"),
        Figure(f"{rows:,} rows: doxa load of their triples", load, "s"),
        Figure("doxa import / doxa load", first / load, "x", at_most=2),
        Figure(f"{rows:,} rows: a sync in which 1% changed", sync, "s"),
        Figure("That sync / the first import", sync / first, "x", at_most=0.33),
    ]


if __name__ == "__main__":
    main(run)
