"""Each capture's template, and each person's pooled ones."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from visavox.core import Family, Modality, Template
from visavox.store.queries import DamagedError, Queries, among

_FAMILY = "modality, model_id, sensor"
_POOLED = "checksum, quality, condition, vector"
_IN_FAMILY = "model_id = ? AND sensor = ?"


class Packed(NamedTuple):
    """A template as it is stored."""

    quality: float
    condition: str
    vector: bytes  # little-endian float32
    detail: bytes = b""

    @classmethod
    def of(cls, template: Template) -> Packed:
        vector = template.vector.astype("<f4").tobytes()
        return cls(float(template.quality), template.condition, vector, b"".join(template.details))

    def template(self) -> Template:
        import numpy as np

        details = (self.detail,) if self.detail else ()
        return Template(np.frombuffer(self.vector, "<f4").copy(), self.quality, self.condition, details)

    def checksum(self) -> int:
        head = struct.pack("<d", self.quality) + self.condition.encode() + self.vector
        return zlib.crc32(self.detail, zlib.crc32(head))


class Sample(NamedTuple):
    family: Family
    packed: Packed
    time: float  # seconds since 1970
    file_digest: str | None = None
    id: int = 0  # given by the store


class Samples(Queries):
    def of(self, person_id: int, modality: Modality | None = None) -> list[Sample]:
        """Oldest first."""
        query = (
            f"SELECT id, time, file_digest, {_FAMILY}, {_POOLED}, detail FROM samples"
            " WHERE person_id = ? AND modality = coalesce(?, modality) ORDER BY id"
        )
        return [
            Sample(_family(*fields[:3]), _verified(*fields[3:]), time, digest, sample_id)
            for sample_id, time, digest, *fields in self._run(query, (person_id, modality))
        ]

    def add(self, person_id: int, sample: Sample) -> None:
        columns = f"person_id, time, file_digest, {_FAMILY}, {_POOLED}, detail"
        values = person_id, sample.time, sample.file_digest, *sample.family, sample.packed.checksum(), *sample.packed
        self._run(f"INSERT INTO samples ({columns}) VALUES ({', '.join('?' * len(values))})", values)

    def remove(self, sample_id: int) -> None:
        self._run("DELETE FROM samples WHERE id = ?", (sample_id,))

    def counts(self) -> dict[int, dict[Modality, int]]:
        counts, modalities = dict[int, dict[Modality, int]](), {each.value: each for each in Modality}
        for person_id, modality, count in self._run("SELECT person_id, modality, count(*) FROM samples GROUP BY 1, 2"):
            counts.setdefault(person_id, {})[modalities[modality]] = count
        return counts

    def file_digests(self, person_id: int) -> dict[str, set[str]]:
        """The models under which each file is stored."""
        found: dict[str, set[str]] = {}
        query = "SELECT file_digest, model_id FROM samples WHERE person_id = ? AND file_digest IS NOT NULL"
        for digest, model_id in self._run(query, (person_id,)):
            found.setdefault(digest, set()).add(model_id)
        return found

    def choose_details(self, person_id: int, family: Family, details: Sequence[bytes]) -> None:
        chosen = f"CASE WHEN detail IN ({', '.join('?' * len(details))}) THEN 1 ELSE 0 END"
        query = f"UPDATE samples SET chosen = {chosen} WHERE person_id = ? AND {_IN_FAMILY}"
        self._run(query, (*details, person_id, *family[1:]))

    def details(self, family: Family, ids: Sequence[int]) -> list[list[bytes]]:
        """Each person's chosen details."""
        chosen = f"{among('person_id', ids)} AND modality = ? AND {_IN_FAMILY} AND chosen = 1"
        found: dict[int, list[bytes]] = {person_id: [] for person_id in ids}
        for person_id, *fields in self._run(f"SELECT person_id, {_POOLED}, detail FROM samples WHERE {chosen}", family):
            found[person_id].append(_verified(*fields).detail)
        if not all(found.values()):
            raise DamagedError("a template is missing")
        return list(found.values())

    def families(self, modalities: Collection[Modality], ids: Iterable[int] | None = None) -> list[Family]:
        """Those in which these people, or anyone, is compared."""
        whose = among("person_id", ids)
        sensors = f"SELECT DISTINCT model_id, sensor FROM pooled WHERE {whose}"
        rows = self._run(f"SELECT {_FAMILY} FROM ({sensors}) AS used JOIN models ON id = model_id ORDER BY 1, 2, 3")
        return [family for row in rows if (family := _family(*row)).modality in modalities]

    def compared_in(self, family: Family) -> list[int]:
        return [each for (each,) in self._run(f"SELECT person_id FROM pooled WHERE {_IN_FAMILY}", family[1:])]

    def pooled_of(self, ids: Iterable[int], modalities: Collection[Modality]) -> dict[Family, dict[int, Packed]]:
        wanted = f"{among('person_id', ids)} AND modality IN ({', '.join('?' * len(modalities)) or 'NULL'})"
        found: dict[tuple[str, ...], dict[int, Packed]] = {}
        for row in self._run(f"SELECT {_FAMILY}, person_id, {_POOLED} FROM pooled WHERE {wanted}", [*modalities]):
            found.setdefault(row[:3], {})[row[3]] = _verified(*row[4:])
        return {_family(*family): found[family] for family in sorted(found, key=str)}

    def set_pooled(self, person_id: int, modality: Modality, pooled: Mapping[Family, Packed]) -> None:
        """All of a person's for one modality. Details stay with the samples."""
        self._run("DELETE FROM pooled WHERE person_id = ? AND modality = ?", (person_id, modality))
        for family, packed in pooled.items():
            values = person_id, *family, packed._replace(detail=b"").checksum(), *packed[:3]
            self._run(f"INSERT INTO pooled (person_id, {_FAMILY}, {_POOLED}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)


def _family(modality: str, model_id: str, sensor: str) -> Family:
    try:
        return Family(Modality(modality), model_id, sensor)
    except ValueError as error:
        raise DamagedError("a template is of no known modality") from error


def _verified(checksum: int, *fields: Any) -> Packed:
    packed = Packed(*fields)
    try:
        if packed.checksum() == checksum:
            return packed
    except (TypeError, AttributeError, struct.error):  # damage can change a field's type
        pass
    raise DamagedError("a template fails its checksum")
