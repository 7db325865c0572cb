"""The data folder. Only the log has to be kept, and a node of a cluster has that elsewhere."""

import fcntl
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from doxa.errors import Conflict, NotFound
from doxa.settings import Settings
from doxa.store.failures import NoLog, disk_failure
from doxa.store.log.log import Database, Log
from doxa.store.log.sqlite import SqliteDatabase


@dataclass(frozen=True)
class Folder:
    path: Path
    settings: Settings = field(default_factory=Settings)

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

    @property
    def shares_log(self) -> bool:
        return bool(self.settings.log_url)

    def require_store(self) -> None:
        """So that a mistyped folder is not taken for an empty store."""
        if self.shares_log:
            self.open_log().close()
        elif not self.log.exists():
            raise NotFound(
                "no-store", f"There is no store in {self.path}. Name one with --data or --url."
            )

    def open_log(self, create: bool = False) -> Log:
        """Creates none beside an index, which may be all that is left of a store."""
        if not (create and self.index.exists()):
            return Log(self.open_database(), create)
        if self.shares_log or self.log.exists():
            with suppress(NoLog):
                return Log(self.open_database())
        remedy = "Correct DOXA_LOG_URL" if self.shares_log else "Put it back, set DOXA_LOG_URL"
        raise Conflict(
            "log-missing",
            f"{self.path} has an index, but its log is missing or empty. "
            f"{remedy}, or run `doxa restore` with a new folder.",
        )

    def open_database(self) -> Database:
        if not self.shares_log:
            return SqliteDatabase(self.log)
        if self.log.exists():
            raise Conflict(
                "two-logs",
                f"DOXA_LOG_URL is set, but {self.path} has a log of its own. Give this node a new "
                "folder. To move that store to PostgreSQL, use `doxa backup` and `doxa restore`.",
            )
        try:
            from doxa.store.log.postgres import PostgresDatabase
        except ImportError as error:
            raise NotFound(
                "no-postgres", f"DOXA_LOG_URL needs the extra `doxa[postgres]`: {error}"
            ) from None
        return PostgresDatabase(self.settings)

    def lock(self) -> IO[str]:
        """Keep other processes out until the returned file is closed."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)  # It holds private data.
            file = (self.path / "lock").open("a")
        except OSError as error:
            raise disk_failure(str(self.path), error.strerror) from None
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

    def discard(self, *derived: Path) -> None:
        """Remove folders that the log can rebuild. Each is moved first, so never left in part."""
        discarded = self.scratch / "discarded"
        for folder in filter(Path.exists, derived):
            shutil.rmtree(discarded, ignore_errors=True)
            self.scratch.mkdir(exist_ok=True)
            shutil.rmtree(folder.rename(discarded), ignore_errors=True)
