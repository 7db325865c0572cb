import pytest

from tests.features.graphs.support import peopled, runner


@pytest.fixture(scope="session")
def protocol_server(tmp_path_factory):
    with peopled(tmp_path_factory.mktemp("protocol")) as server:
        yield server


@pytest.fixture
def server(protocol_server):
    """The shared server, without what earlier tests loaded or believed."""
    for speaker in ("ann", "uma"):
        protocol_server.client(speaker).delete("/store").raise_for_status()
    return protocol_server


@pytest.fixture
def ann(server):
    return server.client("ann")


@pytest.fixture
def local(tmp_path):
    return runner("--data", tmp_path / "store")


@pytest.fixture
def remote(server):
    return runner("--url", server.url, "--speaker", "ann")


@pytest.fixture(params=["local", "remote"])
def run(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.getfixturevalue(request.param)
