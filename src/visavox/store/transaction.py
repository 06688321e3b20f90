"""What can be read and written in one transaction."""

import json
import sqlite3
import struct
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from visavox.core import Modality
from visavox.store import schema

_SAMPLE = "checksum, quality, condition, vector, detail"


class Packed(NamedTuple):
    """A template as it is stored."""

    quality: float
    condition: str
    vector: bytes  # little-endian float32
    detail: bytes = b""

    def checksum(self) -> int:
        head = struct.pack("<d", self.quality) + self.condition.encode() + self.vector
        return zlib.crc32(self.detail, zlib.crc32(head))


class AuditEntry(NamedTuple):
    time: str  # ISO 8601, UTC
    action: str  # "enroll", "remove" or "match"
    person: str | None  # None once the person is removed


class Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def format_marks(self) -> tuple[int, int] | None:
        """The file's application and format version; None if it is empty."""
        if self._run("SELECT 1 FROM sqlite_master").fetchone() is None:
            return None
        return self._run("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()

    def create_tables(self) -> None:
        for statement in schema.STATEMENTS:
            self._run(statement)

    def settings(self) -> dict[str, Any]:
        try:
            return {name: json.loads(text) for name, text in self._run("SELECT name, json FROM settings")}
        except (ValueError, TypeError) as error:
            raise sqlite3.DatabaseError("its settings cannot be read") from error

    def set_setting(self, name: str, value: Any) -> None:
        self._run("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value, allow_nan=False)))

    def model_ids(self) -> dict[Modality, str]:
        return {Modality(modality): id_ for modality, id_ in self._run("SELECT modality, id FROM models")}

    def model_file(self, modality: Modality) -> bytes:
        return self._run("SELECT file FROM models WHERE modality = ?", (modality,)).fetchone()[0]

    def add_model(self, modality: Modality, model_id: str, file: bytes) -> None:
        self._run("INSERT INTO models VALUES (?, ?, ?)", (modality, model_id, file))

    def people(self, ids: Sequence[int] | None = None) -> dict[int, str]:
        rows = self._run(f"SELECT id, name, bucket FROM people WHERE {_among('id', ids)} ORDER BY id").fetchall()
        if not all(isinstance(name, str) and _bucket(name) == bucket for _, name, bucket in rows):
            raise sqlite3.DatabaseError("a name fails its checksum")
        return {person_id: name for person_id, name, _ in rows}

    def person_id(self, name: str) -> int | None:
        row = self._run("SELECT id FROM people WHERE bucket = ? AND name = ?", (_bucket(name), name)).fetchone()
        return row[0] if row else None

    def add_person(self, name: str) -> int:
        return self._run(
            "INSERT INTO people (bucket, name) VALUES (?, ?) RETURNING id", (_bucket(name), name)
        ).fetchone()[0]

    def remove_person(self, person_id: int) -> None:
        self._run("DELETE FROM people WHERE id = ?", (person_id,))

    def sample_counts(self) -> dict[str, dict[Modality, int]]:
        """Everyone's number of samples by modality, in order of name."""
        names, modalities = self.people(), {each.value: each for each in Modality}
        counts: dict[str, dict[Modality, int]] = {name: {} for name in sorted(names.values())}
        for person_id, modality, count in self._run("SELECT person_id, modality, count(*) FROM samples GROUP BY 1, 2"):
            counts[names[person_id]][modalities[modality]] = count
        return counts

    def samples(self, person_id: int, modality: Modality) -> list[Packed]:
        query = f"SELECT {_SAMPLE} FROM samples WHERE person_id = ? AND modality = ? ORDER BY rowid"
        return [_verified(*row) for row in self._run(query, (person_id, modality))]

    def choose_details(self, person_id: int, modality: Modality, details: Sequence[bytes]) -> None:
        chosen = f"detail IN ({', '.join('?' * len(details))})"
        query = f"UPDATE samples SET chosen = {chosen} WHERE person_id = ? AND modality = ?"
        self._run(query, (*details, person_id, modality))

    def details(self, modality: Modality, names: Sequence[str]) -> list[list[bytes]]:
        """Each person's chosen details."""
        buckets = _among("bucket", [_bucket(name) for name in names])
        joined = "people CROSS JOIN samples ON person_id = people.id"  # CROSS fixes the order of the look-ups
        query = f"SELECT name, {_SAMPLE} FROM {joined} WHERE {buckets} AND modality = ? AND chosen"
        found: dict[str, list[bytes]] = {name: [] for name in names}
        for name, *fields in self._run(query, (modality,)):
            if name in found:
                found[name].append(_verified(*fields).detail)
        if not all(found.values()):
            raise sqlite3.DatabaseError("a template is missing")
        return list(found.values())

    def file_digests(self, person_id: int) -> set[str]:
        query = "SELECT file_digest FROM samples WHERE person_id = ? AND file_digest IS NOT NULL"
        return {digest for (digest,) in self._run(query, (person_id,))}

    def add_sample(self, person_id: int, modality: Modality, sample: Packed, file_digest: str | None) -> None:
        columns = f"person_id, modality, file_digest, {_SAMPLE}"
        values = person_id, modality, file_digest, sample.checksum(), *sample
        self._run(f"INSERT INTO samples ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)

    def pooled(self, modality: Modality, ids: Sequence[int] | None = None) -> Iterator[tuple[int, Packed]]:
        columns = "person_id, checksum, quality, condition, vector"
        query = f"SELECT {columns} FROM pooled WHERE modality = ? AND {_among('person_id', ids)}"
        return ((person_id, _verified(*fields)) for person_id, *fields in self._run(query, (modality,)))

    def set_pooled(self, person_id: int, modality: Modality, pooled: Packed) -> None:
        """Details stay with the samples."""
        pooled = pooled._replace(detail=b"")
        columns = "person_id, modality, checksum, quality, condition, vector"
        values = person_id, modality, pooled.checksum(), *pooled[:3]
        self._run(f"INSERT OR REPLACE INTO pooled ({columns}) VALUES (?, ?, ?, ?, ?, ?)", values)

    def record(self, action: str, person_id: int | None, when: float | None = None) -> None:
        self._run("INSERT INTO events VALUES (NULL, ?, ?, ?)", (when or time.time(), action, person_id))

    def revision(self) -> int:
        return self._run("SELECT coalesce(max(id), 0) FROM events").fetchone()[0]

    def changed_since(self, revision: int) -> list[int]:
        query = "SELECT DISTINCT person_id FROM events WHERE id > ? AND action != 'match'"
        return [person_id for (person_id,) in self._run(query, (revision,))]

    def audit(self, latest: int) -> list[AuditEntry]:
        joined = "events LEFT JOIN people ON people.id = person_id"
        when = "strftime('%Y-%m-%dT%H:%M:%fZ', time, 'unixepoch')"
        query = f"SELECT {when}, action, name FROM {joined} ORDER BY events.id DESC LIMIT ?"
        return sorted(map(AuditEntry._make, self._run(query, (latest,)).fetchall()[::-1]), key=lambda entry: entry.time)


def _bucket(name: str) -> int:
    return zlib.crc32(name.encode()) & 0xFFFF


def _among(column: str, ids: Iterable[int] | None) -> str:
    # Written out, as there may be more ids than SQLite allows parameters.
    return "TRUE" if ids is None else f"{column} IN ({', '.join(f'{each:d}' for each in ids)})"


def _verified(checksum: int, *fields: Any) -> Packed:
    """SQLite notices damage to its own structure, but not to the contents of a row."""
    packed = Packed(*fields)
    try:
        if packed.checksum() == checksum:
            return packed
    except (TypeError, AttributeError, struct.error):  # damage can change a field's type
        pass
    raise sqlite3.DatabaseError("a template fails its checksum")
