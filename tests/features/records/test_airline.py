"""The airline pack takes its own sample records, and tau-bench's three files unchanged."""

import json
import os

from doxa.packs.pack import SHIPPED
from tests.outside_data import DATA, needs
from tests.servers import Server, doxa, select

PACK = SHIPPED / "ontology/airline"
FILES = {"air:User": "users", "air:Flight": "flights", "air:Reservation": "reservations"}


def records_in(folder):
    return {kind: json.loads((folder / f"{name}.json").read_text()) for kind, name in FILES.items()}


def imported(server, folder):
    sources = (f"{kind}={folder / name}.json" for kind, name in FILES.items())
    done = doxa("import", *sources, "--url", server.url, "--speaker", "ada")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def start(folder):
    server = Server(folder, "--ontology", "airline", readers=1)
    ada = {"name": "Ada", "speaker_id": "ada", "role_enum": "admin"}
    server.client("ada").post("/entities", json={"type": "Person", "properties": ada})
    return server


def assert_all_come_back(server, folder):
    for kind, records in records_in(folder).items():
        for key, record in records.items():
            assert server.client("ada").get(f"/records/{kind}/{key}").json() == record


def test_the_sample_data_is_the_sample_records_and_its_ids_are_references(tmp_path):
    with start(tmp_path) as server:
        target = "--url", server.url, "--speaker", "ada"
        assert doxa("load", PACK / "examples/bookings.ttl", *target).returncode == 0
        assert imported(server, PACK / "records").startswith("0 added, 0 changed, 5 unchanged")
        assert_all_come_back(server, PACK / "records")
        cancelled = """SELECT DISTINCT ?id ?tier ?source {
            ?user air:reservations ?trip .
            ?trip air:reservation_id ?id ; air:user_id/air:membership ?tier ;
                air:payment_history/air:payment_id/air:source ?source ;
                air:flights [ air:date ?date ; air:flight_number/air:dates ?day ] .
            ?day air:date ?date ; air:status "cancelled" }"""
        assert select(server.client("ada"), cancelled) == [
            {"id": "BD4R9X", "tier": "silver", "source": "gift_card"}
        ]


@needs("tau-airline")
def test_the_records_of_tau_bench_come_back_equal_to_their_source(tmp_path):
    """Every tenth. DOXA_TEST_EFFORT=10 takes them all."""
    step = max(10 // int(os.environ.get("DOXA_TEST_EFFORT", "1")), 1)
    with start(tmp_path / "store") as server:
        for kind, records in records_in(DATA / "tau-airline").items():
            chosen = dict(list(records.items())[::step])
            (tmp_path / f"{FILES[kind]}.json").write_text(json.dumps(chosen))
            answer = server.client("ada").post(f"/records/{kind}", json=chosen)
            assert answer.json()["added"] == len(chosen)
        assert_all_come_back(server, tmp_path)
