"""Run the real `doxa` command, and real servers on free ports."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from tests.forking import Forked

DOXA = [sys.executable, "-m", "doxa"]
_START_SECONDS = 120


def environment(settings):
    """This process's variables without any of Doxa's, and then the given settings."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("DOXA_", "ONTOLOGY_"))}
    return kept | {f"DOXA_{name.upper()}": str(value) for name, value in settings.items()}


def doxa(*arguments, input=None, command=DOXA, **settings):
    return subprocess.run(
        [*command, *map(str, arguments)],
        input=input,
        env=environment(settings),
        capture_output=True,
        text=True,
        check=False,
    )


class Server:
    """`with Server(folder, "--ontology", "refunds", query_timeout=1) as server: ...`"""

    def __init__(self, data, *arguments, command=None, **settings):
        self.data = data and Path(data)
        folder = ["--data", str(data)] if data else []
        self._output = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self._clients = {}
        arguments = ["serve", *folder, "--port", "0", *map(str, arguments)]
        if command or "PYTEST_CURRENT_TEST" not in os.environ:  # A benchmark measures a true start.
            self.process = subprocess.Popen(
                [*(command or DOXA), *arguments],
                env=environment(settings),
                stdout=self._output,
                stderr=self._output,
            )
        else:
            self.process = Forked(arguments, environment(settings), self._output.name)
        deadline = time.monotonic() + _START_SECONDS
        while not (started := re.search(r"serving .* at (http://\S+)\n", self.output)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"The server did not start:\n{self.output}")
            time.sleep(0.02)
        self.url = started[1]

    @property
    def output(self):
        return Path(self._output.name).read_text()

    def client(self, speaker=None, token=None):
        """An httpx client that speaks as someone, or anonymously."""
        if (speaker, token) not in self._clients:
            headers = {"X-Speaker-Id": speaker, "Authorization": token and f"Bearer {token}"}
            self._clients[speaker, token] = httpx.Client(
                base_url=self.url, headers={k: v for k, v in headers.items() if v}, timeout=120
            )
        return self._clients[speaker, token]

    def stop(self):
        for client in self._clients.values():
            client.close()
        self.process.terminate()
        self.process.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._output.close()


def select(client, query, **parameters):
    """The rows of a SELECT, with the text of each value."""
    response = client.post("/sparql", data={"query": query}, params=parameters)
    assert response.status_code == 200, response.text
    return [
        {k: v["value"] for k, v in row.items()} for row in response.json()["results"]["bindings"]
    ]
