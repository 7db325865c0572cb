"""The progress bar of a load or an import. It shows only on a terminal."""

import os
import re
import threading
from types import TracebackType
from typing import IO, Any, Self

import click
from tqdm import tqdm
from tqdm.utils import CallbackIOWrapper

_NUMBERED_STEP = re.compile(r".* (\d+)/(\d+)")
_SHARE = "{desc}: {percentage:3.0f}%|{bar}| [{elapsed}]"
_TIME_ONLY = "{desc} [{elapsed}]"
_TICK_SECONDS = 1.0


class Progress:
    """One phase at a time: either a count of bytes or rows, or a step that a job has named."""

    def __init__(self) -> None:
        self._bar = tqdm(bar_format=_TIME_ONLY, desc="starting", leave=False, disable=None)
        self._phase = ""
        self._input: tuple[str, int | None, str] = "reading", None, "B"
        self._read = 0
        self._drawing = threading.Lock()
        self._ended = threading.Event()
        self._clock = threading.Thread(target=self._tick, name="progress")

    def __enter__(self) -> Self:
        self._clock.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        self._ended.set()
        self._clock.join()
        self._bar.close()
        if kind is KeyboardInterrupt and self._phase == "committing":
            click.echo(
                "The commit had begun, so it is stored whole or not at all. "
                "`doxa diff` shows the latest one.",
                err=True,
            )

    @property
    def count(self) -> int:
        """Of the input, so far."""
        return self._read

    def expect(self, phase: str, total: int | None, unit: str) -> None:
        """Say what the counts that `hear` gets from now on are of."""
        self._input, self._read = (phase, total, unit), 0

    def hear(self, event: int | str) -> None:
        """More of the input has been read, or a step has begun."""
        if isinstance(event, int):
            self._count(event)
        elif numbered := _NUMBERED_STEP.fullmatch(event):
            self._show(event, int(numbered[1]) - 1, int(numbered[2]), layout=_SHARE)
        else:
            self._show(event, 0, None, layout=_TIME_ONLY)

    def sending(self, files: list[IO[bytes]]) -> list[Any]:
        """The same files, which move the bar as an upload reads them."""
        size = sum(os.fstat(file.fileno()).st_size for file in files)

        def count(sent: int) -> None:
            if sent and self._phase != "sending":
                self._show("sending", 0, size, "B")
            self._bar.update(sent)

        return [CallbackIOWrapper(count, file) for file in files]

    def _count(self, more: int) -> None:
        phase, total, unit = self._input
        if self._phase != phase:
            if total and self._read >= total:  # The job has started again.
                self._read = 0
            self._show(phase, self._read, total, unit)
        self._read += more
        self._bar.update(more)

    def _show(
        self, phase: str, done: int, total: int | None, unit: str = "", layout: str | None = None
    ) -> None:
        """The clock runs on from one batch of a step to the next."""
        bar, is_new = self._bar, phase.split()[:1] != self._phase.split()[:1]
        self._phase = phase
        with self._drawing:
            bar.desc, bar.total, bar.bar_format = phase, total, layout
            bar.unit, bar.unit_scale, bar.miniters = unit, True, 1
            if is_new:
                bar.reset()
            bar.n = bar.last_print_n = done
            bar.refresh()

    def _tick(self) -> None:
        while not self._ended.wait(_TICK_SECONDS):
            with self._drawing:
                self._bar.refresh()
