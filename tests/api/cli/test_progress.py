"""`doxa load` and `doxa import` on a terminal: their phases, Ctrl-C, and a disk that fills."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from doxa import KnowledgeBase
from tests.crashes import wait_until
from tests.features.graphs.support import peopled, temporary_files
from tests.features.records.sources.support import POST
from tests.servers import DOXA, Server, environment
from tests.txn.test_failures import fill, small_disk  # noqa: F401

EVENTS = {"Accept": "text/event-stream"}
MANY = 60_000
"""Enough that a command is still at work when a signal reaches it."""


class Terminal:
    """A command whose standard error is a terminal."""

    def __init__(self, temporary, *arguments, stdin=subprocess.DEVNULL):
        self._screen, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
        self.shown = ""
        self.process = subprocess.Popen(
            [*DOXA, *map(str, arguments)],
            env=environment({}) | {"TMPDIR": str(temporary)},
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=theirs,
            # A shell has its background jobs ignore the signal, and that is inherited.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(theirs)

    def watch(self, until=None):
        with suppress(OSError):  # As a terminal says that its command has gone.
            while not (until and until in self.shown) and (data := os.read(self._screen, 4096)):
                self.shown += data.decode(errors="replace")

    def finish(self):
        self.watch()
        os.close(self._screen)
        return self.process.wait(60)

    @property
    def phases(self):
        return list(dict.fromkeys(re.findall(r"\r([a-z]+ing)\b", self.shown)))


@dataclass
class Store:
    data: Path
    server: Server | None = None

    @property
    def options(self):
        if self.server:
            return "--url", self.server.url, "--speaker", "ann"
        return "--data", self.data

    def commit(self):
        if self.server:
            return int(self.server.client("ann").get("/health").headers["Doxa-Commit"])
        with KnowledgeBase(self.data) as kb:
            return kb.commit

    def leftovers(self):
        if self.server:
            names = "staged-*", "*/shelf-*", "*/tmp*", "*/import-*"
            found = (path for name in names for path in self.data.glob(f"scratch/*/{name}"))
            return [*temporary_files(self.server), *found]
        return list(self.data.glob("scratch/*"))


@contextmanager
def served(data):
    with peopled(data, readers=1) as server:
        files = {"post.ttl": (POST / "post.ttl").read_text()}
        server.client("ann").put("/ontologies/post", json={"files": files}).raise_for_status()
        yield Store(data, server)


def unserved(data):
    with KnowledgeBase(data) as kb:
        kb.install(POST)
    return Store(data)


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    with served(tmp_path_factory.mktemp("served")) as store:
        yield store


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return unserved(tmp_path_factory.mktemp("folder"))


@pytest.fixture(params=["local", "remote"])
def store(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


def source(command, folder, size):
    if command == "load":
        (file := folder / "data.nt").write_text(
            "".join(f'<urn:x:s{n}> <urn:x:p> "{n:080}" .\n' for n in range(size))
        )
        return file
    (file := folder / "clients.csv").write_text(
        "id,name\n" + "".join(f"{n},{n:080}\n" for n in range(size))
    )
    return f"post:Client={file}"


@pytest.mark.parametrize("command", ["load", "import"])
def test_the_bar_shows_each_phase(store, command, tmp_path, temporary):
    terminal = Terminal(temporary, command, source(command, tmp_path, 3), *store.options)
    assert terminal.finish() == 0, terminal.shown
    sending = ["sending"] if store.server else []
    expected = {
        "load": [*sending, "reading", "checking", "committing"],
        "import": ["reading", *sending, "converting", "comparing", "checking", "committing"],
    }[command]
    assert [phase for phase in terminal.phases if phase in expected] == expected


@pytest.mark.parametrize(("command", "phase"), [("load", "reading"), ("import", "converting")])
def test_ctrl_c_leaves_nothing(store, command, phase, tmp_path, temporary):
    before = store.commit()
    terminal = Terminal(temporary, command, source(command, tmp_path, MANY), *store.options)
    terminal.watch(until=phase)
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish() == 1
    assert "Traceback" not in terminal.shown
    wait_until(lambda: not store.leftovers())
    assert not list(temporary.iterdir())
    assert store.commit() == before
    assert not (store.server and "Traceback" in store.server.output)


def test_an_upload_is_on_disk_before_it_ends_and_gone_if_it_never_does(remote):
    def cut_short():
        yield b"#" * 1_000_000
        wait_until(lambda: any(f.stat().st_size for f in remote.data.glob("scratch/*/upload-*/*")))
        raise KeyboardInterrupt

    headers = EVENTS | {"Content-Type": "application/n-triples"}
    with pytest.raises(KeyboardInterrupt):
        remote.server.client("ann").post("/loads", content=cut_short(), headers=headers)
    wait_until(lambda: not remote.leftovers())
    assert "Traceback" not in remote.server.output


@pytest.mark.parametrize("command", ["load", "import"])
def test_a_full_disk_under_a_server_leaves_nothing(small_disk, command, temporary):  # noqa: F811
    given = source(command, temporary, MANY)
    with served(small_disk / "store") as store:
        before = store.commit()
        fill(small_disk / "ballast")
        terminal = Terminal(temporary, command, given, *store.options)
        assert terminal.finish() == 1
        assert "Check that the disk has room" in terminal.shown
        assert not store.leftovers()
        (small_disk / "ballast").unlink()
        assert store.commit() == before


@pytest.mark.parametrize("command", ["load", "import"])
def test_a_disk_that_fills_under_a_command_leaves_nothing(small_disk, command, temporary):  # noqa: F811
    given, store = source(command, temporary, MANY), unserved(small_disk / "store")
    before = store.commit()
    fill(ballast := small_disk / "ballast")
    os.truncate(ballast, ballast.stat().st_size - 5_000_000)  # Room to start, and not to finish.
    terminal = Terminal(temporary, command, given, *store.options)
    assert terminal.finish() == 1
    assert "Check that the disk has room" in terminal.shown
    assert not store.leftovers()
    ballast.unlink()
    assert store.commit() == before


@pytest.mark.parametrize("command", ["load", "import"])
def test_a_full_temporary_folder_is_left_empty(small_disk, local, command, temporary):  # noqa: F811
    given = source(command, temporary, MANY)
    fill(ballast := small_disk / "ballast")
    os.truncate(ballast, ballast.stat().st_size - 100_000)
    with (given if command == "load" else Path(os.devnull)).open("rb") as piped:
        arguments = ["-", "--format", "nt"] if command == "load" else [given]
        terminal = Terminal(small_disk, command, *arguments, *local.options, stdin=piped)
        assert terminal.finish() == 1
    assert "No space left" in terminal.shown
    assert list(small_disk.iterdir()) == [ballast]


def events(response):
    assert response.headers["Content-Type"].startswith("text/event-stream")
    found = re.findall(r"event: (\w+)\ndata: (.*)\n\n", response.text)
    return [(name, json.loads(data)) for name, data in found]


def test_a_stream_ends_in_the_usual_answer(remote):
    ann, text = remote.server.client("ann"), b"<urn:x:a> <urn:x:b> <urn:x:c> .\n"
    for content, last in (text, "result"), (text + b"<urn:x:a> .\n", "error"):
        files = {"file": ("data.nt", content)}
        ann.post("/loads", files=files)
        plain = ann.post("/loads", files=files, headers={"Accept": "*/*, text/event-stream"})
        *progress, end = events(ann.post("/loads", files=files, headers=EVENTS))
        refusal = {"status": plain.status_code, "body": plain.json()}
        assert end == (last, plain.json() if last == "result" else refusal)
        assert sum(data for name, data in progress if name == "read") == len(content)


def test_a_refusal_before_any_progress_keeps_its_status(remote):
    files = {"file": ("data.unknown", b"")}
    assert (
        remote.server.client("ann").post("/loads", files=files, headers=EVENTS).status_code == 415
    )
