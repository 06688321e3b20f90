"""A gallery in a file, and what SQLite's errors mean to a user."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from visavox.core import GalleryError, ReadOnlyGalleryError
from visavox.core.addresses import Location
from visavox.store import schema
from visavox.store.queries import DAMAGED, DISK_FULL, LOCKED, PATIENCE_S, Connection

NOT_A_GALLERY = "not a Visavox gallery"
_CAUSES = {
    sqlite3.SQLITE_BUSY: LOCKED,
    sqlite3.SQLITE_CANTOPEN: "cannot open the gallery; check that it is a file, and its permissions and its folder's",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: "the disk refused to read or write, and may be full; nothing was changed",
    sqlite3.SQLITE_NOTADB: f"{NOT_A_GALLERY}, or its first page is damaged",
    sqlite3.SQLITE_READONLY: "the gallery or its folder is read-only; nothing was changed",
}


class SqliteFile:
    """It uses the rollback journal: the gallery stays one file, and no log keeps what was removed."""

    def __init__(self, path: Location) -> None:
        self._path = Path(path)
        self._uri = file_uri(self._path.absolute()) + "?mode=rw"
        self._idle: list[_Connection] = []
        self._copy: _MigratedCopy | None = None

    def exists(self) -> bool:
        return self._path.exists()

    def make_room(self) -> None:
        with _explained(self._path), suppress(FileExistsError):
            self._path.touch(0o600, exist_ok=False)

    @contextmanager
    def transaction(self, writing: bool) -> Iterator[Connection]:
        with _explained(self._path, sqlite3.DatabaseError), self._connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield connection

    def version(self, connection: Connection) -> int | None:
        if connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None:
            return None
        application, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        return version if application == schema.APPLICATION_ID else 0

    def start(self, connection: Connection) -> None:
        with _explained(self._path):
            self._path.chmod(0o600)
        connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")

    def set_version(self, connection: Connection, version: int) -> None:
        connection.execute(f"PRAGMA user_version = {version:d}")

    def migrate(self, change: Callable[[Connection], None], untouched: bool) -> None:
        if not untouched:
            try:
                with self.transaction(writing=True) as connection:
                    return change(connection)
            except GalleryError as error:
                if _code(error.__cause__) not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                    raise
        self._copy = _MigratedCopy(self._uri, change)
        return None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if self._copy:
            self._copy.close()

    @contextmanager
    def _connection(self) -> Iterator[_Connection]:
        if self._copy:
            with self._copy.connection() as connection:
                yield connection
            return
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = _connect(self._uri)
        try:
            yield connection
        finally:
            self._idle.append(connection)


class _Connection(sqlite3.Connection):
    def last_id(self, table: str) -> int:
        query = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = ?"
        return self.execute(query, (table,)).fetchone()[0]

    def set_last_id(self, table: str, last: int) -> None:
        self.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
        self.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))


class _MigratedCopy:
    """A gallery of an older format, migrated in memory. It refuses changes, and follows those made to the file."""

    def __init__(self, uri: str, migrate: Callable[[Connection], None]) -> None:
        self._migrate, self._lock = migrate, threading.Lock()
        self._file, self._memory = _connect(uri), _connect("file::memory:")
        self._copied: int | None = None

    @contextmanager
    def connection(self) -> Iterator[_Connection]:
        with self._lock:
            if (state := self._file.execute("PRAGMA data_version").fetchone()[0]) != self._copied:
                self._memory.execute("PRAGMA query_only = OFF")
                self._file.backup(self._memory)
                with self._memory:
                    self._memory.execute("BEGIN")
                    self._migrate(self._memory)
                self._memory.execute("PRAGMA query_only = ON")
                self._copied = state
            yield self._memory

    def close(self) -> None:
        self._file.close()
        self._memory.close()


def file_uri(path: PurePath) -> str:
    """SQLite takes no host, so that of a Windows share stays in the path: file:////host/share/people.db."""
    lead = "/" if path.drive.endswith(":") and not path.drive.startswith("\\") else ""
    return "file://" + lead + quote(os.fsencode(path.as_posix()), safe="/:")


def _connect(uri: str) -> _Connection:
    connection = sqlite3.connect(
        uri, PATIENCE_S, isolation_level=None, check_same_thread=False, factory=_Connection, uri=True
    )
    connection.executescript(
        f"PRAGMA page_size = {schema.PAGE_BYTES}; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;"
        "PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY;"
    )
    return connection


def _code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def _explained(path: Path, kind: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except kind as error:
        cause = getattr(error, "strerror", None) or _CAUSES.get(_code(error), f"{DAMAGED} ({error})")
        read_only = _code(error) == sqlite3.SQLITE_READONLY
        raise (ReadOnlyGalleryError if read_only else GalleryError)(path, cause) from error
