"""One node, and a connection to PostgreSQL that fails at the worst moment."""

import select
import socket
import socketserver
import threading
from contextlib import ExitStack, suppress

import pytest

from doxa import DoxaError, KnowledgeBase
from tests.clusters import Postgres, needs_postgres

pytestmark = needs_postgres


class Wire(socketserver.ThreadingTCPServer):
    """Passes bytes to PostgreSQL and back, and can be told to break at the next COMMIT."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.target = ("127.0.0.1", port)
        self.breaks = None
        """`before` the COMMIT arrives, `after` it has, or after it and `for good`."""
        self.is_down = False
        self.is_mute = False

    def finish_request(self, node, _):
        with socket.create_connection(self.target) as database, suppress(ConnectionError):
            while not self.is_down:
                source = select.select([node, database], [], [])[0][0]
                if not (data := source.recv(1 << 16)) or self.is_down:
                    return None
                if source is node and self.breaks and data.endswith(b"COMMIT\0"):
                    return self._break(database, data)
                if not self.is_mute:
                    (database if source is node else node).sendall(data)
        return None

    def _break(self, database, commit):
        when, self.breaks = self.breaks, None
        if when != "before":
            database.sendall(commit)
            database.recv(1 << 16)
        self.is_down = when == "for good"


@pytest.fixture(scope="module")
def wire(postgres):
    with Wire(postgres.port) as wire:
        threading.Thread(target=wire.serve_forever).start()
        yield wire
        wire.shutdown()


@pytest.fixture(scope="module")
def node(postgres, wire, tmp_path_factory):
    url = postgres.new_database().replace(f":{postgres.port}/", f":{wire.server_address[1]}/")
    with KnowledgeBase(tmp_path_factory.mktemp("node"), log_url=url, log_timeout=2) as kb:
        yield kb


def refusal(call, *arguments, **options):
    with pytest.raises(DoxaError) as raised:
        call(*arguments, **options)
    return raised.value


def test_a_commit_whose_answer_is_lost_is_found_in_the_log_and_acknowledged(node, wire):
    before, wire.breaks = node.commit, "after"
    assert node.update("INSERT DATA { <urn:x:after> a <urn:x:C> }")["added"] == 1
    assert (wire.breaks, node.commit) == (None, before + 1)
    assert node.query("ASK { <urn:x:after> a <urn:x:C> }")


def test_a_commit_that_never_arrives_is_refused_and_forgotten(node, wire):
    wire.breaks, insert = "before", "INSERT DATA { <urn:x:before> a <urn:x:C> }"
    assert refusal(node.update, insert).code == "log-unavailable"
    assert not node.query("ASK { <urn:x:before> a <urn:x:C> }")
    assert node.update(insert)["added"] == 1


def test_a_commit_that_cannot_be_settled_says_so_and_shows_up_later(node, wire):
    wire.breaks = "for good"
    unknown = refusal(node.update, "INSERT DATA { <urn:x:unsettled> a <urn:x:C> }")
    wire.is_down = False
    assert unknown.code == "outcome-unknown"
    assert node.query("ASK { <urn:x:unsettled> a <urn:x:C> }")


def test_a_database_that_goes_silent_is_given_up_on(node, wire):
    wire.is_mute = True
    silent = refusal(node.query, "ASK {}")
    wire.is_mute = False
    assert (silent.status, "DOXA_LOG_TIMEOUT=2" in silent.detail) == (503, True)
    assert node.query("ASK {}")


def test_a_node_follows_a_failover_to_a_standby_that_lagged(tmp_path):
    def members():
        return sorted(row["s"].value for row in kb.query("SELECT ?s { ?s a <urn:x:C> }"))

    with ExitStack() as running:
        primary = running.enter_context(Postgres())
        url = primary.new_database()
        with KnowledgeBase(tmp_path, log_url=url) as kb:
            kb.update("INSERT DATA { <urn:x:replicated> a <urn:x:C> }")
        standby = running.enter_context(Postgres(primary))
        both = url.replace("@", f"@127.0.0.1:{standby.port},")
        kb = running.enter_context(KnowledgeBase(tmp_path, log_url=both))

        standby.crash()
        kb.update("INSERT DATA { <urn:x:lost> a <urn:x:C> }")
        assert members() == ["urn:x:lost", "urn:x:replicated"]
        primary.crash()
        standby.start()
        assert refusal(members).code == "log-unavailable"

        standby.promote()
        assert members() == ["urn:x:replicated"]
        kb.update("INSERT DATA { <urn:x:later> a <urn:x:C> }")
        assert members() == ["urn:x:later", "urn:x:replicated"]


@pytest.mark.parametrize(
    "url", ["postgresql://doxa:hunter2%@127.0.0.1/doxa", "postgresql://doxa:x@hunter2@/doxa"]
)
def test_a_malformed_url_is_refused_without_showing_its_password(url, tmp_path, caplog):
    refused = refusal(KnowledgeBase, tmp_path, log_url=url)
    assert refused.code == "bad-setting"
    assert "hunter2" not in refused.detail + caplog.text


def test_a_folder_is_not_mixed_up_with_another_log(postgres, tmp_path):
    url = postgres.new_database()
    (tmp_path / "alone").mkdir()
    (tmp_path / "alone" / "log.sqlite").touch()
    assert refusal(KnowledgeBase, tmp_path / "alone", log_url=url).code == "two-logs"
    (tmp_path / "node" / "index").mkdir(parents=True)
    assert refusal(KnowledgeBase, tmp_path / "node", log_url=url).code == "log-missing"
