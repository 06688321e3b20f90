"""The audit log."""

import time
from typing import NamedTuple

from visavox.core import Outcome
from visavox.store.people import parse_details
from visavox.store.queries import Queries, iso_time

REFUSED = "refused"  # a query that got no decision
_FAILURES = (Outcome.NO_MATCH, Outcome.INCONCLUSIVE, REFUSED)
OUTCOMES = (Outcome.MATCH.value, *map(str, _FAILURES))


class AuditEntry(NamedTuple):
    time: str  # ISO 8601, UTC
    action: str  # a query's outcome, or enroll, import, update, rename, merge, remove_sample, remove or expire
    person: str | None  # None once the person is removed, and for a query that did not match
    id: int  # rises with each entry, and is never used again
    outcome: str | None  # for a query
    identifier: str | None  # the user's own for `person`
    claimed: str | None  # the enrolled person whom a failed query claimed to be
    key: str | None  # the name of the key that asked the service

    @property
    def shown_person(self) -> str:
        if self.action in _FAILURES:
            return f"(claimed {self.claimed})" if self.claimed else ""
        return self.person or "(removed)"


class Log(Queries):
    def record(self, action: str, person_id: int | None, key: str | None = None, when: float | None = None) -> None:
        query = "INSERT INTO events (time, action, person_id, key) VALUES (?, ?, ?, ?)"
        self._run(query, (when or time.time(), action, person_id, key))

    def entries(
        self,
        limit: int,
        *,
        after: int | None = None,
        person_id: int | None = None,
        key: str | None = None,
        action: str | None = None,
        since: float | None = None,
        until: float | None = None,
    ) -> list[AuditEntry]:
        """Oldest first: the first ones `after` an id, or else the latest."""
        wanted = {"events.id >": after, "person_id =": person_id, "key =": key, "action =": action}
        given = {k: v for k, v in (wanted | {"time >=": since, "time <": until}).items() if v is not None}
        query = (
            "SELECT events.id, time, action, key, name, details FROM events"
            " LEFT JOIN people ON people.id = person_id AND (expiry IS NULL OR expiry > ?)"
            f" WHERE {' AND '.join(['TRUE', *(f'{test} ?' for test in given)])}"
            f" ORDER BY events.id {'DESC' if after is None else 'ASC'} LIMIT ?"
        )
        return [_entry(*row) for row in sorted(self._run(query, (time.time(), *given.values(), limit)))]

    def last_removal(self) -> float:
        query = "SELECT coalesce(max(time), 0) FROM events WHERE action IN ('remove', 'expire')"
        return self._run(query).fetchone()[0]

    def hand_over(self, person_id: int, heir_id: int) -> None:
        self._run("UPDATE events SET person_id = ? WHERE person_id = ?", (heir_id, person_id))

    def reaches_before(self, moment: float) -> bool:
        return self._run("SELECT 1 FROM events WHERE time < ? LIMIT 1", (moment,)).fetchone() is not None

    def forget_before(self, moment: float) -> None:
        self._run("DELETE FROM events WHERE time < ?", (moment,))


def _entry(number: int, when: float, action: str, key: str | None, name: str | None, details: str | None) -> AuditEntry:
    outcome = action if action in OUTCOMES else None
    if action in _FAILURES:  # so that a listener which looks only at `person` opens no door
        return AuditEntry(iso_time(when), action, None, number, outcome, None, name, key)
    return AuditEntry(
        iso_time(when), action, name, number, outcome, parse_details(details).get("identifier"), None, key
    )
