"""What every server of a gallery must agree on: keys, challenges and counts of failures."""

import time
from typing import NamedTuple

from visavox.store.queries import Queries, iso_time


class Failures(NamedTuple):
    number: int
    latest: float  # seconds since 1970


class Access(Queries):
    def all_keys(self) -> list[tuple[str, str, str]]:
        """Each key's name, role and time of making."""
        rows = self._run("SELECT name, role, time FROM keys")
        return sorted((name, role, iso_time(when)) for name, role, when in rows)

    def key(self, digest: str) -> tuple[str, str] | None:
        """Its name and role."""
        return self._run("SELECT name, role FROM keys WHERE digest = ?", (digest,)).fetchone()

    def add_key(self, name: str, role: str, digest: str) -> None:
        self._run("INSERT INTO keys VALUES (?, ?, ?, ?)", (name, role, digest, time.time()))

    def remove_key(self, name: str) -> None:
        self._run("DELETE FROM keys WHERE name = ?", (name,))
        self._run("DELETE FROM challenges WHERE key = ?", (name,))
        self.clear_failures(name)

    def add_challenge(self, challenge_id: str, key: str, phrase: str) -> None:
        self._run("INSERT INTO challenges VALUES (?, ?, ?, ?)", (challenge_id, key, phrase, time.time()))

    def phrase(self, challenge_id: str, key: str, since: float) -> str | None:
        query = "SELECT phrase FROM challenges WHERE id = ? AND key = ? AND time >= ?"
        row = self._run(query, (challenge_id, key, since)).fetchone()
        return row[0] if row else None

    def open_challenges(self, key: str, since: float) -> int:
        return self._run("SELECT count(*) FROM challenges WHERE key = ? AND time >= ?", (key, since)).fetchone()[0]

    def spend_challenge(self, challenge_id: str, key: str) -> bool:
        """Says whether it was still there."""
        query = "DELETE FROM challenges WHERE id = ? AND key = ? RETURNING id"
        return bool(self._run(query, (challenge_id, key)).fetchall())

    def failures(self, key: str, claim: int, since: float) -> Failures:
        query = "SELECT number, time FROM failures WHERE key = ? AND claim = ? AND time >= ?"
        return Failures(*self._run(query, (key, claim, since)).fetchone() or (0, 0.0))

    def set_failures(self, key: str, claim: int, failures: Failures) -> None:
        self._run(
            "INSERT INTO failures VALUES (?, ?, ?, ?)"
            " ON CONFLICT (key, claim) DO UPDATE SET number = excluded.number, time = excluded.time",
            (key, claim, *failures),
        )

    def clear_failures(self, key: str) -> None:
        self._run("DELETE FROM failures WHERE key = ?", (key,))

    def reaches_before(self, moment: float) -> bool:
        query = "SELECT 1 FROM challenges WHERE time < ? UNION ALL SELECT 1 FROM failures WHERE time < ? LIMIT 1"
        return self._run(query, (moment, moment)).fetchone() is not None

    def forget_before(self, moment: float) -> None:
        self._run("DELETE FROM challenges WHERE time < ?", (moment,))
        self._run("DELETE FROM failures WHERE time < ?", (moment,))
