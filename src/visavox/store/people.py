"""People's names and details. Someone who has expired is not found, even before they are erased."""

import json
import time
import zlib
from collections.abc import Iterable, Mapping

from visavox.core.names import likeness
from visavox.store.queries import Queries, among, damaged

_CURRENT = "(expiry IS NULL OR expiry > ?)"


class People(Queries):
    def names(self, ids: Iterable[int] | None = None) -> dict[int, str]:
        return self._names(among("id", ids))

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

    def expiry(self, person_id: int) -> float | None:
        return self._run("SELECT expiry FROM people WHERE id = ?", (person_id,)).fetchone()[0]

    def expired(self) -> list[int]:
        return [person_id for (person_id,) in self._run("SELECT id FROM people WHERE expiry <= ?", (time.time(),))]

    def mark_changed(self, person_id: int) -> None:
        query = "INSERT INTO changes VALUES (?, ?) ON CONFLICT (person_id) DO UPDATE SET revision = excluded.revision"
        self._run(query, (person_id, self.revision() + 1))

    def revision(self) -> int:
        return self._run("SELECT coalesce(max(revision), 0) FROM changes").fetchone()[0]

    def changed_since(self, revision: int) -> list[int]:
        return [each for (each,) in self._run("SELECT person_id FROM changes WHERE revision > ?", (revision,))]

    def _names(self, condition: str) -> dict[int, str]:
        query = f"SELECT id, name, checksum FROM people WHERE {condition} AND {_CURRENT} ORDER BY id"
        rows = self._run(query, (time.time(),)).fetchall()
        if not all(isinstance(name, str) and _hashed(name) == checksum for _, name, checksum in rows):
            raise damaged("a name fails its checksum")
        return {person_id: name for person_id, name, _ in rows}


def name_marks(name: str) -> tuple[int, int]:
    """A name's bucket and checksum."""
    return _hashed(likeness(name)), _hashed(name)


def parse_details(text: str | None) -> dict[str, str]:
    try:
        return json.loads(text or "{}")
    except (ValueError, TypeError) as error:
        raise damaged("a person's details cannot be read") from error


def _hashed(text: str) -> int:
    return zlib.crc32(text.encode()) & 0xFFFF
