"""The models that made a gallery's templates."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from visavox.core import Modality
from visavox.store.queries import DamagedError, Queries

Json = Mapping[str, Any] | None


class ModelRow(NamedTuple):
    id: str
    modality: Modality
    calibration: str | None  # JSON: the one that the model came with
    local_calibration: str | None


class Models(Queries):
    def rows(self) -> tuple[ModelRow, ...]:
        """Oldest first."""
        rows = self._run("SELECT id, modality, calibration, local_calibration FROM models ORDER BY rank, id")
        try:
            return tuple(ModelRow(model_id, Modality(modality), *rest) for model_id, modality, *rest in rows)
        except ValueError as error:
            raise DamagedError("it holds a modality that this Visavox does not know") from error

    def file(self, model_id: str) -> bytes | None:
        row = self._run("SELECT file FROM models WHERE id = ?", (model_id,)).fetchone()
        return row[0] if row else None

    def add(self, model_id: str, modality: Modality, file: bytes, calibration: Json, newest: bool = True) -> None:
        query = f"INSERT INTO models VALUES (?, ?, ({_rank(newest)}), ?, NULL, ?)"
        self._run(query, (model_id, modality, _text(calibration), file))

    def renew(self, model_id: str, calibration: Json) -> None:
        """Make a model the newest, with the calibration that it now comes with."""
        query = f"UPDATE models SET rank = ({_rank(True)}), calibration = ? WHERE id = ?"
        self._run(query, (_text(calibration), model_id))

    def calibrate(self, model_id: str, local_calibration: Json) -> None:
        self._run("UPDATE models SET local_calibration = ? WHERE id = ?", (_text(local_calibration), model_id))

    def drop_unneeded(self) -> None:
        """Those that are not the newest and under which nobody is compared, with their samples."""
        self._run(
            "DELETE FROM models WHERE rank < (SELECT max(rank) FROM models AS peers WHERE modality = models.modality)"
            " AND NOT EXISTS (SELECT 1 FROM pooled WHERE model_id = models.id)"
        )


def _rank(newest: bool) -> str:
    return f"SELECT coalesce({'max(rank) + 1' if newest else 'min(rank) - 1'}, 0) FROM models"


def _text(calibration: Json) -> str | None:
    return json.dumps(calibration, allow_nan=False) if calibration else None
