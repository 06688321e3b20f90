"""The models that a recogniser works with, loaded when first needed, and each modality's default."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from visavox.core import Matcher, Modality, Model, ModelUnavailableError, load_matcher
from visavox.core.modality import load
from visavox.scoring.calibration import Calibration

_choosing = threading.RLock()


@dataclass(frozen=True)
class CalibratedModel:
    """A model with the calibration in use. A copy with another calibration shares the matcher."""

    modality: Modality
    id: str
    calibration: Calibration | None
    load: Callable[[], Model]
    matcher: Callable[[], Matcher]

    @classmethod
    def lazy(
        cls, modality: Modality, model_id: str, calibration: Calibration | None, load: Callable[[], Model]
    ) -> CalibratedModel:
        return cls(modality, model_id, calibration, load, cache(lambda: load_matcher(load())))

    @classmethod
    def of(cls, model: Model, calibration: Calibration | None = None) -> CalibratedModel:
        own = Calibration.from_json(model.calibration) if model.calibration else None
        return cls.lazy(model.modality, model.id, calibration or own, lambda: model)

    def covers(self, condition: str) -> bool:
        """Whether a capture in this condition can count against any other."""
        return self.calibration is not None and any(condition in pair.split("+") for pair in self.calibration.curves)

    def __reduce__(self) -> tuple[Any, ...]:
        return CalibratedModel.of, (self.load(), self.calibration)  # matchers hold native sessions


def default_model(modality: Modality, pretrained: bool = True, fall_back: bool = True) -> CalibratedModel:
    """The pretrained model if there is one, and else the one that ships. Raises `ModelUnavailableError`."""
    declared = modality.declaration
    with _choosing:
        if pretrained and declared.pretrained:
            try:
                return _pretrained(declared.pretrained, os.environ.get("VISAVOX_MODELS"))
            except ModelUnavailableError as error:
                if not (fall_back and declared.builtin):
                    raise
                _tell_once(
                    f"Using the built-in {modality} model, which recognises fewer people, because {error.cause}. "
                    "To take the better one later, run: visavox upgrade"
                )
        return _builtin(modality)


@cache
def _pretrained(maker: str, searched: str | None) -> CalibratedModel:
    return CalibratedModel.of(load(maker)())


@cache
def _builtin(modality: Modality) -> CalibratedModel:
    return CalibratedModel.of(Model.shipped(modality))


@cache
def _tell_once(message: str) -> None:
    logging.getLogger("visavox").warning(message)
