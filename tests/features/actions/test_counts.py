"""The verdicts that a store keeps: how many, in which order, and their counts."""

import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import pytest

from doxa.store.folder import Folder
from doxa.store.log.commits import Entry, Record
from tests.features.actions.support import DESK, load, refund, room, send, validate
from tests.features.beliefs.support import ok, register
from tests.outside_data import ROOT
from tests.servers import Server

PACKS = "--ontology", "refunds", "--ontology", DESK
ACTIONS = [
    refund("shop:order1", 0.01),
    refund("shop:order4", -1),
    refund("shop:order1", 1, colour="red"),
    {"@type": "Book"},
    {"@type": "Unheard"},
]


def counted(verdicts):
    def faulted(key):
        return Counter(name for v in verdicts for name in {f[key] for f in v["violations"]} if name)

    return {
        "total": len(verdicts),
        "conforming": sum(v["conforms"] for v in verdicts),
        "refused": sum(not v["conforms"] for v in verdicts),
        "committed": sum(v["committed"] for v in verdicts),
        "by_type": Counter(v["type"] for v in verdicts if v["type"]),
        "by_shape": faulted("shape"),
        "by_field": faulted("path"),
    }


def listed(client, path="/verdicts", **parameters):
    return ok(client.get(path, params=parameters | {"limit": 1000}))


@pytest.mark.parametrize("log", ["sqlite", "postgres"])
def test_the_counts_are_those_of_the_list(tmp_path, request, log):
    url = request.getfixturevalue("postgres").new_database() if log == "postgres" else ""
    with Server(tmp_path, *PACKS, max_anonymous_verdicts=6, log_url=url, readers=2) as server:
        admin = register(server, "root", role_enum="admin")
        agent, user = register(server, "bot", type_enum="Agent"), register(server, "ann")
        load(admin, (ROOT / "ontology/refunds/examples/shop.ttl").read_text())

        def act(client, seed):
            chance = Random(seed)
            for _ in range(8):
                commits = client is agent and chance.random() < 0.7
                path = "/actions" if commits else "/actions/validate"
                assert send(client, chance.choice(ACTIONS), path).status_code in (200, 422)
                ok(admin.get("/verdicts/stats"))

        chance = Random(0)
        for seed in 0, 3:
            with ThreadPoolExecutor(3) as threads:
                list(threads.map(act, [agent, user, server.client()], range(seed, seed + 3)))
            everything = listed(admin)
            assert ok(admin.get("/verdicts/stats")) == counted(everything)
            choices = {
                "since": [v["time"] for v in everything],
                "until": [v["time"] for v in everything],
                "at": [v["pins"]["commit"] for v in everything],
                "speaker": ["ann", "bot", "nobody", ""],
                "type": ["Refund", "shop:Refund", "https://desk.example.org/Book"],
                "conforms": [True, False],
            }
            for _ in range(10):
                asked = {k: chance.choice(choices[k]) for k in chance.sample(sorted(choices), 2)}
                client = admin if "at" in asked else chance.choice([admin, user])
                stats = ok(client.get("/verdicts/stats", params=asked))
                assert stats == counted(listed(client, **asked)), asked
        assert Counter(v["speaker"] for v in everything) == {"ann": 16, "bot": 16, None: 6}


def test_anonymous_validations_take_no_more_room_as_they_go_on(tmp_path):
    def records():
        with closing(sqlite3.connect(tmp_path / "log.sqlite")) as log:
            return log.execute("SELECT count(*) FROM records").fetchone()

    def ask(server, keys):
        headers = ({"Idempotency-Key": str(key)} for key in keys)
        path, client = "/actions/validate", server.client()
        return [send(client, ACTIONS[1], path, headers=each).json()["id"] for each in headers]

    with Server(tmp_path, *PACKS, max_anonymous_verdicts=5) as server:
        admin = register(server, "root", role_enum="admin")
        own = validate(admin, ACTIONS[1])["id"]
        ask(server, range(5))
        when_full = records()
        ids = ask(server, range(5, 25))
        assert records() == when_full
        assert [v["id"] for v in listed(admin)] == [*ids[:-6:-1], own]
        assert ask(server, [24]) == ids[-1:]
    with Server(tmp_path, max_anonymous_verdicts=1) as server:
        ids = ask(server, [25])
        assert [v["id"] for v in listed(server.client("root"))] == [*ids, own]


def test_lists_keep_their_order_while_the_clock_is_behind(tmp_path):
    with closing(Folder(tmp_path).open_log(create=True)) as log:  # As a fast clock left it.
        log.append(Entry(None, [], [Record("clock", "", {}, time="2999-01-01T00:00:00.000000Z")]))
    with Server(tmp_path, *PACKS) as server:
        admin, made = register(server, "root", role_enum="admin"), {}
        for _ in range(8):
            asked = send(admin, {"@type": "Close", "room": room(admin)}).json()["id"]
            made.setdefault("/approvals", []).append(asked)
            made.setdefault("/verdicts", []).extend([asked, validate(admin, ACTIONS[1])["id"]])
            made.setdefault("/runs", []).append(ok(admin.post("/runs"))["id"])
            snapshot = ok(admin.post("/snapshots", json={"name": f"s{9 - len(made['/runs'])}"}))
            made.setdefault("snapshots", []).append(snapshot["name"])
        assert [s["name"] for s in ok(admin.get("/snapshots"))] == made.pop("snapshots")
        for path, ids in made.items():
            assert [entry["id"] for entry in listed(admin, path)] == ids[::-1], path
