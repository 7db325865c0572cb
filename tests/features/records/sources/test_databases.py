"""A copy of real PostgreSQL and SQLite tables."""

import sqlite3
import traceback
from contextlib import closing
from decimal import Decimal

import psycopg
import pytest

from tests.clusters import needs_postgres
from tests.features.records.sources.support import counts, refusal

TABLES = {"Client": "clients", "Parcel": "parcels"}
SECRET = "s3cret"


class Database:
    def __init__(self, url, connection):
        self.url, self._connection = url, connection

    def run(self, *statements):
        return [self._connection.execute(statement) for statement in statements][-1]


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=needs_postgres)])
def database(request, tmp_path):
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path}/a #1?.db"
        connection = sqlite3.connect(tmp_path / "a #1?.db", isolation_level=None)
        connection.execute("PRAGMA journal_mode = WAL")
    else:
        url = request.getfixturevalue("postgres").new_database()
        connection = psycopg.connect(url, autocommit=True)
    with closing(connection):
        (database := Database(url, connection)).run(
            "CREATE TABLE clients (id integer, name text)",
            "CREATE TABLE parcels (code text, client integer, serial bigint, postcode text)",
            "INSERT INTO clients VALUES (7, 'Ada'), (8, 'Ben')",
            """INSERT INTO parcels VALUES ('a', 7, 7, '01234'), ('b', 8, NULL, NULL),
                ('c', NULL, 9007199254740993, NULL)""",
        )
        yield database


def test_a_sync_follows_changes_and_removals(kb, database):
    def sync(**options):
        return counts(kb.import_records(TABLES, database=database.url, sync=True, **options))

    assert sync() == {"added": 5}
    assert [kb.record("Parcel", code) for code in "abc"] == [
        {"code": "a", "client": 7, "serial": 7, "postcode": "01234"},
        {"code": "b", "client": 8},
        {"code": "c", "serial": 9007199254740993},
    ]
    assert sync() == {"unchanged": 5}
    database.run(
        "UPDATE parcels SET serial = NULL, postcode = '9' WHERE code = 'a'",
        "DELETE FROM parcels WHERE code = 'b'",
        "DELETE FROM clients WHERE id = 8",
        "INSERT INTO parcels (code) VALUES ('d')",
    )
    assert sync(dry_run=True) == sync() == {"added": 1, "changed": 1, "unchanged": 2, "removed": 2}
    assert kb.record("Parcel", "a") == {"code": "a", "client": 7, "postcode": "9"}
    assert not kb.query('ASK { { ?s post:code "b" } UNION { ?s post:name "Ben" } }')


def test_drift_and_an_empty_table_stop_a_sync(kb, database):
    kb.import_records(TABLES, database=database.url)
    options = {"database": database.url, "sync": True, "lenient": True}
    database.run("ALTER TABLE clients RENAME COLUMN name TO title")
    drift = refusal(kb, TABLES, **options)
    assert drift.extra == {"source": "clients", "unknown": ["title"], "missing": ["name"]}

    renamed = TABLES | {"Client": "select id, title AS name FROM clients WHERE title LIKE '%';"}
    assert counts(kb.import_records(renamed, **options)) == {"unchanged": 5}
    database.run("DELETE FROM parcels")
    assert refusal(kb, renamed, **options).code == "empty-source"


def test_all_sources_are_read_from_one_snapshot(kb, database):
    def sources():
        yield "Client", "clients"
        database.run(
            "INSERT INTO clients VALUES (9, 'Cleo')",
            "INSERT INTO parcels (code, client) VALUES ('d', 9)",
        )
        yield "Parcel", "parcels"

    assert counts(kb.import_records(sources(), database=database.url)) == {"added": 5}
    assert kb.import_records(TABLES, database=database.url)["added"] == 2


@pytest.mark.parametrize(
    "source",
    [
        "WITH one AS (SELECT 1) DELETE FROM parcels RETURNING code",
        "SELECT code FROM parcels; COMMIT; DELETE FROM parcels",
        'parcels"; DELETE FROM parcels; --',
        "absent",
    ],
)
def test_a_source_cannot_write(kb, database, source):
    assert refusal(kb, {"Parcel": source}, database=database.url).code == "bad-source"
    assert database.run("SELECT count(*) FROM parcels").fetchone() == (3,)


def test_a_missing_sqlite_file_is_not_made(kb, tmp_path):
    assert refusal(kb, TABLES, database=f"sqlite:///{tmp_path}/absent.db").code == "no-source"
    assert not (tmp_path / "absent.db").exists()


@needs_postgres
def test_postgres_types_keep_their_meaning(kb, postgres, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    query = """SELECT '10.0.0.0/8'::cidr AS code, 12345678901234567.89 AS price, true AS paid,
        date '2024-03-04' AS sent, timestamptz '2024-03-04 14:30+01' AS scanned,
        interval '1 month' AS kept, ARRAY['z', 'a'] AS tags,
        '{"id": 9007199254740993, "name": "Ada"}'::jsonb AS client"""
    kb.import_records({"Parcel": query}, database=postgres.new_database())
    assert kb.record("Parcel", "10.0.0.0/8") == {
        "code": "10.0.0.0/8",
        "price": Decimal("12345678901234567.89"),
        "paid": True,
        "sent": "2024-03-04",
        "scanned": "2024-03-04T13:30:00+00:00",
        "kept": "P1M",
        "tags": ["z", "a"],
        "client": {"id": 9007199254740993, "name": "Ada"},
    }


@needs_postgres
@pytest.mark.parametrize(
    "url",
    [
        "postgresql://doxa:{secret}@{place}/absent",
        "postgresql://doxa@{place}/absent?password={secret}",
        "postgresql://doxa:{secret}@{place}/postgres",
        "postgresql://doxa:%zz{secret}@{place}/postgres",
        "postgresql://doxa:x@{secret}@{place}/postgres",
        "postgresql://doxa:{secret}/x@{place}/postgres",
        "postgresql://doxa:{secret}@{place}/postgres?typo=1",
        "mysql://doxa:{secret}@{place}/postgres",
    ],
)
def test_no_error_holds_the_password(kb, postgres, caplog, url):
    url = url.format(secret=SECRET, place=f"127.0.0.1:{postgres.port}")
    caplog.set_level("DEBUG")
    for error in (
        refusal(kb, TABLES, database=url),
        refusal(kb, {"Parcel": url}),
        refusal(kb, {url: [{}]}),
    ):
        said = [*traceback.format_exception(error), error.as_json(), error.__context__, caplog.text]
        assert SECRET not in str(said)
