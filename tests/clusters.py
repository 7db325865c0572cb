"""A real PostgreSQL on loopback, and Doxa nodes that share a log in it.

Mark a test `needs_postgres`, and ask for the `postgres` fixture:

    with Cluster(tmp_path, postgres.new_database(), "--ontology", "refunds") as cluster:
        first, second, third = cluster.nodes
"""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.servers import Server

_INITDB = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
_USER = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

needs_postgres = pytest.mark.skipif(not _INITDB, reason="Debian's postgresql is not installed")


class Postgres:
    def __init__(self, primary=None):
        """Given a `primary`, this is its standby."""
        self._home = Path(tempfile.mkdtemp(prefix="doxa-postgres-"))
        if _USER:
            shutil.chown(self._home, _USER)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        if primary:
            source = f"postgresql://doxa@127.0.0.1:{primary.port}"
            copy = "--pgdata", self._home / "data", "--no-sync", "--checkpoint=fast"
            self._run("pg_basebackup", "--dbname", source, "--write-recovery-conf", *copy)
        else:
            self._run("initdb", "--no-sync", "--auth=trust", "--username=doxa", "--encoding=UTF8")
        self.start()

    def new_database(self):
        """The URL of an empty database."""
        name = f"doxa_{uuid.uuid4().hex}"
        self._run("createdb", "-h", "127.0.0.1", "-p", self.port, "-U", "doxa", name)
        return f"postgresql://doxa@127.0.0.1:{self.port}/{name}"

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._home}"
        self._run("pg_ctl", "start", "--log", self._home / "output", "--options", options)

    def promote(self):
        self._run("pg_ctl", "promote")

    def crash(self):
        """Stop without a checkpoint or a word to clients, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--mode", "immediate")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if (self._home / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._home)

    def _run(self, program, *arguments):
        subprocess.run(
            [_INITDB.with_name(program), *map(str, arguments)],
            env={"PGDATA": str(self._home / "data"), "LC_ALL": "C.UTF-8"},
            user=_USER,
            cwd=self._home,
            stdout=subprocess.DEVNULL,
            check=True,
        )


class Cluster:
    """Nodes that all start at the same moment. Other arguments are those of `Server`."""

    def __init__(self, folder, log_url, *arguments, size=3, **settings):
        self.log_url = log_url
        self._folder = Path(folder)
        self._arguments = arguments
        self._settings = settings | {"log_url": log_url}
        self._running = ExitStack()
        try:
            with ThreadPoolExecutor(size) as threads:
                self.nodes = list(threads.map(self.start, (f"node-{n}" for n in range(size))))
        except BaseException:
            self._running.close()
            raise

    def start(self, name):
        """One more node, or one that has stopped, by the name of its folder."""
        server = Server(self._folder / name, *self._arguments, **self._settings)
        return self._running.enter_context(server)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._running.close()
