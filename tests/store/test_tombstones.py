"""When an index is flushed to be rid of what was removed from it."""

from doxa.store.index.index import Delta, Index, Position
from doxa.store.index.tombstones import Tombstones


def value(n, subject="counter"):
    return f"<urn:x:{subject}>", "<urn:x:is>", f'"{n}"', ""


def due(quads, size):
    tombstones = Tombstones()
    return [n for n, quad in enumerate(quads, 1) if tombstones.pile_up([quad], size)]


def test_only_removals_in_one_range_pile_up():
    assert due(map(value, range(1100)), size=10) == [501, 1002]
    assert due((value("same", subject=n) for n in range(600)), size=10) == [501]
    assert due((value(n, subject=n) for n in range(1100)), size=10) == []


def test_a_large_store_puts_up_with_more():
    assert due(map(value, range(2500)), size=1_000_000) == [2001]


def test_an_index_is_flushed_while_a_value_is_overwritten(tmp_path):
    index = Index(tmp_path / "index")
    files = set(index.path.glob("*.sst"))
    for n in range(600):
        index.apply(Delta([value(n + 1)], [value(n)], Position()))
    assert set(index.path.glob("*.sst")) - files
    assert list(index.quads("<urn:x:counter>", None, None)) == [value(600)]
