"""What can be read and written in one transaction."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from visavox.core import InputError, Modality
from visavox.store.access import Access
from visavox.store.log import Log
from visavox.store.models import Models
from visavox.store.people import People
from visavox.store.queries import Connection, DamagedError, Queries
from visavox.store.samples import Samples


class Transaction(Queries):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.connection = connection
        self.models, self.people = Models(connection), People(connection)
        self.samples, self.log = Samples(connection), Log(connection)
        self.access = Access(connection)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """What the block changes is undone if it refuses its input. Any other error ends the whole transaction."""
        self._run("SAVEPOINT part")
        try:
            yield
        except InputError:
            self._run("ROLLBACK TO part")
            self._run("RELEASE part")
            raise
        self._run("RELEASE part")

    def is_unused(self) -> bool:
        """It holds no people, log or keys."""
        return not any(self._run(f"SELECT 1 FROM {each} LIMIT 1").fetchone() for each in ("people", "events", "keys"))

    def sample_counts(self) -> dict[str, dict[Modality, int]]:
        """Everyone's number of samples by modality, in order of name."""
        counts = self.samples.counts()
        return dict(sorted((name, counts.get(person_id, {})) for person_id, name in self.people.names().items()))

    def settings(self) -> dict[str, Any]:
        try:
            return {name: json.loads(text) for name, text in self._run("SELECT name, json FROM settings")}
        except (ValueError, TypeError) as error:
            raise DamagedError("its settings cannot be read") from error

    def set_setting(self, name: str, value: Any) -> None:
        query = "INSERT INTO settings VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET json = excluded.json"
        self._run(query, (name, json.dumps(value, allow_nan=False)))
