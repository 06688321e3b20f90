"""Opening the file, transactions, and what SQLite's errors mean to a user."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from visavox.core import GalleryError
from visavox.core.outputs import output_file
from visavox.store import schema
from visavox.store.migrations import MIGRATIONS
from visavox.store.transaction import Transaction

_PATIENCE_S = 60
_DAMAGED = "the gallery is damaged; restore it from a backup"
_NOT_A_GALLERY = "not a Visavox gallery"
_CAUSES = {
    sqlite3.SQLITE_BUSY: f"another program has kept the gallery locked for {_PATIENCE_S} s; nothing was changed",
    sqlite3.SQLITE_CANTOPEN: "cannot open the gallery; check that it is a file, and its permissions and its folder's",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_FULL: "the disk is full; nothing was changed",
    sqlite3.SQLITE_IOERR: "the disk refused to read or write, and may be full; nothing was changed",
    sqlite3.SQLITE_NOTADB: f"{_NOT_A_GALLERY}, or its first page is damaged",
    sqlite3.SQLITE_READONLY: "the gallery or its folder is read-only; nothing was changed",
}


class Database:
    """One gallery file, shared by any number of threads and processes.

    It uses SQLite's rollback journal: the gallery stays one file, and no log keeps what was removed.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        fill_new: Callable[[Transaction], None] | None = None,
        *,
        untouched: bool = False,
    ) -> None:
        """With `fill_new`, a missing gallery is created, and filled in the same transaction.

        An older format is migrated. If the file is read-only or to be left `untouched`, a copy in memory is instead.
        """
        self.path = Path(path)
        self._uri = file_uri(self.path.absolute()) + "?mode=rw"
        self._idle: list[sqlite3.Connection] = []
        self._writer = threading.Lock()  # threads queue here, which is quicker than SQLite's polling
        self._within = threading.local()
        self._copy: _MigratedCopy | None = None
        try:
            self._open(fill_new, untouched)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if self._copy:
            self._copy.close()

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Within another transaction of this thread, it is that one: a second could wait for it for ever."""
        if outer := getattr(self._within, "transaction", None):
            yield outer
        else:
            with self._transaction("BEGIN") as connection:
                yield self._enter(connection)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """All or nothing, and on the disk by the time it returns."""
        with self._writer, self._transaction("BEGIN IMMEDIATE") as connection:
            yield self._enter(connection)

    def copy_to(self, path: str | os.PathLike[str]) -> None:
        with output_file(path, private=True) as draft, self._connection() as connection:
            connection.execute("VACUUM INTO ?", (str(draft),))

    def _open(self, fill_new: Callable[[Transaction], None] | None, untouched: bool) -> None:
        if not self.path.exists():
            if fill_new is None:
                raise GalleryError(self.path, "there is no gallery here; enrol someone first, or check the path")
            with _explained(self.path), suppress(FileExistsError):
                self.path.touch(0o600, exist_ok=False)
        with self._transaction("BEGIN") as connection:
            version = _version(connection, self.path)
        if version is None and fill_new is None:
            raise GalleryError(self.path, _NOT_A_GALLERY)
        if version == schema.FORMAT_VERSION:
            return
        if version is None or not untouched:
            try:
                self._make_current(fill_new)
                return
            except GalleryError as error:
                if version is None or _code(error.__cause__) not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                    raise
        self._copy = _MigratedCopy(self.path, self._uri)

    def _make_current(self, fill_new: Callable[[Transaction], None] | None) -> None:
        with self._transaction("BEGIN IMMEDIATE") as connection:
            if _version(connection, self.path) is None and fill_new:  # another process may have been quicker
                with _explained(self.path):
                    self.path.chmod(0o600)
                marks = f"application_id = {schema.APPLICATION_ID}", f"user_version = {schema.FORMAT_VERSION}"
                for statement in (*(f"PRAGMA {mark}" for mark in marks), *schema.STATEMENTS):
                    connection.execute(statement)
                fill_new(Transaction(connection))
            _migrate(connection, self.path)

    def _enter(self, connection: sqlite3.Connection) -> Transaction:
        self._within.transaction = Transaction(connection)
        return self._within.transaction

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection, connection:
            connection.execute(begin)
            try:
                yield connection
            finally:
                self._within.transaction = None

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with _explained(self.path, sqlite3.DatabaseError):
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


class _MigratedCopy:
    """A gallery of an older format, migrated in memory. It refuses changes, and follows those made to the file."""

    def __init__(self, path: Path, uri: str) -> None:
        self._path, self._lock = path, threading.Lock()
        self._file, self._memory = _connect(uri), _connect("file::memory:")
        self._copied: int | None = None

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            if (state := self._file.execute("PRAGMA data_version").fetchone()[0]) != self._copied:
                self._memory.execute("PRAGMA query_only = OFF")
                self._file.backup(self._memory)
                with self._memory:
                    self._memory.execute("BEGIN")
                    _migrate(self._memory, self._path)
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


def _connect(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, _PATIENCE_S, isolation_level=None, check_same_thread=False, uri=True)
    connection.executescript(
        f"PRAGMA page_size = {schema.PAGE_BYTES}; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;"
        "PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY;"
    )
    return connection


def _version(connection: sqlite3.Connection, path: Path) -> int | None:
    """None for an empty file. Refuses all but a gallery that this version can open."""
    if connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None:
        return None
    application, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != schema.APPLICATION_ID or version < 1:
        raise GalleryError(path, _NOT_A_GALLERY)
    if version > schema.FORMAT_VERSION:
        cause = f"the gallery has format {version}, and this Visavox reads up to {schema.FORMAT_VERSION}"
        raise GalleryError(path, f"{cause}; upgrade Visavox")
    return version


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    for version in range(_version(connection, path) or schema.FORMAT_VERSION, schema.FORMAT_VERSION):
        MIGRATIONS[version](connection)
        connection.execute(f"PRAGMA user_version = {version + 1}")


def _code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def _explained(path: Path, kind: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except kind as error:
        cause = getattr(error, "strerror", None) or _CAUSES.get(_code(error), f"{_DAMAGED} ({error})")
        raise GalleryError(path, cause) from error
