"""Opening the file, transactions, and what SQLite's errors mean to a user."""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from visavox.core import GalleryError, InputError
from visavox.store import schema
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

    def __init__(self, path: str | os.PathLike[str], fill_new: Callable[[Transaction], None] | None = None) -> None:
        """With `fill_new`, a missing gallery is created, and filled in the same transaction."""
        self.path = Path(path)
        self._uri = self.path.absolute().as_uri() + "?mode=rw"
        self._idle: list[sqlite3.Connection] = []
        self._writer = threading.Lock()  # threads queue here, which is quicker than SQLite's polling
        try:
            self._open(fill_new)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self._connection() as connection, connection:
            connection.execute("BEGIN")
            yield Transaction(connection)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """All or nothing, and on the disk by the time it returns."""
        with self._writer, self._connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield Transaction(connection)

    def copy_to(self, path: str | os.PathLike[str]) -> None:
        with new_private_file(path) as draft, self._connection() as connection:
            connection.execute("VACUUM INTO ?", (str(draft),))

    def _open(self, fill_new: Callable[[Transaction], None] | None) -> None:
        if not self.path.exists():
            if fill_new is None:
                raise GalleryError(self.path, "there is no gallery here; enrol someone first, or check the path")
            with _explained(self.path), suppress(FileExistsError):
                self.path.touch(0o600, exist_ok=False)
        with self.reading() as transaction:
            marks = transaction.format_marks()
        if marks is None and fill_new:
            marks = self._create(fill_new)
        if marks is None or marks[0] != schema.APPLICATION_ID:
            raise GalleryError(self.path, _NOT_A_GALLERY)
        if marks[1] != schema.FORMAT_VERSION:
            cause = f"the gallery has format {marks[1]}, and this Visavox reads up to {schema.FORMAT_VERSION}"
            raise GalleryError(self.path, f"{cause}; upgrade Visavox")

    def _create(self, fill_new: Callable[[Transaction], None]) -> tuple[int, int] | None:
        with self.writing() as transaction:
            if transaction.format_marks() is None:  # another process may have been quicker
                with _explained(self.path):
                    self.path.chmod(0o600)
                transaction.create_tables()
                fill_new(transaction)
            return transaction.format_marks()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with _explained(self.path, sqlite3.DatabaseError):
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._uri, _PATIENCE_S, isolation_level=None, check_same_thread=False, uri=True)
        connection.executescript(
            f"PRAGMA page_size = {schema.PAGE_BYTES}; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;"
            "PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY;"
        )
        return connection


@contextmanager
def new_private_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """An empty draft that only its owner can read. It gets its name once it is whole, and overwrites nothing."""
    path = Path(path)
    if path.exists():
        raise InputError(path, "this file already exists; choose another name")
    with _explained(path), tempfile.TemporaryDirectory(dir=path.absolute().parent, prefix=".visavox-") as folder:
        draft = Path(folder) / path.name
        draft.touch(0o600)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file)
        draft.rename(path)


@contextmanager
def _explained(path: Path, kind: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except kind as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        cause = getattr(error, "strerror", None) or _CAUSES.get(primary_code, f"{_DAMAGED} ({error})")
        raise GalleryError(path, cause) from error
