"""A whole gallery, row for row, from either store to either.

It is read in many short transactions, since a long one would hold up SQLite's writers, and its readers behind them.
Whoever changes meanwhile is copied again, so the copy is the gallery as it was at the last of those transactions.
"""

from collections.abc import Iterable, Sequence
from contextlib import closing, nullcontext
from functools import partial
from typing import Any

from visavox.core import InputError
from visavox.core.addresses import Location, is_address
from visavox.core.outputs import output_file
from visavox.store import schema
from visavox.store.database import Database, Filler
from visavox.store.queries import Connection, among
from visavox.store.transaction import Transaction

_PEOPLE_AT_ONCE, _EVENTS_AT_ONCE = 250, 10_000
_PERSONAL = {"people": "id", "samples": "person_id", "pooled": "person_id"}
_SMALL = [table for table in schema.TABLES if table not in (*_PERSONAL, "models", "events", "changes")]
_NUMBERED = [table for table, statement in schema.TABLES.items() if schema.NUMBER in statement]

Rows = tuple[str, list[str], list[Any]]
"""A table, its columns, and some of its rows."""


def copy_to_new(source: Database, location: Location) -> None:
    create(location, partial(copy_all, source))


def create(location: Location, fill: Filler) -> None:
    """A gallery, whole or not at all, in a file that does not exist or a database that holds none."""
    place = nullcontext(location) if is_address(location) else output_file(location, private=True)
    with place as draft, closing(Database(draft, fill)) as database:
        if not database.is_new:
            raise InputError(location, "there is a gallery here already; import into it, or choose an empty database")


def copy_all(source: Database, target: Transaction) -> None:
    """In the place of all that the target holds."""
    for table in reversed(schema.TABLES):
        target.connection.execute(f"DELETE FROM {table}")
    with source.reading() as origin:
        revision = origin.people.latest_change().revision
        people, events = (_highest(origin, table) for table in ("people", "events"))
    for block in _blocks(range(1, people + 1), _PEOPLE_AT_ONCE):
        _copy_people(source, target, block)
    for block in _blocks(range(1, events + 1), _EVENTS_AT_ONCE):
        with source.reading() as origin:
            rows = _rows(origin, "events", f"id BETWEEN {block[0]} AND {block[-1]}")
        _insert(target.connection, [rows])
    while changed := _finish(source, target, revision, events):
        revision, ids = changed
        for block in _blocks(ids, _PEOPLE_AT_ONCE):
            _copy_people(source, target, block)


def _copy_people(source: Database, target: Transaction, ids: Sequence[int]) -> None:
    stale = _clear(target, ids)
    with source.reading() as origin:
        found = _people(origin, ids, *stale)
    _insert(target.connection, found)


def _finish(source: Database, target: Transaction, revision: int, events: int) -> tuple[int, list[int]] | None:
    """Copy the rest in one transaction; or if too many people have changed, give the revision now, and them."""
    with source.reading() as origin:
        if len(changed := origin.people.changed_since(revision)) > _PEOPLE_AT_ONCE:
            return origin.people.latest_change().revision, changed
        found = _people(origin, changed, *_clear(target, changed))
        found += [_rows(origin, "events", f"id > {events}"), *(_rows(origin, table, "TRUE") for table in _SMALL)]
        models = origin.connection.execute("SELECT rank, calibration, local_calibration, id FROM models").fetchall()
        (earliest,) = origin.connection.execute("SELECT min(time) FROM events").fetchone()
        last_ids = {table: origin.connection.last_id(table) for table in _NUMBERED}
    _insert(into := target.connection, found)
    into.executemany("UPDATE models SET rank = ?, calibration = ?, local_calibration = ? WHERE id = ?", models)
    dropped = {row.id for row in target.models.rows()} - {row[-1] for row in models}
    into.executemany("DELETE FROM models WHERE id = ?", [(model_id,) for model_id in dropped])
    target.people.mark_all_changed()
    target.log.forget_before(float("inf") if earliest is None else earliest)
    for table, last in last_ids.items():
        into.set_last_id(table, last)
    return None


def _clear(target: Transaction, ids: Sequence[int]) -> tuple[list[int], list[str]]:
    """Drop these people. Gives the ids of their events, which a merge may have handed over, and of the models held."""
    run, theirs = target.connection.execute, among("person_id", ids)
    run(f"DELETE FROM people WHERE {among('id', ids)}")
    events = [event for (event,) in run(f"DELETE FROM events WHERE {theirs} RETURNING id").fetchall()]
    return events, [row.id for row in target.models.rows()]


def _people(origin: Transaction, ids: Sequence[int], events: Sequence[int], held: Sequence[str]) -> list[Rows]:
    models = [_rows(origin, "models", "id = ?", row.id) for row in origin.models.rows() if row.id not in held]
    personal = [_rows(origin, table, among(column, ids)) for table, column in _PERSONAL.items()]
    return [*models, *personal, _rows(origin, "events", among("id", events))]


def _highest(origin: Transaction, table: str) -> int:
    return origin.connection.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0]


def _rows(origin: Transaction, table: str, condition: str, *values: str) -> Rows:
    run = origin.connection.execute
    columns = [each[0] for each in run(f"SELECT * FROM {table} WHERE FALSE").description if each[0] != "padding"]
    return table, columns, run(f"SELECT {', '.join(columns)} FROM {table} WHERE {condition}", values).fetchall()


def _insert(connection: Connection, found: Iterable[Rows]) -> None:
    for table, columns, rows in found:
        marks = ", ".join("?" * len(columns))
        connection.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", rows)


def _blocks(ids: Sequence[int], size: int) -> Iterable[Sequence[int]]:
    return (ids[start : start + size] for start in range(0, len(ids), size))
