"""The data folder. Only the log has to be kept."""

import fcntl
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from doxa.errors import Conflict
from doxa.storage.log import Log
from doxa.storage.sqlite import SqliteDatabase


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def log(self) -> Path:
        return self.path / "log.sqlite"

    @property
    def index(self) -> Path:
        return self.path / "index"

    @property
    def side(self) -> Path:
        return self.path / "side"

    @property
    def scratch(self) -> Path:
        """Clones, staged loads and spooled bodies. On the index's disk, for hard links."""
        return self.path / "scratch"

    def open_log(self, create: bool = False) -> Log:
        return Log(SqliteDatabase(self.log), create)

    def lock(self) -> IO[str]:
        """Keep other processes out until the returned file is closed."""
        self.path.mkdir(parents=True, exist_ok=True)
        file = (self.path / "lock").open("a")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise Conflict(
                "folder-in-use",
                f"Another Doxa process is using {self.path}. "
                "Stop it, or reach a running server with --url.",
            ) from None
        return file
