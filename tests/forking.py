"""Start `doxa serve` from a process that has imported it already, which halves a server's start.

It runs the same `main` as the command. A test that gives its own `command` gets a plain process.
"""

import multiprocessing
import os
import subprocess
from pathlib import Path

from doxa import features

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["doxa.api.cli", "doxa.api.http.app", "doxa.api.mcp.server", *features.modules("routes")]
)


class Forked:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, env, output):
        self._process = _CONTEXT.Process(target=_run, args=(arguments, env, output), daemon=True)
        self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("doxa serve", timeout)
        return self.poll()


def _run(arguments, env, output):
    from doxa.api.cli import main

    os.environ.clear()
    os.environ.update(env)
    with Path(output).open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    main(arguments, prog_name="doxa")
