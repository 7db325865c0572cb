"""Look for text in every file of a folder, in whatever form a file may keep it."""

import re
import shutil
import sqlite3
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

import pyoxigraph as ox

GATEWAY = "gateway"
_ZLIB_STREAM = re.compile(rb"\x78[\x01\x5e\x9c\xda]")


class Gateway:
    def __init__(self, server):
        self.client = lambda name: server.client(name, GATEWAY)


def found_in(place, *texts):
    """Each text that is there, in any case, with the files that hold it and in what form."""
    for _ in range(20):
        with suppress(shutil.Error, RuntimeError):  # A running store merged files during the copy.
            return _search(place, texts)
    return _search(place, texts)


def _search(place, texts):
    found = {}
    with tempfile.TemporaryDirectory() as home:
        copy = Path(home, place.name)
        (shutil.copytree if place.is_dir() else shutil.copy)(place, copy)
        for where, content in _contents(copy if place.is_dir() else Path(home)):
            lowered = content.lower()
            for text in texts:
                if text.lower().encode() in lowered:
                    found.setdefault(text, set()).add(where)
    return found


def _contents(folder):
    files = {
        path: path.relative_to(folder).parts[0] for path in folder.rglob("*") if path.is_file()
    }
    databases = []
    for path, top in files.items():
        raw = path.read_bytes()
        databases += [path] if raw.startswith(b"SQLite format 3") else []
        yield f"{top} bytes", raw
        yield f"{top} streams", b"".join(_streams(raw))
    for path in databases:
        yield f"{files[path]} rows", b"".join(_rows(path))
    for path, top in files.items():
        if path.name == "CURRENT":
            yield f"{top} quads", ox.Store(path.parent).dump(format=ox.RdfFormat.N_QUADS)


def _streams(raw):
    """What can be inflated from any offset, as from a row that SQLite has freed."""
    for start in _ZLIB_STREAM.finditer(raw):
        inflater = zlib.decompressobj()
        with suppress(zlib.error):
            for offset in range(start.start(), min(start.start() + 4096, len(raw)), 64):
                yield inflater.decompress(raw[offset : offset + 64])


def _rows(path):
    with closing(sqlite3.connect(path)) as database:
        tables = database.execute(
            "SELECT name FROM sqlite_schema WHERE rootpage AND type = 'table'"
        )
        for (table,) in tables.fetchall():
            for row in database.execute(f'SELECT * FROM "{table}"'):
                yield zlib.decompress(row[-1]) if table == "chunks" else repr(row).encode()


def erase(admin, id, **options):
    return admin.post("/admin/erasures", json={"id": id, **options})
