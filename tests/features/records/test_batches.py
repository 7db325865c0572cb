"""An import gives the same result in batches of any size, and holds few rows at a time."""

import io
import json
import tracemalloc
from contextlib import ExitStack

import pytest

from doxa import DoxaError, KnowledgeBase
from doxa.features.records.importing import Import, import_records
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
    {"code": "p1", "client": {"number": 20}, "items": [{"count": 0}]},
    {"code": "p2", "client": 20},
    {"code": "p3", "fragile": "perhaps"},
    {"code": "p4", "client": {"number": 1, "visits": 101}},
    {"code": "p5", "client": {"number": 1, "visits": 101}},
    {"code": "p9", "client": {"number": 1, "Full name": "Ann"}},
]
VISITS = [{"client": 1}, {"client": 2}, {"client": 1}]


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """One batch in the writer; a record to a batch there; a few to a batch in the loader."""
    with ExitStack() as resources:
        found = []
        for settings in {}, {"load_batch": 1}, {"load_batch": 20, "small_load_bytes": 1}:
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
        whole, *batched = (outcome(store, sources, options) for store in stores)
        assert batched == [whole, whole]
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

    assert alike({"Client": CLIENTS[1:]}, sync=True, lenient=True)["removed"] == 0
    assert alike({"Member": CLIENTS[2:]}, sync=True)["code"] == "still-referenced"
    last = {"Member": CLIENTS[:1], "Parcel": PARCELS[:1], "Visit": VISITS[:1]}
    assert counts(alike(last, sync=True)) == [0, 2, 1, 13, 0]


def peak_of_import(draft, request):
    tracemalloc.start()
    try:
        import_records(draft, request)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(size):
        names = (str(n) * 2000 for n in range(size))
        rows = ({"number": n // 2, "Full name": name} for n, name in enumerate(names))
        with batches_of([("Client", rows)], None, Settings()) as batches:
            request = Import(batches, sync=True, lenient=True, dry_run=True)
            return kb._session.write(peak_of_import, request)

    with KnowledgeBase(tmp_path, load_batch=60, max_listed_faults=10) as kb:
        kb.install(DEPOT)
        few, many = peak(200), peak(1200)
    assert many - few < 3_000_000  # The further rows hold 6 MB of text.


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
