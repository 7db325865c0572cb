"""The index behind lists agrees with reading each entity, for every reader and in the past."""

import random
import time
from contextlib import closing

import pytest

from doxa import DoxaError
from doxa.api.opening import open_store
from doxa.settings import Settings
from doxa.store.side_index import SideIndex
from tests.features.entities.support import commit_of, ids, ok, patch, task

VISIBILITIES = ["public", "family", "private"]


def test_queries_agree_with_reading_each_entity(bot, ann, bob, nobody):
    chance, alive, history = random.Random(7), [], []

    def values():
        choices = {
            "visibility": chance.choice(VISIBILITIES),
            "status_enum": chance.choice(["open", "done"]),
            "blockers": chance.sample(alive[:2], min(len(alive), 1)),
        }
        return {key: value for key, value in choices.items() if chance.random() < 0.6}

    def matches(entity, where):
        held = entity["properties"]
        return all(held.get(k) == v or held.get(k) == [v] for k, v in where.items())

    def query(client, where, **parameters):
        return ids(client.post("/entities/query", json=where | {"lot": 7}, params=parameters))

    for _ in range(40):
        step = chance.random() if len(alive) > 3 else 0
        if step < 0.3:
            alive.append(task(chance.choice([ann, bob]), lot=7))
        elif step < 0.4:
            ok(bot.delete(f"/entities/{alive.pop(chance.randrange(len(alive)))}"))
        else:
            changed, changes = chance.choice(alive), values()
            if changed in alive[:2]:
                changes.pop("blockers", None)
            ok(patch(bot, changed, **changes))

        where = chance.choice([{}, {"status_enum": "open"}, {"blockers": alive[0]}])
        reader = chance.choice([bot, ann, nobody])
        answers = (reader.get(f"/entities/{each}") for each in alive)
        seen = [answer.json() for answer in answers if answer.status_code == 200]
        seen.sort(key=lambda entity: entity["updated"], reverse=True)
        expected = [entity["id"] for entity in seen if matches(entity, where)]
        assert query(reader, where) == expected
        assert query(reader, where, offset=1, limit=2) == expected[1:3]
        if reader is bot:
            history.append((commit_of(bot), where, expected))

    assert sum(len(expected) > 1 for *_, expected in history) > 3
    for commit, where, expected in history:
        assert query(bot, where, at=commit) == expected


def catch_up_and_sleep(reading, name, indexing, afterwards):
    pauses = [indexing]

    class Slow(SideIndex):
        file, tables = name, ()

        def take(self, number, chunk):
            time.sleep(pauses.pop() if pauses else 0)

    reading.replica.context.side(Slow).catch_up(reading.commit)
    time.sleep(afterwards)
    return "answered"


def test_catching_up_is_not_charged_to_the_read_that_comes_first(tmp_path):
    with closing(open_store(tmp_path, Settings(query_timeout=3))) as session:
        assert session.read(catch_up_and_sleep, "a.sqlite", 3.1, 0) == "answered"
        with pytest.raises(DoxaError, match="DOXA_QUERY_TIMEOUT"):
            session.read(catch_up_and_sleep, "b.sqlite", 0, 60)
