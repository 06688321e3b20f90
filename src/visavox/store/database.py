"""Opening a gallery in either store, and its transactions."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Protocol

from visavox.core import GalleryError, require
from visavox.core.addresses import Location, is_address, shown
from visavox.store import schema
from visavox.store.migrations import MIGRATIONS
from visavox.store.queries import DAMAGED, Connection, DamagedError
from visavox.store.sqlite import NOT_A_GALLERY, SqliteFile
from visavox.store.transaction import Transaction

Filler = Callable[[Transaction], None]


class Store(Protocol):
    """All that differs between SQLite and PostgreSQL."""

    def exists(self) -> bool: ...

    def make_room(self) -> None:
        """Before a gallery that does not exist is created."""

    def transaction(self, writing: bool) -> AbstractContextManager[Connection]:
        """A reader sees one moment. Writers take turns, so ids and revisions rise in the order of their commits."""

    def version(self, connection: Connection) -> int | None:
        """The gallery's format. None if there is room for a gallery, and 0 if something else is there."""

    def start(self, connection: Connection) -> None:
        """Before the first table is created."""

    def set_version(self, connection: Connection, version: int) -> None: ...

    def migrate(self, change: Callable[[Connection], None], untouched: bool) -> None: ...

    def close(self) -> None: ...


class Database:
    """One gallery, shared by any number of threads and processes."""

    def __init__(self, location: Location, fill_new: Filler | None = None, *, untouched: bool = False) -> None:
        """With `fill_new`, a missing gallery is created, and filled in the same transaction.

        An older format is migrated. If a file is read-only or to be left `untouched`, a copy in memory is instead.
        """
        self.location, self.name, self.store = location, shown(location), _store(location)
        self.is_new = False
        self._writer = threading.Lock()  # threads queue here, which is quicker than SQLite's polling
        self._within = threading.local()
        try:
            self._open(fill_new, untouched)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.store.close()

    def is_at(self, other: Location) -> bool:
        if is_address(self.location) or is_address(other):
            return self.location == other
        return os.path.samefile(self.location, other)  # noqa: PTH121

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Within another transaction of this thread, it is that one: a second could wait for it for ever."""
        if outer := getattr(self._within, "transaction", None):
            yield outer
        else:
            with self._transaction(writing=False) as transaction:
                yield transaction

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """All or nothing, and on the disk by the time it returns. Within another, it is stored when that one is."""
        if outer := getattr(self._within, "transaction", None):
            with outer.savepoint():
                yield outer
        else:
            with self._writer, self._transaction(writing=True) as transaction:
                yield transaction

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[Transaction]:
        with self.store.transaction(writing) as connection:
            self._within.transaction = Transaction(connection)
            try:
                yield self._within.transaction
            except DamagedError as error:
                raise GalleryError(self.name, f"{DAMAGED} ({error})") from error
            finally:
                self._within.transaction = None

    def _open(self, fill_new: Filler | None, untouched: bool) -> None:
        if not self.store.exists():
            if fill_new is None:
                raise GalleryError(self.name, "there is no gallery here; enrol someone first, or check the path")
            self.store.make_room()
        with self.reading() as transaction:
            version = self._version(transaction.connection)
        if version is None:
            if fill_new is None:
                raise GalleryError(self.name, NOT_A_GALLERY)
            self._create(fill_new)
        elif version < schema.FORMAT_VERSION:
            self.store.migrate(self._migrate, untouched)

    def _create(self, fill_new: Filler) -> None:
        with self.writing() as transaction:
            if self._version(connection := transaction.connection) is None:  # another process may have been quicker
                self.store.start(connection)
                self.store.set_version(connection, schema.FORMAT_VERSION)
                for statement in schema.STATEMENTS:
                    connection.execute(statement)
                fill_new(transaction)
                self.is_new = True

    def _migrate(self, connection: Connection) -> None:
        for version in range(self._version(connection) or schema.FORMAT_VERSION, schema.FORMAT_VERSION):
            try:
                MIGRATIONS[version](connection)
            except DamagedError as error:
                raise GalleryError(self.name, f"{DAMAGED} ({error})") from error
            self.store.set_version(connection, version + 1)

    def _version(self, connection: Connection) -> int | None:
        """Refuses all but a gallery that this version can open, or room for one."""
        version = self.store.version(connection)
        if version is not None and version < 1:
            raise GalleryError(self.name, NOT_A_GALLERY)
        if version and version > schema.FORMAT_VERSION:
            cause = f"the gallery has format {version}, and this Visavox reads up to {schema.FORMAT_VERSION}"
            raise GalleryError(self.name, f"{cause}; upgrade Visavox")
        return version


def gallery_exists(location: Location) -> bool:
    with closing(_store(location)) as store:
        return store.exists()


def _store(location: Location) -> Store:
    if not is_address(location):
        return SqliteFile(location)
    require("psycopg", "postgres")
    from visavox.store.postgres import PostgresDatabase

    return PostgresDatabase(os.fspath(location))
