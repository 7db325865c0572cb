"""PostgreSQL, as the log that several nodes share.

The write lock belongs to the transaction that appends, so a node that has lost the one cannot do
the other. PostgreSQL ends the transaction of a node that has been silent for its lease.
"""

import logging
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from doxa.errors import BadInput, DoxaError, TooLarge, Unavailable
from doxa.settings import Settings
from doxa.store.failures import InDoubt
from doxa.store.log.log import Row, Waiting

logger = logging.getLogger("doxa")

URL_FORM = (
    "postgresql://USER:PASSWORD@HOST:5432/DATABASE, with any @, /, % or space in the password "
    "percent-encoded"
)

_LOCK = """BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = {lease:.0f};
    SET LOCAL lock_timeout = {wait:.0f};
    SELECT set_config('synchronous_commit', 'on', true)
        WHERE current_setting('synchronous_commit') = 'off';
    SELECT pg_advisory_xact_lock(hashtext('doxa'), hashtext(current_schema()))"""
_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_LOCK_WAIT_SECONDS = 1.0
_BEATS_PER_LEASE = 4


class _Connection(psycopg.Connection[Row]):
    """Gives up on a server that has stopped answering."""

    patience: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        return super().wait(gen, interval, timeout or self.patience)


class PostgresDatabase:
    """One connection, which is made again whenever it is found broken between transactions."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._parameters = _parameters(settings)
        self._connection: _Connection | None = None
        self._in_transaction = False
        self._last_failure = ""
        self._closed = threading.Event()
        self._turn = threading.RLock()
        """Held for a statement, or for a whole transaction."""
        self._wire = threading.RLock()
        """Held for a statement. The pulse takes only this."""
        self._pulse = threading.Thread(target=self._beat, name="pulse", daemon=True)

    def __str__(self) -> str:
        return "the database at DOXA_LOG_URL"

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> list[Row]:
        # Text is to sort by its bytes, as it does in SQLite.
        statement = statement.replace("?", "%s").replace(" TEXT ", ' TEXT COLLATE "C" ')
        with self._using():
            cursor = self._execute(statement, [_escape(value) for value in parameters])
            rows = cursor.fetchall() if cursor.rownumber is not None else []
        return [tuple(map(_unescape, row)) for row in rows]

    def run_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.run(statement, row)

    def transaction(self, waiting: Waiting | None = None) -> AbstractContextManager[None]:
        wait = min(_LOCK_WAIT_SECONDS, self._settings.log_timeout / 2)
        begin = _LOCK.format(lease=self._settings.log_lease * 1000, wait=wait * 1000)
        return self._within(begin, waiting)

    def snapshot(self) -> AbstractContextManager[None]:
        return self._within(_SNAPSHOT, None)

    def has_table(self, name: str) -> bool:
        found = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?"
        return bool(self.run(found, (name,)))

    def scrub(self, erasure: int, patience: float) -> bool:
        """Its files are beyond Doxa's reach."""
        return True

    def close(self) -> None:
        self._closed.set()
        with self._turn:
            self._disconnect()

    @contextmanager
    def _within(self, begin: str, waiting: Waiting | None) -> Iterator[None]:
        with self._using():
            if self._in_transaction:
                yield
                return
            try:
                self._begin(begin, waiting)
                yield
                self._commit()
            except BaseException:
                self._disconnect()  # The one rollback that cannot fail.
                raise
            finally:
                self._in_transaction = False

    def _begin(self, begin: str, waiting: Waiting | None) -> None:
        while not self._in_transaction:
            try:
                self._execute(begin)
                self._in_transaction = True
            except errors.LockNotAvailable:
                self._execute("ROLLBACK")
                if waiting:
                    waiting()
        if self._pulse.ident is None:
            self._pulse.start()

    def _commit(self) -> None:
        try:
            kept = self._execute("COMMIT").statusmessage == "COMMIT"
        except psycopg.Error as error:
            raise InDoubt(*self._explain(error).args) from None
        if not kept:
            raise errors.InFailedSqlTransaction("the transaction was rolled back")

    def _beat(self) -> None:
        """Keep the lock through a long load. A node that stalls stops doing this."""
        while not self._closed.wait(self._settings.log_lease / _BEATS_PER_LEASE):
            with self._wire, suppress(psycopg.Error):
                if self._in_transaction and self._connection:
                    self._send("SELECT 1")

    def _execute(self, statement: str, parameters: Sequence[Any] = ()) -> psycopg.Cursor[Row]:
        with self._wire:
            if self._in_transaction:
                return self._send(statement, parameters)
            if self._connection:
                began = time.monotonic()
                try:
                    return self._send(statement, parameters)
                except psycopg.Error:
                    # A connection that stood idle through a restart fails at once.
                    if self._connection or time.monotonic() - began >= self._settings.log_timeout:
                        raise
            self._connect()
            return self._send(statement, parameters)

    def _send(self, statement: str, parameters: Sequence[Any] = ()) -> psycopg.Cursor[Row]:
        if not (connection := self._connection):
            raise psycopg.OperationalError("the connection was lost")
        try:
            return connection.execute(statement, parameters or None)
        finally:
            if connection.closed or connection.pgconn.is_busy():
                self._disconnect()

    def _connect(self) -> None:
        if self._closed.is_set():
            raise Unavailable("closed", "The store has been closed. Nothing was changed.")
        # A client cursor sends each statement as one message. PostgreSQL's idle timer runs until
        # that has all come, so the lease also ends for a node that stalls halfway through one.
        self._connection = _Connection.connect(
            autocommit=True, cursor_factory=psycopg.ClientCursor, **self._parameters
        )
        self._connection.patience = self._settings.log_timeout
        self._last_failure = ""

    def _disconnect(self) -> None:
        with self._wire:
            connection, self._connection = self._connection, None
            if connection:
                connection.close()

    @contextmanager
    def _using(self) -> Iterator[None]:
        if not self._turn.acquire(timeout=self._settings.log_timeout):
            raise self._explain(psycopg.OperationalError("no answer in time"))
        try:
            yield
        except psycopg.Error as error:
            raise self._explain(error) from None
        finally:
            self._turn.release()

    def _explain(self, error: psycopg.Error) -> DoxaError:
        """The cause names hosts and roles, so it is for the operator and not for the caller."""
        if isinstance(error, errors.ProgramLimitExceeded):
            return TooLarge("key-too-long", "A key or name is too long to log. Use a shorter one.")
        cause = " ".join(str(error).split()) or "no answer in time"
        if cause != self._last_failure:
            self._last_failure = cause
            logger.error("PostgreSQL failed: %s", cause)
        return Unavailable(
            "log-unavailable",
            "The shared log in PostgreSQL (DOXA_LOG_URL) failed or gave no answer in time "
            f"({self._settings.cite('log_timeout')} seconds). Nothing was changed. Try again soon.",
        )


def parameters_in(url: str) -> dict[str, Any]:
    """Empty for a malformed URL. libpq's complaints quote it, and so are never passed on."""
    try:
        given = conninfo_to_dict(url.strip())
    except (psycopg.Error, UnicodeError):
        return {}
    # A bare `@` or `/` in a password would put a part of it among these.
    place = f"{given.get('host')} {given.get('dbname')}"
    return {} if "@" in place or str(given.get("port", "")).strip("0123456789,") else given


def _parameters(settings: Settings) -> dict[str, Any]:
    if not (given := parameters_in(settings.log_url)):
        raise BadInput("bad-setting", f"DOXA_LOG_URL must be like {URL_FORM}.")
    defaults = {
        "application_name": "doxa",
        "connect_timeout": max(round(settings.log_timeout), 2),
        "target_session_attrs": "read-write",  # A standby may lag, and so must not be read.
    }
    return defaults | given | {"client_encoding": "utf8"}


# PostgreSQL's text cannot hold NUL. This stand-in sorts in the same order.


def _escape(value: Any) -> Any:
    return value.replace("\1", "\1\2").replace("\0", "\1\1") if isinstance(value, str) else value


def _unescape(value: Any) -> Any:
    return value.replace("\1\1", "\0").replace("\1\2", "\1") if isinstance(value, str) else value
