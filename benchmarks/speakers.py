"""Whether a write and a point query cost the same with 5,000 speakers as with 3.

Every speaker has public, family and private entities and beliefs, and so layers of their own. The
speakers take turns, so that nothing which is remembered for one of them helps the next.

python -m benchmarks.speakers
"""

import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmarks.harness import Client, Figure, main, medians, scratch, tidied
from doxa import KnowledgeBase
from tests.servers import Server

FEW = 3
HEADING = """PREFIX e: <urn:doxa:entity:> PREFIX mem: <urn:doxa:memory:> PREFIX : <urn:x:>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
:Cat rdfs:subClassOf :Pet .
<urn:doxa:graph:p0:public> { e:home a mem:Project ; mem:name "Home" }
"""


def export(speakers: int) -> Iterator[str]:
    yield HEADING
    for n in range(speakers):
        graph = f"urn:doxa:graph:p{n}"
        yield f"""
        <{graph}:public> {{ e:p{n} a mem:Person ; mem:name "P{n}" ; mem:speaker_id "s{n}" }}
        <{graph}:family> {{ e:n{n} a mem:Note ; mem:content "Out today" }}
        <{graph}:user:p{n}> {{
            e:t{n} a mem:Task ; mem:title "Tidy up" ; mem:status_enum "open" ; mem:project e:home }}
        <urn:doxa:beliefs:p{n}> {{ :tom a :Cat ; :seenBy e:p{n} }}
        """


def make_store(folder: Path, speakers: int) -> Path:
    data = folder / f"{speakers}.trig"
    data.write_text("".join(export(speakers)))
    with KnowledgeBase(folder / str(speakers)) as kb:
        kb.load(data)
    return tidied(folder / str(speakers))


def calls_to(client: Client, speakers: int) -> dict[str, Callable[[], Any]]:
    turns = itertools.count()

    def send(method: str, path: str, body: str | None = None, media_type: str = "json") -> Any:
        headers = {
            "X-Speaker-Id": f"s{next(turns) % speakers}",
            "Content-Type": f"application/{media_type}",
        }
        return json.loads(client.request(method, path, body, headers))

    def create(visibility: str) -> None:
        task = {"title": "Shop", "status_enum": "open", "project": "home", "visibility": visibility}
        send("POST", "/entities", json.dumps({"type": "Task", "properties": task}))

    def believe() -> None:
        belief = f"INSERT DATA {{ <urn:x:cat{next(turns)}> a <urn:x:Cat> }}"
        send("POST", "/sparql", belief, "sparql-update")

    def query(pattern: str) -> None:
        address = f"/sparql?{urlencode({'query': f'SELECT * {{ {pattern} }}'})}"
        if len(rows := send("GET", address)["results"]["bindings"]) != 1:
            raise RuntimeError(f"A speaker should see one row of {pattern}, but got {rows}.")

    return {
        "Point query": lambda: query("<urn:x:tom> a <urn:x:Pet> ; <urn:x:seenBy> ?who"),
        "GRAPH ?g of an IRI": lambda: query("GRAPH ?g { <urn:doxa:entity:p1> ?p 'P1' }"),
        "GRAPH ?g of a join": lambda: query("?s mem:name 'P1' GRAPH ?g { ?s mem:speaker_id ?id }"),
        "Private write": lambda: create("private"),
        "Public write": lambda: create("public"),
        "Belief write": believe,
    }


def run(quick: bool) -> list[Figure]:
    many = 100 if quick else 5000
    figures, calls = [], {}
    with scratch() as folder, ExitStack() as servers:
        for speakers in (FEW, many):
            server = servers.enter_context(Server(make_store(folder, speakers)))
            calls[f"{speakers:,} speakers"] = calls_to(Client(server.url), speakers)
        for name in calls[f"{FEW} speakers"]:
            times = medians(
                {size: call[name] for size, call in calls.items()}, 30 if quick else 200
            )
            figures += [Figure(f"{name}, {size}", ms, "ms") for size, ms in times.items()]
            with_few, with_many = times.values()
            label = f"{name}, {many:,} speakers against {FEW}"
            figures.append(Figure(label, with_many / with_few, "x", at_most=2))
    return figures


if __name__ == "__main__":
    main(run)
