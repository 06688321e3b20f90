"""The models that a gallery holds: the recogniser that they make, and taking in new ones."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from visavox.core import GalleryError, InputError, Modality, Model
from visavox.engine.models import CalibratedModel
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.scoring.calibration import Calibration
from visavox.store import Database, ModelRow, Transaction


@dataclass(frozen=True)
class Upgrade:
    added: dict[Modality, str] = field(default_factory=dict)  # the models that new samples now use
    unavailable: dict[Modality, str] = field(default_factory=dict)  # why a default could not be had
    enroll_again: dict[str, list[Modality]] = field(default_factory=dict)  # who is compared under an older model


class StoredModels:
    """Each model loads once. The rows are read afresh each time, as another process may have changed them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._latest: tuple[tuple[ModelRow, ...], tuple[CalibratedModel, ...]] = (), ()

    def configuration(self, transaction: Transaction, enrolling: bool = False) -> tuple[Recogniser, Settings]:
        """Only an enrolment takes a pretrained default: for a query there would be nobody to compare with."""
        settings = settings_of(transaction)
        rows, (known_rows, held) = transaction.models.rows(), self._latest
        if rows != known_rows:
            known = {each.id: each for each in held}
            held = tuple(self._calibrated(row, known.get(row.id)) for row in rows)
            self._latest = rows, held
        return Recogniser(held, pretrained=enrolling and not settings.builtin, download=not settings.builtin), settings

    def _calibrated(self, row: ModelRow, known: CalibratedModel | None) -> CalibratedModel:
        text = row.local_calibration or row.calibration
        try:
            calibration = Calibration.from_json(json.loads(text)) if text else None
        except (ValueError, TypeError, KeyError) as error:
            raise GalleryError(self._database.name, "a calibration is damaged; restore a backup") from error
        model = known or CalibratedModel.lazy(row.modality, row.id, None, partial(self._load, row.id))
        return replace(model, calibration=calibration)

    def _load(self, model_id: str) -> Model:
        with self._database.reading() as transaction:
            file = transaction.models.file(model_id)
        if file is None:
            raise GalleryError(self._database.name, f"the model {model_id} has just been dropped; try again")
        return Model.from_bytes(file, self._database.name)


def settings_of(transaction: Transaction) -> Settings:
    return Settings(**transaction.settings()["decisions"])


def hold(transaction: Transaction, model: CalibratedModel, newest: bool = False) -> bool:
    """Store a model that the gallery lacks; say whether it did. Unless `newest`, new samples go on as they were."""
    if lacked := all(row.id != model.id for row in transaction.models.rows()):
        whole = model.load()
        transaction.models.add(model.id, model.modality, whole.anonymous().to_bytes(), whole.calibration, newest)
    return lacked


def take_as_newest(transaction: Transaction, models: Iterable[CalibratedModel]) -> dict[Modality, str]:
    """Returns those that were not the newest already."""
    newest, added = {row.modality: row.id for row in transaction.models.rows()}, {}
    for model in models:
        if not hold(transaction, model, newest=True):
            transaction.models.renew(model.id, model.load().calibration)
        if newest.get(model.modality) != model.id:
            added[model.modality] = model.id
    transaction.models.drop_unneeded()
    return added


def calibrate(transaction: Transaction, recogniser: Recogniser, modality: Modality, local: Calibration | None) -> None:
    if local:
        own = {model.id: model for model in recogniser.models_of(modality)}
        if local.model_id not in own:
            cause = f"this calibration is of the model {local.model_id}, and the gallery has {', '.join(own)}"
            raise GalleryError(modality, f"{cause}; calibrate again with this gallery")
        hold(transaction, own[local.model_id])
        transaction.models.calibrate(local.model_id, local.to_json())
    else:
        for row in (each for each in transaction.models.rows() if each.modality == modality):
            transaction.models.calibrate(row.id, None)


def left_behind(transaction: Transaction) -> dict[str, list[Modality]]:
    """Who is compared under an older model than the newest, and in which modalities."""
    newest, found = {row.modality: row.id for row in transaction.models.rows()}, dict[str, set[Modality]]()
    for family in transaction.samples.families(list(Modality)):
        if family.model_id != newest[family.modality]:
            for name in transaction.people.names(transaction.samples.compared_in(family)).values():
                found.setdefault(name, set()).add(family.modality)
    return {name: [each for each in Modality if each in found[name]] for name in sorted(found)}


def refuse_uncountable(transaction: Transaction, recogniser: Recogniser, modality: Modality) -> None:
    """Nobody could ever match if a modality that cannot count were required."""
    models = [each for each in recogniser.held if each.modality == modality]
    if modality.declaration.sensors is not None:
        local = any(row.local_calibration for row in transaction.models.rows() if row.modality == modality)
        families = transaction.samples.families([modality])
        counts = any(recogniser.model(each).covers(each.sensor) for each in families) if families else local
    elif models:
        counts = bool(models[-1].calibration and models[-1].calibration.curves)
    elif not (counts := bool(modality.declaration.builtin or recogniser.download)):
        raise InputError("required", f"this gallery has only built-in models, and so no {modality}: visavox upgrade")
    if not counts:
        cause = f"{modality} cannot be required, as this gallery's kind of {modality} capture is not calibrated"
        raise InputError("required", f"{cause} and nobody could match; first run visavox calibrate")


def described(recogniser: Recogniser, modality: Modality) -> dict[str, Any]:
    older = [each for each in recogniser.held if each.modality == modality]
    newest = older.pop() if older else None
    calibration = newest.calibration if newest else None
    return {
        "model": newest.id if newest else None,
        "calibration": calibration.name if calibration else None,
        "conditions": list(calibration.curves) if calibration else [],
        "older_models": [each.id for each in reversed(older)],
    }
