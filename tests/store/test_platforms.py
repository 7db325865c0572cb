"""What macOS does differently, acted out on whichever system runs the tests."""

from contextlib import closing

from doxa.store.log.sqlite import SqliteDatabase
from tests.features.beliefs.support import register
from tests.servers import DOXA, Server, select

REFUSING = """import pathlib, resource
def setrlimit(kind, limits, real=resource.setrlimit):
    if kind == resource.RLIMIT_DATA:
        pathlib.Path(__file__).with_name("refused").touch()
        raise ValueError("current limit exceeds maximum limit")
    real(kind, limits)
resource.setrlimit = setrlimit
"""


def test_a_server_works_where_memory_cannot_be_capped(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(REFUSING)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with Server(tmp_path / "store", command=DOXA) as server:
        assert select(register(server, "ann"), "SELECT * { ?who mem:name 'ann' }")
    assert (tmp_path / "refused").exists()


def test_the_log_asks_for_a_full_sync(tmp_path):
    with closing(SqliteDatabase(tmp_path / "log")) as log:
        assert (log.run("PRAGMA fullfsync"), log.run("PRAGMA synchronous")) == ([(1,)], [(2,)])
