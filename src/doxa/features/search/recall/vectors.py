"""The passages' vectors, and those that wait for one. They share the file of the passages, so
whatever rebuilds that starts both afresh."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from doxa.features.search.passages import Passage
from doxa.rdf.terms import Term
from doxa.store.log.sqlite import SqliteDatabase


class Waiting(NamedTuple):
    graph: Term
    number: int
    text: str


class Vectors:
    tables: ClassVar = [
        "CREATE TABLE model AS SELECT '' AS fingerprint",
        "CREATE TABLE vectors (arrival INTEGER PRIMARY KEY, number INTEGER, vector BLOB)",
        """CREATE TABLE waiting (
            graph TEXT, number INTEGER, PRIMARY KEY (graph, number)) WITHOUT ROWID""",
        """CREATE TRIGGER no_longer_waiting AFTER UPDATE OF until ON passages
            BEGIN DELETE FROM waiting WHERE graph = old.graph AND number = old.number; END""",
    ]

    def __init__(self, database: SqliteDatabase, passage: Callable[[int], Passage | None]) -> None:
        self._database = database
        self._passage = passage

    @property
    def model(self) -> str:
        return str(self._database.run("SELECT fingerprint FROM model")[0][0])

    @property
    def backlog(self) -> int:
        return int(self._database.run("SELECT count(*) FROM waiting")[0][0])

    def adopt(self, model: str) -> None:
        """Another model's vectors are of no use."""
        if self.model != model:
            with self._database.transaction():
                self._database.run("UPDATE model SET fingerprint = ?", (model,))
                self._database.run("DELETE FROM vectors")
                self.expect(1)

    def expect(self, first: int) -> None:
        """Have the passages from this number on wait, if they stand and there is a model."""
        if self.model:
            self._database.run(
                """INSERT OR IGNORE INTO waiting SELECT passages.graph, number
                FROM entries CROSS JOIN passages USING (number)
                WHERE number >= ? AND length > 0 AND until IS NULL""",
                (first,),
            )

    def due(self, after: Term, count: int, characters: int) -> list[Waiting]:
        """Graphs take turns, so that a backlog of hidden text holds up no text in another graph.
        Within a graph the latest go first."""
        run, graphs = self._database.run, list[Term]()
        following = """SELECT coalesce((SELECT min(graph) FROM waiting WHERE graph > ?),
            (SELECT min(graph) FROM waiting))"""
        while len(graphs) < count and (after := run(following, (after,))[0][0]):
            if after in graphs:
                break
            graphs.append(after)
        latest = "SELECT number FROM waiting WHERE graph = ? ORDER BY number DESC LIMIT ?"
        return [
            Waiting(graph, number, passage.text[:characters])
            for graph in graphs
            for (number,) in run(latest, (graph, count // len(graphs)))
            if (passage := self._passage(number))
        ]

    def keep(self, embedded: Sequence[tuple[Waiting, bytes]], characters: int) -> None:
        """A number may have passed to another text, if the index was rebuilt meanwhile."""
        run = self._database.run
        served = "DELETE FROM waiting WHERE graph = ? AND number = ? RETURNING 1"
        with self._database.transaction():
            for (graph, number, text), vector in embedded:
                passage = self._passage(number)
                if passage and passage.text[:characters] == text and run(served, (graph, number)):
                    run("INSERT INTO vectors VALUES (NULL, ?, ?)", (number, vector))

    def stored(self, skipped: int, count: int) -> tuple[list[int], bytes]:
        """Some passages' numbers and their vectors, in the order of their arrival."""
        page = "SELECT number, vector FROM vectors WHERE arrival > ? ORDER BY arrival LIMIT ?"
        rows = self._database.run(page, (skipped, count))
        return [row[0] for row in rows], b"".join(row[1] for row in rows)
