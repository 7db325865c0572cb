"""Have a release write the store and the backup that the tests open, and record its answers.

    PYTHONPATH=CHECKOUT/src python -m tests.release.make_store

CHECKOUT is at commit 61b5b95. Never make these files again to get a test to pass.
"""

import json
import tarfile
import tempfile
from pathlib import Path

from doxa import KnowledgeBase
from doxa.packs.pack import sample_files
from tests.release.questions import ARCHIVE, GATEWAY, HERE, QUESTIONS, RECORDED, ask
from tests.servers import Server, doxa

SHIPPED = ("refunds", "invoices", "discovery")
PREFIXES = """PREFIX hire: <https://hire.example.org/>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""
FLEET = r"""
hire:red a hire:Bike ; hire:rate 09.50 ; hire:near hire:blue ; hire:gears "007"^^xsd:integer .
hire:blue a hire:Bike ; hire:rate 1.2E1 ; hire:near hire:duo ; hire:bell "1"^^xsd:boolean .
hire:duo a hire:Tandem ; hire:rate 20 ; hire:motto "Вдвоём\n\"быстрее\""@ru ;
    hire:bought "2024-05-01T10:00:00.000+02:00"^^xsd:dateTime ;
    hire:serviced "P12M"^^xsd:duration ; hire:lock [ hire:code "0042" ] .
hire:till hire:takings 100.00 .
"""
RENT = {"@type": "Rent", "bike": "hire:blue", "paid": 12}
MISJUDGED = [RENT | {"period": "P1Y"}, RENT | {"currency": "EUR\n"}]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        store, backup = Path(scratch, "store"), Path(scratch, "backup")
        with KnowledgeBase(store) as kb:
            for pack in (*SHIPPED, HERE / "hire"):
                kb.install(pack)
            for pack in ("memory", *SHIPPED):
                kb.load(*sample_files(pack))
        with Server(store, api_token=GATEWAY) as server:
            recorded = fill(server)
            recorded["answers"] = {question: ask(server, question) for question in QUESTIONS}
        doxa("backup", backup, "--data", store).check_returncode()
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for path in store, backup:
                archive.add(path, path.name, filter=anonymous)
    RECORDED.write_text(json.dumps(recorded, indent=1, ensure_ascii=False) + "\n")


def anonymous(member):
    """RocksDB's own diary names the folder that it was in, and nothing reads it."""
    if Path(member.name).name.startswith("LOG"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def fill(server):
    def post(speaker, path, body=None, status=(200, 201), **options):
        response = server.client(speaker, GATEWAY).post(path, json=body, **options)
        assert response.status_code in status, response.text
        return response.json()

    def load(turtle, **parameters):
        headers = {"Content-Type": "text/turtle"}
        post("ann", "/store", content=PREFIXES + turtle, params=parameters, headers=headers)

    def create(type, id, **properties):
        post("ben", "/entities", {"type": type, "id": id, "properties": properties})

    load(FLEET, graph="https://hire.example.org/fleet")
    load(
        "hire:red hire:cost 80.0 .", graph="https://hire.example.org/workshop", visibility="private"
    )

    create("Account", "savings", service="Bank", username="ben", tags=["joint", "euro"])
    deal = {"account": "savings", "timestamp": "2025-01-02T03:04:05+01:00", "amount_in": 10.50}
    create("Transaction", "deal", type_enum="buy", status_enum="confirmed", **deal)
    sibling = {"rel_type": "related_to", "properties": {"relation_type": "sibling"}}
    post("ben", "/relations", {"from_id": "ben", "to_id": "cleo", **sibling})

    belief = "INSERT DATA { hire:ghost a hire:Tandem ; hire:rate 5 }"
    post("ben", "/sparql", data={"update": belief})
    post("ben", "/snapshots", {"name": "before"})

    for action, status in [
        ({"@type": "Rent", "bike": "hire:red", "paid": 9.75, "currency": "EUR"}, 200),
        ({"@type": "Rent", "bike": "hire:red", "paid": 9.75}, 422),
        ({"@type": "Rent", "bike": "hire:duo", "paid": 19.99}, 422),
        (RENT | {"currency": "euro"}, 422),
        ({"@type": "Refund", "forOrder": "shop:order1", "amount": 19.99}, 200),
        ({"@type": "Refund", "forOrder": "shop:order1", "amount": 80.02}, 422),
        ({"@type": "MeteredCall", "account": "shop:account1", "cost": 0.25}, 200),
        ({"@type": "SendFollowUp", "invoice": "bill:invoice1004", "contact": "bill:anna"}, 422),
        (
            {
                "@type": "dev:Sense",
                "object": "dev:commit",
                "result": {"@type": "dev:SensedFact", "notifies": ["dev:lint"]},
            },
            200,
        ),
        ({"@type": "Scrap", "bike": "hire:duo"}, 202),
    ]:
        post("scout", "/actions", action, [status])
    misjudged = [post("scout", "/actions/validate", action) for action in MISJUDGED]
    assert all(verdict["conforms"] for verdict in misjudged)

    return {
        "misjudged": [verdict["id"] for verdict in misjudged],
        "token": post("ann", "/admin/tokens", {"speaker": "ben", "label": "phone"})["token"],
        "run token": post("scout", "/runs")["token"],
    }


if __name__ == "__main__":
    main()
