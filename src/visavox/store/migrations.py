"""From each released format to the next. The caller runs them in order, in one transaction.

Format 1 was kept only in SQLite. Later migrations must use SQL that both stores take.
"""

import json
from collections.abc import Callable
from typing import Any

from visavox.core import Family, Modality, Model, load_matcher
from visavox.store import schema
from visavox.store.people import name_marks
from visavox.store.queries import Connection
from visavox.store.samples import Packed
from visavox.store.transaction import Transaction

_ROWS_AT_ONCE = 500  # the old rows' pages take the next new ones, so the file hardly grows
_TEMPLATE = "checksum, quality, condition, vector"
_SENSOR = "CASE old.modality WHEN 'lips' THEN condition ELSE '' END"

# Margins that format 1 may hold too low, by model, condition and the count of impostor trials that marks the shipped
# curve. These two were fitted without strangers who telephone from the studio where people were enrolled.
_CORRECTED_MARGINS = {
    ("voice-supervectors-9f0937eb2d28", "narrowband+wideband", 34_672): 3.83,
    ("voice-supervectors-9f0937eb2d28", "narrowband+noisy", 34_449): 2.18,
}


def _to_format_2(connection: Connection) -> None:
    run, new = connection.execute, Transaction(connection)
    tables = ("pooled", "samples", "events", "people", "models", "settings")
    for statement in (
        "DROP INDEX people_by_bucket",
        "DROP INDEX samples_by_person",
        *(f"ALTER TABLE {table} RENAME TO old_{table}" for table in tables),
        *schema.STATEMENTS,
        "INSERT INTO settings SELECT * FROM old_settings WHERE name != 'calibrations'",
        "INSERT INTO events (time, action, person_id) SELECT time, action, person_id FROM old_events ORDER BY time, id",
        "INSERT INTO sqlite_sequence SELECT 'people', seq FROM sqlite_sequence WHERE name = 'old_people'",
    ):
        run(statement)
    models = _move_models(connection, new)
    for person_id, name, checksum in run("SELECT id, name, bucket FROM old_people").fetchall():
        values = person_id, name_marks(name)[0], checksum, name
        run("INSERT INTO people (id, bucket, checksum, name) VALUES (?, ?, ?, ?)", values)
    enrolled = "SELECT coalesce(min(time), 0) FROM events WHERE person_id = old.person_id AND action = 'enroll'"
    _move_rows(connection, "samples", "chosen, file_digest, detail, time", f"chosen, file_digest, detail, ({enrolled})")
    _move_rows(connection, "pooled", "", "")
    _part_mixed_lips(connection, new, models)
    for table in tables:
        run(f"DROP TABLE old_{table}")


def _move_models(connection: Connection, new: Transaction) -> dict[str, Model]:
    stored = connection.execute("SELECT json FROM old_settings WHERE name = 'calibrations'").fetchone()
    local, models = json.loads(stored[0]) if stored else {}, {}
    for model_id, file in connection.execute("SELECT id, file FROM old_models").fetchall():
        models[model_id] = model = Model.from_bytes(file, model_id)
        new.models.add(model_id, model.modality, model.anonymous().to_bytes(), _corrected(model.calibration))
        if model.modality in local:
            new.models.calibrate(model_id, _corrected(local[model.modality]))
    return models


def _corrected(calibration: Any) -> Any:
    for condition, curve in calibration["curves"].items() if calibration else ():
        mark = calibration["model_id"], condition, curve["impostor_trials"]
        curve["margin"] = _CORRECTED_MARGINS.get(mark, curve["margin"])
    return calibration


def _move_rows(connection: Connection, table: str, columns: str, values: str) -> None:
    into = ", ".join(filter(None, ["person_id, modality, model_id, sensor", _TEMPLATE, columns]))
    source = ", ".join(filter(None, [f"person_id, old.modality, old_models.id, {_SENSOR}", _TEMPLATE, values]))
    rows = [rowid for (rowid,) in connection.execute(f"SELECT rowid FROM old_{table} ORDER BY 1")]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        last = rows[start : start + _ROWS_AT_ONCE][-1:]
        joined = f"old_{table} AS old CROSS JOIN old_models USING (modality)"
        connection.execute(
            f"INSERT INTO {table} ({into}) SELECT {source} FROM {joined} WHERE old.rowid <= ? ORDER BY old.rowid", last
        )
        connection.execute(f"DELETE FROM old_{table} WHERE rowid <= ?", last)


def _part_mixed_lips(connection: Connection, new: Transaction, models: dict[str, Model]) -> None:
    """Format 1 pooled the tracks of different sensors, which no calibration covers."""
    mixed = connection.execute("SELECT person_id, model_id FROM pooled WHERE sensor LIKE '%&%'").fetchall()
    matchers = {model_id: load_matcher(models[model_id]) for _, model_id in mixed[:1]}
    for person_id, model_id in mixed:
        samples, pooled = new.samples.of(person_id, Modality.LIPS), dict[Family, Packed]()
        for family in {each.family for each in samples}:
            own = [each.packed.template() for each in samples if each.family == family]
            pooled[family] = Packed.of(matchers[model_id].pool(own))
        new.samples.set_pooled(person_id, Modality.LIPS, pooled)


MIGRATIONS: dict[int, Callable[[Connection], None]] = {1: _to_format_2}
"""By the format that each starts from."""
