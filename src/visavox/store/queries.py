"""What the groups of queries share."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, Protocol

PATIENCE_S = 60
DAMAGED = "the gallery is damaged; restore it from a backup"
DISK_FULL = "the disk is full; nothing was changed"
LOCKED = f"another program has kept the gallery locked for {PATIENCE_S} s; nothing was changed"


class Connection(Protocol):
    """Takes SQL that both stores understand, with `?` for each value, and tables as `schema` declares them."""

    def execute(self, query: str, values: Sequence[Any] = ..., /) -> Any: ...

    def executemany(self, query: str, rows: Iterable[Sequence[Any]], /) -> Any: ...

    def last_id(self, table: str) -> int:
        """The highest that it has ever given."""

    def set_last_id(self, table: str, last: int) -> None: ...


class DamagedError(Exception):
    """A database notices damage to its own structure, but not to the contents of a row."""


class Queries:
    def __init__(self, connection: Connection) -> None:
        self._run = connection.execute


def among(column: str, ids: Iterable[int] | None) -> str:
    # Written out, as there may be more ids than a query may have parameters.
    return "TRUE" if ids is None else f"{column} IN ({', '.join(f'{each:d}' for each in ids) or 'NULL'})"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
