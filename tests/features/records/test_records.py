"""Records go in by their shapes, and come back as they went in."""

import time
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.features.records.support import counts, places, post, record
from tests.servers import select

PARCEL = {
    "code": "#W1/é;x, y",
    "client": 7,
    "shelves": [{"aisle": "b", "level": "2"}, {"aisle": "a", "level": "1"}],
    "state": "held",
    "fragile": False,
    "tags": ["z", "a", ""],
    "payments": [400, Decimal("0.10"), 400],
    "items": [{"sku": "b", "count": 2, "items": []}, {"sku": "a"}, {"sku": "a"}, {}],
    "scans": {"2024-05-02": {"place": "Oslo"}, "2024-05-01": {}},
    "extra": {"any": [None, 1, {"thing": True}]},
}


@pytest.fixture
def stocked(depot):
    counts(post(depot, "Client", [{"number": 7, "Full name": "Ann"}]))
    counts(post(depot, "Shelf", PARCEL["shelves"]))
    return depot


def test_a_record_comes_back_as_it_went_in(stocked):
    assert counts(post(stocked, "depot:Parcel", [PARCEL])) == {"added": 1}
    assert record(stocked, "depot:Parcel", PARCEL["code"]) == PARCEL
    assert record(stocked, "Client", "007") == {"number": 7, "Full name": "Ann"}
    assert record(stocked, "Parcel", "other") is None


def test_ids_are_references_and_repeats_add_up(stocked):
    counts(post(stocked, "Parcel", [PARCEL]))
    query = """SELECT ?name (SUM(?v) AS ?sum)
        { ?p depot:client/depot:name ?name ; depot:payments/rdf:value ?v } GROUP BY ?name"""
    assert select(stocked, query) == [{"name": "Ann", "sum": "800.1"}]


def test_an_object_keyed_by_id_is_a_set_of_records(depot):
    assert counts(post(depot, "Client", {"1": {"visits": 3}, "2": {"number": 2}})) == {"added": 2}
    assert [record(depot, "Client", n) for n in (1, 2)] == [{"visits": 3}, {"number": 2}]
    assert places(post(depot, "Client", {"1": {"number": 2}})) == [("1", "number")]


def test_integers_keep_their_digits(depot):
    rows = [{"number": n, "visits": v} for n, v in enumerate([7, None, 9007199254740993])]
    counts(post(depot, "Client", rows))
    assert [record(depot, "Client", n).get("visits") for n in range(3)] == [7, None, 2**53 + 1]
    parcels = [{"code": Decimal("5.0"), "client": Decimal("2.0")}, {"code": "6", "client": "2.0"}]
    counts(post(depot, "Parcel", parcels))
    assert record(depot, "Parcel", 5) == {"code": "5", "client": 2}
    assert record(depot, "Parcel", 6)["client"] == 2


def test_the_parts_of_a_key_never_run_together(depot):
    keys = [("a-b", "c"), ("a", "b-c"), ("a/b", "c"), ("a", "b/c"), ("a,b", "c"), ("a", "b,c")]
    shelves = [{"aisle": aisle, "level": level} for aisle, level in keys]
    assert counts(post(depot, "Shelf", shelves)) == {"added": 6}
    assert [record(depot, "Shelf", *key) for key in keys] == shelves
    refused = post(depot, "Shelf", [shelves[0], {"aisle": "a", "level": None}])
    assert places(refused) == [(2, "level")]
    assert "the request, row 2: level is part of the key" in refused.json()["detail"]


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"items": [{}, {}, {"count": "many"}]}, "items[2].count"),
        ({"items": [{}, {}, {"count": 0}]}, "items[2].count"),
        ({"items": [{}, {"items": [1, "x"]}]}, "items[1].items[1]"),
        ({"items": [{"colour": "red"}]}, "items[0].colour"),
        ({"items": ["a"]}, "items[0]"),
        ({"tags": ["a", "b", "a"]}, "tags[2]"),
        ({"tags": ["a", None]}, "tags[1]"),
        ({"tags": ["a", ["b"]]}, "tags[1]"),
        ({"tags": ["a", "b" * 201]}, "tags[1]"),
        ({"scans": {"2024-05-01": {"place": "Llanfairpwllgwyngyll"}}}, "scans['2024-05-01'].place"),
        ({"client": 99}, "client"),
        ({"state": "lost"}, "state"),
        ({"shelves": ["a"]}, "shelves[0]"),
    ],
)
def test_a_fault_names_its_place_and_nothing_is_stored(depot, fields, place):
    refused = post(depot, "Parcel", [{"code": "good"}, {"code": "bad", **fields}])
    assert (refused.status_code, places(refused)) == (422, [(2, place)])
    assert place in refused.json()["detail"]
    assert record(depot, "Parcel", "good") is None


def test_a_lenient_import_skips_what_rests_on_a_bad_record(depot):
    parcels = [
        {"code": "a", "client": {"number": 1, "visits": 1}},
        {"code": "b", "client": {"number": 2, "visits": 1}, "items": [{"count": 0}]},
        {"code": "c", "client": 2},
        {"code": "d", "colour": "red"},
        "e",
    ]
    response = post(depot, "Parcel", parcels, lenient=True)
    assert counts(response) == {"added": 1, "skipped": 4}
    assert sorted(places(response)) == [
        (2, "items[0].count"),
        (3, "client"),
        (4, "colour"),
        (5, ""),
    ]
    assert [bool(record(depot, "Client", n)) for n in (1, 2)] == [True, False]


def test_rows_with_one_key_must_agree(depot):
    same = [{"number": 1, "credit": Decimal("1.0")}, {"number": 1, "credit": Decimal("1.00")}]
    counts(post(depot, "Client", same))
    refused = post(depot, "Client", [{"number": 1, "visits": 1}, {"number": "01", "visits": 2}])
    assert places(refused) == [(2, "visits")]


def test_a_fault_spells_a_field_as_its_source_does(depot):
    twice = [{"number": 1, "Full name": name} for name in ("Ann", "Anna")]
    assert places(post(depot, "Client", twice)) == [(2, "Full name")]
    assert places(post(depot, "Client", [{"number": 1, "Full name": {}}])) == [(1, "Full name")]


def test_a_nested_record_speaks_only_for_its_own_fields(stocked):
    counts(post(stocked, "Parcel", [{"code": "a", "client": {"number": 7, "visits": 2}}]))
    assert record(stocked, "Client", 7) == {"number": 7, "Full name": "Ann", "visits": 2}


def test_drift_names_both_sides(depot):
    refused = post(depot, "Client", [{"no": 1, "visits": 1}], lenient=True).json()
    assert refused["code"] == "schema-drift"
    assert (refused["unknown"], refused["missing"]) == (["no"], ["number"])


def test_sync_removes_within_its_class_and_graph(stocked):
    counts(post(stocked, "Parcel", [PARCEL, {"code": "b"}, {"code": "c"}]))
    counts(post(stocked, "Parcel", [{"code": "elsewhere"}], graph="urn:x:other"))
    new = [{"code": "b"}, {"code": "c", "tags": ["x"]}, {"code": "d"}]
    expected = {"added": 1, "changed": 1, "unchanged": 1, "removed": 1}
    assert counts(post(stocked, "Parcel", new, sync=True, dry_run=True)) == expected
    assert counts(post(stocked, "Parcel", new, sync=True)) == expected
    assert record(stocked, "Parcel", "elsewhere")
    assert record(stocked, "Client", 7)
    assert select(stocked, 'SELECT ?s { ?s ?p ?o FILTER CONTAINS(STR(?s), "W1") }') == []
    assert post(stocked, "Parcel", [], sync=True).json()["code"] == "empty-source"


def test_a_lenient_sync_removes_no_record_that_it_could_not_read(depot):
    counts(post(depot, "Client", [{"number": n} for n in (1, 2, 3)]))
    options = {"sync": True, "lenient": True}
    keyless = post(depot, "Client", [{"number": 1}, {"number": "two"}], **options)
    assert counts(keyless) == {"unchanged": 1, "skipped": 1}
    assert "No record was removed" in keyless.json()["warnings"][0]
    faulty = post(depot, "Client", [{"number": 1}, {"number": 2, "visits": "x"}], **options)
    assert counts(faulty) == {"unchanged": 1, "skipped": 1, "removed": 1}
    assert record(depot, "Client", 2) == {"number": 2}


def test_sync_keeps_a_record_that_another_refers_to(stocked):
    counts(post(stocked, "Parcel", [PARCEL]))
    refused = post(stocked, "Client", [{"number": 8}], sync=True).json()
    assert refused["code"] == "still-referenced"
    assert f"7 is no longer in the request, but {PARCEL['code']} refers to it" in refused["detail"]
    assert record(stocked, "Client", 7)


def test_an_unchanged_record_changes_nothing_and_is_fresh(depot):
    clients = [{"number": 1, "credit": 5, "visits": 1}]
    counts(post(depot, "Client", clients))
    time.sleep(1.1)
    assert depot.get("/beliefs/stale").json()["stale"]
    assert counts(post(depot, "Client", clients, sync=True)) == {"unchanged": 1}
    [commit] = depot.get("/commits", params={"limit": 1}).json()
    assert (commit["added"], commit["removed"], commit["reaffirmed"]) == (0, 0, 1)


def test_records_without_a_key_keep_their_repeats(stocked):
    visits = [{"client": 7}] * 3
    assert counts(post(stocked, "Visit", visits)) == {"added": 3}
    assert counts(post(stocked, "Visit", visits[:2], sync=True)) == {"unchanged": 2, "removed": 1}


def test_a_subclass_shares_its_key(depot):
    counts(post(depot, "Member", [{"number": 1}]))
    counts(post(depot, "Parcel", [{"code": "a", "client": 1}]))
    assert record(depot, "Client", 1) == record(depot, "Member", 1) == {"number": 1}


def test_records_obey_access(depot, depot_server):
    counts(post(depot, "Client", [{"number": 1}], visibility="private"))
    user = depot_server.client("uma")
    assert record(user, "Client", 1) is None
    assert post(user, "Client", [{"number": 2}], graph="urn:x:g").status_code == 403
    assert post(depot_server.client(None), "Client", [{"number": 2}]).status_code in (401, 403)


def test_a_user_is_told_that_their_records_are_beliefs(depot, depot_server):
    answer = post(depot_server.client("uma"), "Client", [{"number": 2}], dry_run=True).json()
    assert answer["warnings"] == [
        f"A user's records are their own beliefs, so these go to <{answer['graph']}>."
    ]


def test_an_entity_is_no_record_since_its_visibility_would_be_lost(depot):
    refused = post(depot, "mem:Note", [{"content": "Buy tulips", "visibility": "private"}])
    assert refused.status_code == 400
    assert "/entities" in refused.json()["detail"]


def test_an_unknown_class_gets_advice(depot):
    refused = post(depot, "depot:Parcl", [{"code": "a"}])
    assert refused.status_code == 404
    assert "Did you mean depot:Parcel?" in refused.json()["detail"]


texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=6)
amounts = st.lists(st.integers(0, 2) | st.decimals(-9, 9, places=25), max_size=3)
items = st.fixed_dictionaries(
    {}, optional={"sku": texts, "count": st.integers(1, 10**30), "items": amounts}
)
scans = st.dictionaries(st.dates().map(str), st.fixed_dictionaries({}, optional={"place": texts}))
fields = {
    "tags": st.lists(texts, unique=True, max_size=3) | texts,
    "payments": amounts,
    "items": st.lists(items, max_size=3) | items,
    "scans": scans.filter(bool),
    "fragile": st.booleans(),
    "state": st.sampled_from(["held", "sent"]),
}
CODES = ["a", "a;items;0", "a%3B", "..", "a/b"]
sources = st.dictionaries(
    st.sampled_from(CODES), st.fixed_dictionaries({}, optional=fields), min_size=1
)


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(first=sources, second=sources)
def test_a_sync_leaves_exactly_its_source(depot, first, second):
    def sync(source):
        rows = [{"code": code, **rest} for code, rest in source.items()]
        return counts(post(depot, "Parcel", rows, sync=True))

    def stored():
        query = 'SELECT * { ?s ?p ?o FILTER STRSTARTS(STR(?s), "urn:doxa:record:") }'
        return sorted(map(str, select(depot, query, infer="false")))

    sync(second)
    before = stored()
    sync(first)
    changes = sync(second)
    assert stored() == before
    assert changes.get("added", 0) == len(second.keys() - first.keys())
    assert changes.get("removed", 0) == len(first.keys() - second.keys())
    for code in CODES:
        expected = {"code": code, **second[code]} if code in second else None
        assert record(depot, "Parcel", code) == expected
    assert sync(second) == {"unchanged": len(second)}
