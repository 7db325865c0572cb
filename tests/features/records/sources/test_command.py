"""`doxa import`, on a folder and on a server."""

import psycopg
import pytest

from tests.clusters import needs_postgres
from tests.features.graphs.support import peopled, runner
from tests.features.records.sources.support import POST, write

doxa = runner()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with peopled(tmp_path_factory.mktemp("post"), readers=1) as server:
        files = {"post.ttl": (POST / "post.ttl").read_text()}
        server.client("ann").put("/ontologies/post", json={"files": files}).raise_for_status()
        yield server


@pytest.mark.parametrize("where", ["folder", "server"])
def test_files_are_imported_and_synced(request, tmp_path, where):
    if where == "folder":
        store = "--data", tmp_path / "store"
        doxa("ontology", "install", POST, *store)
    else:
        store = "--url", request.getfixturevalue("server").url, "--speaker", "ann"
    clients = write(tmp_path / "a=b.json", ["id", "name"], [7, "Ada"])
    parcels = tmp_path / "parcels.csv"
    parcels.write_text("March\ncode;client;price;sent\na;7;1,5;04/03/2024\nb;7;free;\nc;;;\n")
    options = "--date-order", "dmy", "--decimal-mark", ",", "--graph", "urn:example:post", *store
    command = "import", f"post:Parcel={parcels}", f"Client={clients}", *options

    refused = doxa(*command, status=1)
    assert f'{parcels}, row 4: price is "free"' in refused.stderr

    done = doxa(*command, "--lenient")
    assert done.stdout.startswith("3 added, 0 changed, 0 unchanged, 0 removed, 1 skipped in ")
    assert f"Warning: {parcels} has its header in row 2" in done.stderr
    assert f'Skipped {parcels}, row 4: price is "free"' in done.stderr

    parcels.write_text("code;client;price;sent\na;7;1,5;2024-03-04\n")
    tried = doxa(*command, "--sync", "--dry-run")
    assert tried.stdout.startswith("0 added, 0 changed, 2 unchanged, 1 removed. This was a dry run")
    query = "SELECT (COUNT(*) AS ?n) { GRAPH <urn:example:post> { ?parcel a post:Parcel } }"
    assert doxa("query", query, "--format", "csv", *store).stdout.split() == ["n", "2"]


@needs_postgres
def test_a_server_never_gets_the_password(server, postgres):
    url = postgres.new_database().replace("doxa@", "doxa:s3cret@")
    with psycopg.connect(url) as connection:
        connection.execute("""CREATE SCHEMA sales;
            CREATE TABLE sales."Our clients" AS SELECT 70 AS id, 'Quentin' AS name""")
    options = "--visibility", "private", "--url", server.url, "--speaker", "ann"
    done = doxa("import", "Client=sales.Our clients", "--from", url, *options)
    assert done.stdout.startswith("1 added")
    assert server.client("ann").get("/records/Client/70").json()["name"] == "Quentin"
    assert server.client().get("/records/Client/70").status_code == 404

    misplaced = doxa("import", "Client=clients", url, *options, status=2)
    assert "s3cret" not in done.stdout + done.stderr + misplaced.stderr + server.output
    stored = b"".join(file.read_bytes() for file in server.data.glob("*") if file.is_file())
    assert stored
    assert b"s3cret" not in stored
