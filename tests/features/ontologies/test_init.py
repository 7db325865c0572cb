"""`doxa ontology init`: a draft passes its check, and takes the sources that it came from."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from click.testing import CliRunner

from doxa.api.cli import main
from doxa.packs.forms import RecordClass
from doxa.packs.ontology import Ontology
from doxa.packs.pack import SHIPPED, read_pack
from doxa.rdf.json_text import to_json
from doxa.rdf.vocabulary import local_name
from tests.features.records.support import record
from tests.outside_data import DATA, needs
from tests.servers import Server

AIRLINE = {"User": "users", "Flight": "flights", "Reservation": "reservations"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("drafts"), readers=1) as running:
        ada = {"name": "Ada", "speaker_id": "ada", "role_enum": "admin"}
        running.client("ada").post("/entities", json={"type": "Person", "properties": ada})
        yield running


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def adopt(server, pack, *sources, tools=()):
    """Draft, check, install and import. Gives an admin's client."""
    run("ontology", "init", pack, *sources, *tools)
    assert "warning" not in run("ontology", "check", pack)
    target = "--url", server.url, "--speaker", "ada"
    run("ontology", "install", pack, *target)
    run("import", *sources, *target)
    return server.client("ada")


def outlined(pack, kind):
    """The key, and the type or class of each field, however deep."""
    found = RecordClass.named(kind, Ontology([read_pack(pack)]))

    def types(form):
        for field in form.fields.values():
            if kind := field.datatype or next(iter(field.classes), None):
                yield field.name, local_name(kind)
            elif field.node:
                yield from ((f"{field.name}.{name}", kind) for name, kind in types(field.node))

    return found.key and [field.name for field in found.key.fields], dict(types(found.form))


def verdict(client, kind, **fields):
    return client.post("/actions/validate", json={"@type": kind, **fields}).json()


def test_the_starter_has_records_and_an_action_on_them(server):
    run("ontology", "init", "starter")
    run("ontology", "check", "starter")
    target = "--url", server.url, "--speaker", "ada"
    run("ontology", "install", "starter", *target)
    run("import", "starter:Order=starter/orders.csv", *target)
    client = server.client("ada")
    assert verdict(client, "starter:AdjustOrder", order="A-1", amount=40)["conforms"]
    assert "only 40" in verdict(client, "starter:AdjustOrder", order="A-1", amount=41)["summary"]
    assert "A-3" in verdict(client, "starter:AdjustOrder", order="A-3", amount=1)["summary"]


def test_tables_get_types_keys_references_and_names(server, tmp_path):
    (tmp_path / "buyers.csv").write_text(
        "Buyers in May;;;;;;\n"
        'Buyer No.;zip;Desk;VIP;Größe "€";parent_id;名前\n'
        "1;10115;007;true;1.50;;a\n"
        "2;20095;12;false;2;1;b\n"
    )
    (tmp_path / "sales.csv").write_text(
        ",id,buyer_no,count,Count,total,day,paid,Sale,blank\n"
        "0,S/1,2,1,5,40,2024-05-01,04/03/2024,x,\n"
        "1,S/2,1,2,6,7,2024-05-02,,y,\n"
    )
    (tmp_path / "lines.csv").write_text("sale_id,line,what\nS/1,1,a\nS/2,1,b\n")
    (tmp_path / "notes.csv").write_text("sale_id,text\nS/1,a\nS/9,b\n")
    names = "Buyer", "Sale", "Line", "Note"
    client = adopt(server, "trade", *(f"t:{n}={n.lower()}s.csv" for n in names))

    assert record(client, "t:Buyer", 2) == {
        **{"Buyer No.": 2, "zip": "20095", "Desk": "12", "VIP": False},
        **{'Größe "€"': 2, "parent_id": 1, "名前": "b"},
    }
    assert record(client, "t:Sale", "S/1") == {
        **{"column 1": 0, "id": "S/1", "buyer_no": 2, "count": 1, "Count": 5, "total": 40},
        **{"day": "2024-05-01", "paid": "04/03/2024", "Sale": "x"},
    }
    assert record(client, "t:Line", "S/2", 1) == {"sale_id": "S/2", "line": 1, "what": "b"}
    assert outlined("trade", "Buyer")[1]["parent_id"] == "Buyer"
    expected = {"buyer_no": "Buyer", "count": "integer", "total": "decimal", "day": "date"}
    assert expected.items() <= outlined("trade", "Sale")[1].items()
    assert outlined("trade", "Line")[1]["sale_id"] == "Sale"
    assert outlined("trade", "Note") == (None, {"sale_id": "string", "text": "string"})
    assert "1 of its 2 ids name no Sale" in (tmp_path / "trade/records.ttl").read_text()


def test_json_of_any_form_comes_back_equal(server, tmp_path):
    parts = {"P-10": {"label": "bolt"}, "P-20": {"label": "nut"}}
    kits = [
        {
            "id": 7,
            "digits": "123",
            "payments": [400, 400],
            "tags": ["b", "a"],
            "parts": ["P-20", "P-10", "P-20"],
            "stock": {"P-10": {"left": 3}, "P-20": {"left": 0}},
            "steps": [{"do": "a", "with": {"tool": "x"}}, {"do": "a", "with": {}}],
            "by_day": {"2024-05-01": 3},
            "grid": [[1, 2], [None]],
            "mixed": "7",
            "one_or_more": "a",
            "huge": Decimal("1e300"),
            "@type": '" . <x> # {?value}',
            "empty": {},
        },
        {"id": 8, "payments": [], "stock": {}, "mixed": 7, "one_or_more": ["a"], "digits": ""},
    ]
    (tmp_path / "parts.json").write_text(to_json(parts))
    (tmp_path / "kits.jsonl").write_text("\n".join(map(to_json, kits)))
    client = adopt(server, "kits", "Kit=kits.jsonl", "Part=parts.json")

    assert [record(client, "Kit", kit["id"]) for kit in kits] == kits
    assert {key: record(client, "Part", key) for key in parts} == parts
    expected = {"payments.value": "integer", "parts.value": "Part", "stock.key": "Part"}
    expected |= {"tags": "string", "steps.with.tool": "string", "grid": "JSON"}
    assert expected.items() <= outlined("kits", "Kit")[1].items()


def test_a_database_keeps_its_own_types(server):
    with closing(sqlite3.connect("depots.db")) as database:
        database.executescript("""
            CREATE TABLE depots (id INTEGER, bay TEXT); INSERT INTO depots VALUES (1, '12');
            CREATE TABLE vans (id INTEGER, depot_id INTEGER, seats INTEGER);
            INSERT INTO vans VALUES (5, 1, 1), (6, NULL, 1);""")
    sources = "Depot=depots", "Van=SELECT * FROM vans WHERE seats = 1"
    client = adopt(server, "fleet", *sources, "--from", "sqlite:///depots.db")
    assert record(client, "Depot", 1) == {"id": 1, "bay": "12"}
    assert outlined("fleet", "Van")[1] == {"id": "integer", "depot_id": "Depot", "seats": "integer"}


def test_each_tool_becomes_an_action_whose_ids_name_records(server, tmp_path):
    text, note = {"type": "string"}, {"$ref": "#/$defs/Note"}
    refund = {
        "required": ["ticket_id", "amounts", "reason", "until"],
        "properties": {
            "ticket_id": text,
            "amounts": {"type": "array", "minItems": 1, "items": {"type": "number", "maximum": 50}},
            "reason": {"type": "string", "enum": ["late", "lost"], "description": 'Say "why".'},
            "until": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
            "also_ticket_ids": {"type": "array", "items": text},
            "Sent-By": {"type": ["string", "null"], "pattern": "^[a-z]+$"},
            "note": note,
            "either": {"type": ["string", "integer"]},
            "extra": {"type": "object"},
        },
        "$defs": {"Note": {"required": ["text"], "properties": {"text": text, "reply": note}}},
    }
    tools = [
        {"name": "refund_ticket", "description": "Pay back.\nOnce.", "inputSchema": refund},
        {"name": "create_ticket", "inputSchema": {"properties": {"ticket_id": text}}},
        {"name": "ping", "inputSchema": {"type": "object"}},
    ]
    (tmp_path / "tools.json").write_text(json.dumps({"id": 1, "result": {"tools": tools}}))
    (tmp_path / "tickets.csv").write_text("ticket_id,seat\n#T1,4A\n")
    client = adopt(server, "desk", "Ticket=tickets.csv", tools=("--tools", "tools.json"))

    good = {"ticket_id": "#T1", "amounts": [20, 20], "reason": "late", "until": None}
    good |= {"also_ticket_ids": ["#T1", "#T1"], "Sent-By": "ann", "either": 7}
    good |= {"note": {"text": "a"}, "extra": {"@type": "@json", "@value": {"a": [1, 1]}}}
    for kind, fields in (
        ("RefundTicket", good),
        ("CreateTicket", {"ticket_id": "#T2"}),
        ("Ping", {}),
    ):
        assert (found := verdict(client, kind, **fields))["conforms"], found["summary"]
    bad = {"ticket_id": "#T2", "amounts": [51], "reason": "bored", "until": "soon", "note": {}}
    for name, value in (bad | {"also_ticket_ids": ["#T2"], "Sent-By": "Ann"}).items():
        assert not verdict(client, "RefundTicket", **good | {name: value})["conforms"], name


def test_the_airline_samples_come_back_equal(server):
    files = {k: SHIPPED / f"ontology/airline/records/{name}.json" for k, name in AIRLINE.items()}
    client = adopt(server, "wings", *(f"{kind}={file}" for kind, file in files.items()))
    for kind, file in files.items():
        records = json.loads(file.read_text())
        assert {key: record(client, kind, key) for key in records} == records


@needs("tau-airline")
def test_a_draft_of_tau_bench_finds_the_keys_and_references_of_the_airline_pack():
    run(
        "ontology", "init", "air", *(f"{k}={DATA}/tau-airline/{n}.json" for k, n in AIRLINE.items())
    )
    for kind in *AIRLINE, "PaymentMethod":
        key, types = outlined("air", kind)
        shipped_key, shipped = outlined("airline", kind)
        assert key == shipped_key
        assert all("prices." in name for name in types if types[name] != shipped[name])


def test_no_file_is_overwritten(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/actions.ttl").write_text("mine")
    assert "keep shop/actions.ttl" in run("ontology", "init", "shop", status=1)
    assert {p.name: p.read_text() for p in (tmp_path / "shop").iterdir()} == {"actions.ttl": "mine"}


@pytest.mark.parametrize(
    ("arguments", "text", "complaint"),
    [
        ("shop A=x.json", "[]", "x.json has no records"),
        ("shop A=x.json", '[{"a": 1}, 2]', "x.json, row 2"),
        ("shop A=x.csv", "a,a\n1,2", "two columns for a"),
        ("shop A=y.csv", "", "no file y.csv"),
        ("shop 1st=x.csv", "a\n1", "like Order"),
        ("shop sh:A=x.csv", "a\n1", "prefix of your own"),
        ("shop x.csv", "a\n1", "each source with its class"),
        ("A=x.csv", "a\n1", "Give a folder"),
        ("shop --tools x.json", "null", "lists no tools"),
        ("shop --tools x.json", '[{"name": "a"}]', "inputSchema"),
        ("sh<op A=x.csv", "a\n1", "Name the pack"),
        ("memory", "", "Doxa's own"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, arguments, text, complaint):
    for name in "x.csv", "x.json":
        (tmp_path / name).write_text(text)
    result = CliRunner().invoke(main, ["ontology", "init", *arguments.split()])
    assert result.exit_code and complaint in result.output
    assert len(list(tmp_path.iterdir())) == 2


def test_a_column_without_a_header_is_kept_current(server, tmp_path):
    (table := tmp_path / "frame.csv").write_text(",id,name\n0,1,a\n1,2,b\n")
    admin = adopt(server, "frame", "Indexed=frame.csv")
    sync = "import", "Indexed=frame.csv", "--sync", "--url", server.url, "--speaker", "ada"
    assert "0 changed, 2 unchanged" in run(*sync)
    table.write_text(",id,name\n0,2,b\n")
    assert "1 changed, 0 unchanged, 1 removed" in run(*sync)
    assert record(admin, "frame:Indexed", 2) == {"column 1": 0, "id": 2, "name": "b"}


def test_a_huge_float_stays_a_number(server):
    with closing(sqlite3.connect("sky.db")) as database:
        database.executescript(
            "CREATE TABLE moons (id integer, mass real); "
            "INSERT INTO moons VALUES (1, 0.5), (2, 1e22)"
        )
    admin = adopt(server, "sky", "Moon=moons", "--from", "sqlite:///sky.db")
    assert record(admin, "sky:Moon", 2) == {"id": 2, "mass": 10**22}
