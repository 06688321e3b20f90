"""People's names and details. Someone who has expired is not found, even before they are erased."""

import json
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from visavox.core.names import likeness
from visavox.store.queries import DamagedError, Queries, among

_CURRENT = "(expiry IS NULL OR expiry > ?)"


class Change(NamedTuple):
    revision: int = 0
    person_id: int = 0


class People(Queries):
    def names(self, ids: Iterable[int] | None = None) -> dict[int, str]:
        return self._names(among("id", ids))

    def all_ids(self) -> Iterator[int]:
        """Like `count`, it includes those who have expired."""
        return (person_id for (person_id,) in self._run("SELECT id FROM people"))

    def count(self) -> int:
        return self._run("SELECT count(*) FROM people").fetchone()[0]

    def alike(self, name: str) -> dict[str, int]:
        """The numbers of everyone whose name is this one or like it."""
        near = self._names(f"bucket = {name_marks(name)[0]:d}")
        return {each: person_id for person_id, each in near.items() if likeness(each) == likeness(name)}

    def add(self, name: str) -> int:
        query = "INSERT INTO people (bucket, checksum, name) VALUES (?, ?, ?) RETURNING id"
        return self._run(query, (*name_marks(name), name)).fetchone()[0]

    def rename(self, person_id: int, name: str) -> None:
        query = "UPDATE people SET bucket = ?, checksum = ?, name = ? WHERE id = ?"
        self._run(query, (*name_marks(name), name, person_id))

    def remove(self, person_id: int) -> None:
        self._run("DELETE FROM people WHERE id = ?", (person_id,))

    def details(self, ids: Iterable[int] | None = None) -> dict[int, dict[str, str]]:
        rows = self._run(f"SELECT id, details FROM people WHERE {among('id', ids)} AND {_CURRENT}", (time.time(),))
        return {person_id: parse_details(text) for person_id, text in rows}

    def set_details(self, person_id: int, details: Mapping[str, str], expiry: float | None) -> None:
        self._run("UPDATE people SET details = ?, expiry = ? WHERE id = ?", (json.dumps(details), expiry, person_id))
        self.mark_changed(person_id)

    def expiry(self, person_id: int) -> float | None:
        return self._run("SELECT expiry FROM people WHERE id = ?", (person_id,)).fetchone()[0]

    def expired(self) -> list[int]:
        return [person_id for (person_id,) in self._run("SELECT id FROM people WHERE expiry <= ?", (time.time(),))]

    def mark_changed(self, person_id: int) -> None:
        query = "INSERT INTO changes VALUES (?, ?) ON CONFLICT (person_id) DO UPDATE SET revision = excluded.revision"
        self._run(query, (person_id, self._next_revision()))

    def mark_all_changed(self) -> None:
        """For a gallery in which nobody is marked yet."""
        self._run("INSERT INTO changes SELECT id, ? FROM people", (self._next_revision(),))

    def latest_change(self) -> Change:
        query = "SELECT revision, person_id FROM changes ORDER BY revision DESC LIMIT 1"
        return Change(*self._run(query).fetchone() or ())

    def has_seen(self, change: Change) -> bool:
        """False if the gallery has since been restored to a time before it."""
        query = "SELECT 1 FROM changes WHERE revision >= ? AND person_id = ?"
        return not change.revision or self._run(query, change).fetchone() is not None

    def changed_since(self, revision: int) -> list[int]:
        return [each for (each,) in self._run("SELECT person_id FROM changes WHERE revision > ?", (revision,))]

    def _next_revision(self) -> int:
        """From the clock, so that a gallery restored from a backup does not give the lost revisions again."""
        return max(self.latest_change().revision + 1, time.time_ns() // 1000)

    def _names(self, condition: str) -> dict[int, str]:
        query = f"SELECT id, name, checksum FROM people WHERE {condition} AND {_CURRENT} ORDER BY id"
        rows = self._run(query, (time.time(),)).fetchall()
        if not all(isinstance(name, str) and _hashed(name) == checksum for _, name, checksum in rows):
            raise DamagedError("a name fails its checksum")
        return {person_id: name for person_id, name, _ in rows}


def name_marks(name: str) -> tuple[int, int]:
    """A name's bucket and checksum."""
    return _hashed(likeness(name)), _hashed(name)


def parse_details(text: str | None) -> dict[str, str]:
    try:
        return json.loads(text or "{}")
    except (ValueError, TypeError) as error:
        raise DamagedError("a person's details cannot be read") from error


def _hashed(text: str) -> int:
    return zlib.crc32(text.encode()) & 0xFFFF
