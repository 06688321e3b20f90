"""What the groups of queries share."""

import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime


class Queries:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute


def among(column: str, ids: Iterable[int] | None) -> str:
    # Written out, as there may be more ids than a query may have parameters.
    return "TRUE" if ids is None else f"{column} IN ({', '.join(f'{each:d}' for each in ids) or 'NULL'})"


def damaged(what: str) -> Exception:
    """A database notices damage to its own structure, but not to the contents of a row."""
    return sqlite3.DatabaseError(what)


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
