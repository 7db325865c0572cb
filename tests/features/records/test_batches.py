"""An import gives the same result in batches of any size, and holds few rows at a time."""

import io
import json
import tracemalloc
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.features.records import importing
from doxa.features.records.importing import Import, run_import
from doxa.features.records.sources import arrays, batches_of, rows_in
from doxa.settings import Settings
from tests.features.records.support import DEPOT

CLIENTS = [{"number": n, "visits": n} for n in range(1, 7)]
PARCELS = [
    {"code": f"p{n}", "client": n % 6 + 1, "tags": ["a", str(n)], "items": [{"count": n + 1}]}
    for n in range(8)
]
FAULTY = [
    {"code": "p0", "client": {"number": 1, "visits": 100}},
    {"code": "p1", "client": {"number": 20, "visits": 1}, "items": [{"count": 0}]},
    {"code": "p2", "client": 20},
    {"code": "p3", "fragile": "perhaps"},
    {"code": "p4", "client": {"number": 1, "visits": 101}},
    {"code": "p5", "client": {"number": 1, "visits": 101}},
    {"code": "p9", "client": {"number": 1, "Full name": "Ann"}},
]
VISITS = [{"client": 1}, {"client": 2}, {"client": 1}]


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """The second has a record or two to a batch, and gives the longer imports to the loader."""
    with ExitStack() as resources:
        found = []
        for settings in {}, {"load_batch": 5, "small_load_bytes": 4000}:
            store = KnowledgeBase(tmp_path_factory.mktemp("depot"), readers=1, **settings)
            resources.enter_context(store).install(DEPOT)
            found.append(store)
        yield found


def outcome(store, sources, options):
    before = store.commit
    try:
        answer = store.import_records(sources, **options)
    except DoxaError as refusal:
        answer = refusal.as_json()
    store.export(quads := io.BytesIO(), inferred=True)
    return answer, store.commit - before, sorted(quads.getvalue().splitlines())


def test_the_size_of_a_batch_changes_nothing(stores):
    def alike(sources, **options):
        whole, batched = (outcome(store, sources, options) for store in stores)
        assert batched == whole
        return whole[0]

    def counts(answer):
        return [answer[name] for name in ("added", "changed", "unchanged", "removed", "skipped")]

    def places(answer):
        return [(fault["row"], fault["field"]) for fault in answer["faults"]]

    first = {"Parcel": PARCELS, "Visit": VISITS, "Member": CLIENTS}
    assert counts(alike(first, dry_run=True)) == [17, 0, 0, 0, 0]
    assert counts(alike(first)) == [17, 0, 0, 0, 0]

    unreadable, disagreeing = [(4, "fragile")], [(5, "client.visits"), (6, "client.visits")]
    assert places(alike({"Parcel": FAULTY})) == unreadable + disagreeing
    assert places(alike({"Parcel": FAULTY[:3]})) == [(2, "items[0].count")]
    lenient = alike({"Parcel": FAULTY}, lenient=True, sync=True)
    assert places(lenient) == [*unreadable, *disagreeing, (2, "items[0].count"), (3, "client")]
    assert counts(lenient) == [1, 1, 0, 2, 5]

    assert alike({"Member": CLIENTS[2:]}, sync=True)["code"] == "still-referenced"
    last = {"Member": CLIENTS[:1], "Parcel": PARCELS[:1], "Visit": VISITS[:1]}
    assert counts(alike(last, sync=True)) == [0, 2, 1, 13, 0]


def test_writes_go_on_during_a_large_import_and_do_not_start_it_again(stores):
    store, heard = stores[-1], []

    def write_meanwhile(event):
        heard.append(event)
        if event == "checking":
            store.update("INSERT DATA { <urn:x:meanwhile> a <urn:x:Thing> }")

    session = store._session.using(on_progress=write_meanwhile)
    with batches_of(
        [("Client", [{"number": 99, "Full name": "A" * 400}])], None, Settings()
    ) as batches:
        assert run_import(session, Import(batches, "<urn:x:new>", sync=True))["added"] == 1
    assert heard.count("comparing") == 1
    assert store.query("ASK { <urn:x:meanwhile> a ?kind . ?client depot:number 99 }")
    store.update("DELETE DATA { <urn:x:meanwhile> a <urn:x:Thing> }; DROP GRAPH <urn:x:new>")


def peak_of_import(draft, request):
    """Runs in the writer. Batches are dropped, since the store's caches would fill with so few."""
    with patch.object(importing, "stage_batch", lambda *_: ()):
        tracemalloc.start()
        try:
            answer = importing.import_records(draft, request)
            return answer["skipped"], tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def test_memory_does_not_grow_with_the_rows(stores):
    def peak(size):
        good = [{"number": n, "Full name": f"{n:020000}"} for n in range(size)]
        unreadable = [row | {"visits": "many"} for row in good]
        disagreeing = [{"number": n} for n in range(size // 50)]
        with batches_of([("Client", good + unreadable + disagreeing)], None, Settings()) as batches:
            request = Import(batches, sync=True, lenient=True, dry_run=True)
            skipped, most = stores[-1]._session.write(peak_of_import, request)
        assert skipped == size + size // 50
        return most

    few = peak(50)
    assert peak(250) - few < 1_000_000  # The further rows hold 8 MB of text.


@pytest.mark.parametrize("block", [1, 7, 1000])
def test_an_array_is_read_an_item_at_a_time(tmp_path, monkeypatch, block):
    monkeypatch.setattr(arrays, "_BLOCK", block)
    items = [{"a": 'x"], é'}, 12345, [1, [2]], None, {}]
    text = json.dumps(items, indent=1, ensure_ascii=False)
    assert [json.loads(item) for item in arrays.items(io.StringIO(text))] == items

    (file := tmp_path / "rows.json").write_text(text)
    assert list(rows_in(str(file), None, Settings())) == list(enumerate(items, 1))
    for broken, said in ('[{},\n{"a": 1, "a": 2}]', r"\$\[1\]"), ("[{}]\n]", "line 2"):
        file.write_text(broken)
        with pytest.raises(DoxaError, match=said):
            list(rows_in(str(file), None, Settings()))
