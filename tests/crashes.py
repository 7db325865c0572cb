"""Write without pause while something is killed, and then check what a store holds.

The tests run a few rounds of this, and benchmarks/crashes.py runs many.
"""

import random
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import psutil

from doxa.rdf.vocabulary import RDF, XSD
from doxa.settings import Settings
from doxa.store.folder import Folder
from doxa.store.index.index import Index
from doxa.store.views.history import move
from doxa.store.views.replica import open_replica
from doxa.txn.engine import Engine
from tests.servers import Server

ADMIN = "ada"
_AXIOMS = """INSERT DATA {
    <urn:x:Step> rdfs:subClassOf <urn:x:Event>. <urn:x:Event> rdfs:subClassOf <urn:x:Thing>.
    <urn:x:follows> a owl:TransitiveProperty; owl:inverseOf <urn:x:precedes> }"""


def register_admin(server):
    person = {"type": "Person", "properties": {"name": "Ada", "role_enum": "admin"}}
    server.client(ADMIN).post("/entities", json=person).raise_for_status()
    return server.client(ADMIN)


def prepare(server):
    register_admin(server).post("/sparql", data={"update": _AXIOMS}).raise_for_status()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)


class Updates:
    """Takes one graph through numbered states, each by one commit that adds and removes."""

    def __init__(self, name):
        self.name = name
        self.graph = f"<urn:x:{name}>"
        self.acknowledged = 0

    def state(self, step):
        triples = {(self.graph, "<urn:x:did>", f'"{n}"') for n in range(step)}
        for n in range(max(step - 4, 0), step):
            node = f"<urn:x:{self.name}:{n}>"
            triples |= {
                (node, RDF.type, "<urn:x:Step>"),
                (node, "<urn:x:follows>", f"<urn:x:{self.name}:{n - 1}>"),
                (node, "<urn:x:cost>", f'"{n}.50"^^{XSD.decimal}'),
            }
        return triples

    def send(self, client, step):
        before, after = self.state(step - 1), self.state(step)
        update = f"""DELETE DATA {{ GRAPH {self.graph} {{ {_text(before - after)} }} }};
            INSERT DATA {{ GRAPH {self.graph} {{ {_text(after - before)} }} }}"""
        return client.post("/sparql", data={"update": update})

    def check(self, index):
        """The write that was under way may have been kept, but only whole."""
        stored = index.quads(None, None, None, self.graph)
        held = {written[:3] for quad in stored for written in index.written(quad)}
        if held == self.state(self.acknowledged + 1):
            self.acknowledged += 1
        assert held == self.state(self.acknowledged), f"{self.name}: a commit is lost or partial"


class Loads(Updates):
    """Replaces its graph. Two loads in three are large enough to be staged and swapped in."""

    def state(self, step):
        size = 0 if step == 0 else 200 if step % 3 == 2 else 5500
        return {(f"<urn:x:{self.name}:{step}:{n}>", RDF.type, "<urn:x:Step>") for n in range(size)}

    def send(self, client, step):
        return client.put(
            "/store",
            params={"graph": self.graph[1:-1]},
            content=_text(self.state(step)),
            headers={"Content-Type": "application/n-triples"},
        )


@contextmanager
def writing(servers):
    """Run each stream against its server. One that is refused or cut off tries again."""
    done, surprises = threading.Event(), []

    def run(stream, client):
        while not done.is_set():
            try:
                response = stream.send(client, stream.acknowledged + 1)
            except httpx.TransportError:
                done.wait(0.05)
                continue
            if response.is_success:
                stream.acknowledged += 1
            elif response.status_code == 503:
                done.wait(0.05)
            else:
                return surprises.append(response.text)
        return None

    threads = [
        threading.Thread(target=run, args=(stream, server.client(ADMIN)))
        for stream, server in servers.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()
        assert not surprises


def wait_for_progress(*streams):
    before = [stream.acknowledged for stream in streams]
    wait_until(lambda: all(s.acknowledged > n for s, n in zip(streams, before, strict=True)))


def kill(server):
    """`kill -9` the server alone, and see its children and their clones go."""
    children = psutil.Process(server.process.pid).children()
    server.process.kill()
    server.process.wait()
    wait_until(lambda: not any(map(_is_alive, children)))
    wait_until(lambda: not any((server.data / "scratch").iterdir()))


def check_stores(folders, streams=(), **settings):
    """Open each stopped store as a server would. Its index must equal one built from the log."""
    settings = Settings(**settings)
    with tempfile.TemporaryDirectory() as home:
        rebuilt = open_replica(
            Folder(folders[0], settings), Path(home), settings, (), lambda _: None
        )
        with closing(rebuilt.context.log) as log, closing(rebuilt.index):
            move(rebuilt, log.head().number)
            expected = _contents(rebuilt.index)
    for folder in folders:
        Engine(Folder(folder), settings, ()).close()
        with closing(Index(folder / "index")) as index:
            assert _contents(index) == expected, "the index differs from a rebuilt one"
            for stream in streams:
                stream.check(index)


def survive(folder, seeds):
    """One round for each seed, on one store. Returns how many writes and loads it kept."""
    first, second, loads = Updates("first"), Updates("second"), Loads("loads")
    for number, seed in enumerate(seeds):
        chance = random.Random(seed)
        streams = chance.choice([(first, second), (first, loads), (first, second, loads)])
        with Server(folder, request_log="off") as server:
            if number == 0:
                prepare(server)
            with writing(dict.fromkeys(streams, server)):
                wait_for_progress(first)
                time.sleep(chance.uniform(0, 1.5 if loads in streams else 0.3))
                kill(server)
        try:
            check_stores([folder], (first, second, loads))
        except AssertionError as failure:
            failure.add_note(f"In the round with seed {seed}")
            raise
    return first.acknowledged + second.acknowledged, loads.acknowledged


def _contents(index):
    quads = {quad for quad in index.everything() if quad[3] != "<urn:doxa:index:position>"}
    return index.position, quads


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _text(triples):
    return "".join(f"{s} {p} {o} .\n" for s, p, o in triples)
