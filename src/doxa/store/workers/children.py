"""Child processes. Whatever a caller can make slow runs in one, so that it can be killed.

pyoxigraph cannot cancel a query, and crashes on some deep input.
"""

import os
import pickle
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from doxa.errors import DoxaError, Unavailable
from doxa.settings import MIB, Settings, variable
from doxa.store.failures import behind, explain
from doxa.store.index.index import Delta

T = TypeVar("T")

_POLL_SECONDS = 0.1
_START_SECONDS = 60
_SLOW_SECONDS = 0.5
_NICENESS = 10
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
"""Or NumPy would take a buffer for each core out of a child's memory."""

# Waits until the server closes its end of standard input, however the server ends. Then it stops
# its process group, which the children have joined, and removes their clones.
_JANITOR = """trap '' TERM; read _; kill -TERM 0
for _ in 1 2 3 4 5 6 7 8 9; do rm -rf -- "$1"; sleep 0.2; [ -e "$1" ] || exit; done"""


class ChildState(Protocol):
    """The state that a child keeps between jobs."""

    def apply(self, delta: Delta) -> None: ...


Notify = Callable[[Any], None]
Message = tuple[str, Any]
"""Progress, or how a job ended: done, refused, failed or crashed. The last two end the child."""


class JobControl(NamedTuple):
    """A job's deadline, and how its caller follows or abandons it."""

    deadline: float
    """On the clock of `time.monotonic`."""
    limit: str
    """The setting that the deadline comes from."""
    on_progress: Notify | None = None
    abandoned: Callable[[], bool] | None = None
    on_running: "Callable[[Child], None] | None" = None
    """Called as a child starts the job, and now and then while it runs. Raising stops the job."""


class _Clock(Enum):
    STOP = auto()
    GO = auto()


@contextmanager
def off_the_clock(notify: Notify) -> Iterator[None]:
    """In a child: work that an earlier write left to do, and that has a load's deadline."""
    notify(_Clock.STOP)
    try:
        yield
    finally:
        notify(_Clock.GO)


class ProcessGroup:
    """A scratch folder and a process group, which both end with this process."""

    def __init__(self, parent: Path, settings: Settings) -> None:
        shutil.rmtree(parent, ignore_errors=True)
        parent.mkdir(exist_ok=True)
        self.path = Path(tempfile.mkdtemp(dir=parent))
        self.settings = settings
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", _JANITOR, "doxa-janitor", self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self.id = self._janitor.pid

    def close(self) -> None:
        self._janitor.kill()
        self._janitor.communicate()
        shutil.rmtree(self.path, ignore_errors=True)


class Child:
    def __init__(
        self, group: ProcessGroup, home: Path, start: Callable[[Notify], ChildState], memory: str
    ) -> None:
        """`start` builds the child's state, in the child. `memory` names its cap's setting."""
        self.backlog: list[bytes] = []
        """Pickled deltas that the child applies before its next job."""
        self.drift = 0
        self.retired = False
        self.is_outdated = False
        """Whether it was stopped for what its clone holds, and through no fault of its job."""
        self.seconds = 0.0
        """How long the latest job has run, aside from the child's start and work off the clock."""
        self.party: str | None = None
        """Whose job it last took."""
        self.is_lowered = False
        """Whether a slow job has cost it its priority, which a process cannot get back."""
        self.last_used = time.monotonic()
        self._started = False
        self._home = home
        self._settings = group.settings
        self._memory = memory
        path = os.pathsep.join(filter(None, sys.path))
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve({theirs.fileno()})"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=group.id,
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": path},
            )
        self._connection = Connection(ours.detach())
        self._connection.send((start, getattr(self._settings, memory) * MIB))

    @property
    def is_slow(self) -> bool:
        """Whether its latest job has taken longer than a cold start explains."""
        return self.seconds > _SLOW_SECONDS

    @property
    def is_usable(self) -> bool:
        return not self.retired and self._process.poll() is None

    def call(self, job: Callable[[Any], Any], backlog: list[bytes], control: JobControl) -> Any:
        """Run a job on the child's state. Raises what it raises."""
        outcome = None
        try:
            outcome, value = self._exchange((backlog, job), control)
        finally:
            if outcome not in ("done", "refused"):
                self.retired = True
        if outcome == "done":
            return value
        raise value or Unavailable(
            "resources-exceeded",
            "The request ran out of memory or crashed its process "
            f"({self._settings.cite(self._memory)}). Nothing was changed. Ask for less at a time.",
        )

    def run(self, job: Callable[[Any], T], control: JobControl) -> T:
        """For a child outside a pool, which no delta reaches unless it is sent."""
        backlog, self.backlog = self.backlog, []
        try:
            return cast(T, self.call(job, backlog, control))
        except DoxaError:
            if self.is_outdated:
                raise behind() from None
            raise

    def lower_priority(self) -> None:
        self.is_lowered = True
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, _NICENESS)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def stop(self) -> None:
        self.kill()
        self._connection.close()
        shutil.rmtree(self._home, ignore_errors=True)

    def _exchange(self, request: object, control: JobControl) -> Message:
        self.seconds = 0.0
        if not self._started:
            # The start is not charged to the job, or a short limit could kill every new child.
            began = time.monotonic()
            deadline = control.deadline + _START_SECONDS
            greeting = self._receive(control._replace(deadline=deadline, on_running=None))
            if greeting[0] != "done":
                return greeting
            self._started = True
            control = control._replace(deadline=control.deadline + time.monotonic() - began)
        with suppress(ConnectionError):  # The next read finds that the child has gone.
            self._connection.send(request)
        return self._follow(control)

    def _follow(self, control: JobControl) -> Message:
        """Pass on progress until the job ends, or until its clock is to go again."""
        while (message := self._receive(control))[0] == "progress" and message[1] is not _Clock.GO:
            check(control, self._settings)
            if message[1] is _Clock.STOP:
                stopped = time.monotonic()
                deadline = stopped + self._settings.load_timeout
                upkeep = control._replace(deadline=deadline, limit="load_timeout", on_running=None)
                message = self._follow(upkeep)
                if message[0] != "progress":
                    break
                control = control._replace(deadline=control.deadline + time.monotonic() - stopped)
            elif control.on_progress:
                control.on_progress(message[1])
        return message

    def _receive(self, control: JobControl) -> Message:
        while not self._poll(control):
            check(control, self._settings)
        try:
            return cast(Message, self._connection.recv())
        except (EOFError, OSError):
            return "crashed", None

    def _poll(self, control: JobControl) -> bool:
        if control.on_running:
            control.on_running(self)
        began = time.monotonic()
        is_ready = self._connection.poll(_POLL_SECONDS)
        self.last_used = time.monotonic()
        if control.on_running:
            self.seconds += self.last_used - began
        return is_ready


def check(control: JobControl, settings: Settings) -> None:
    """Raise if there is no longer any point in waiting."""
    if time.monotonic() > control.deadline:
        raise Unavailable(
            "timeout",
            f"The request passed its deadline ({settings.cite(control.limit)} seconds) and was "
            f"stopped. Nothing was changed. Ask for less, or raise {variable(control.limit)}.",
        )
    if control.abandoned and control.abandoned():
        raise Unavailable("abandoned", "The client went away.")


def serve(descriptor: int) -> None:
    """The life of a child."""
    connection = Connection(descriptor)
    try:
        start, memory = connection.recv()
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_DATA, memory)
        state = start(lambda event: connection.send(("progress", event)))
        connection.send(("done", None))
        while True:
            backlog, job = connection.recv()
            for delta in backlog:
                state.apply(pickle.loads(delta))
            connection.send(_answer(state, job))
    except (EOFError, ConnectionError, MemoryError):
        pass
    except Exception as error:
        with suppress(ConnectionError):
            connection.send(("failed", explain(error)))
    os._exit(0)


def _answer(state: ChildState, job: Callable[[Any], Any]) -> Message:
    """A refusal leaves the child's state sound. Anything else may not have."""
    try:
        return "done", job(state)
    except DoxaError as error:
        refusal = explain(error)
        return "failed" if isinstance(refusal, Unavailable) else "refused", refusal


def _lower(kind: int, limit: int) -> None:
    if (ceiling := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
        limit = min(limit, ceiling)
    with suppress(ValueError, OSError):  # macOS refuses a cap on data.
        resource.setrlimit(kind, (limit, limit))
