"""Files to templates, and templates to evidence. Galleries, evaluation and the service all go through here."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from visavox import media
from visavox.core import (
    InputError,
    Matcher,
    Modality,
    Model,
    SetAside,
    Template,
    UnusableCaptureError,
    load_matcher,
)
from visavox.engine.blas import one_blas_thread
from visavox.engine.roster import Column, Roster
from visavox.media.refusal import naming
from visavox.scoring.calibration import Calibration, Curve
from visavox.scoring.policy import Evidence, fuse
from visavox.scoring.trials import pair_condition

Source = media.Source

EXHAUSTIVE_UP_TO = 256  # people; in larger galleries, vectors shortlist and details confirm
SHORTLIST = 128


@dataclass(frozen=True)
class Extraction:
    """What one source gave."""

    templates: Mapping[Modality, Template]
    set_aside: tuple[SetAside, ...] = ()
    file_digest: str | None = None  # lets an interrupted batch skip the files that it finished


class Recogniser:
    """A set of models with their calibrations. Safe to share between threads and to send to a cluster."""

    def __init__(
        self, models: Mapping[Modality, Model], calibrations: Mapping[Modality, Calibration] | None = None
    ) -> None:
        self.models = dict(models)
        own = {m: Calibration.from_json(model.calibration) for m, model in models.items() if model.calibration}
        self.calibrations = {**own, **(calibrations or {})}
        self._matchers: dict[Modality, Matcher] = {}

    @classmethod
    def shipped(cls, replacements: Iterable[Model] = ()) -> Recogniser:
        chosen = {model.modality: model for model in replacements}
        return cls({modality: chosen.get(modality) or Model.shipped(modality) for modality in Modality})

    def recalibrated(self, calibrations: Mapping[Modality, Calibration]) -> Recogniser:
        """A view that shares this one's loaded matchers."""
        view = Recogniser(self.models, {**self.calibrations, **calibrations})
        view._matchers = self._matchers
        return view

    def __reduce__(self) -> tuple[Any, ...]:
        return Recogniser, (self.models, self.calibrations)  # matchers hold native sessions

    def matcher(self, modality: Modality) -> Matcher:
        if modality not in self._matchers:
            self._matchers[modality] = load_matcher(self.models[modality])
        return self._matchers[modality]

    @one_blas_thread()
    def extract(self, source: Source, modalities: Collection[Modality] = tuple(Modality)) -> Extraction:
        """Raises `InputError` if the source cannot be read. A useless capture is set aside."""
        medium, templates, reasons = media.read(source), {}, {}
        for modality in (each for each in modalities if type(medium) in each.declaration.takes):
            try:
                with naming(media.name_of(source)):
                    templates[modality] = self.matcher(modality).extract(modality.declaration.sample(medium))
            except UnusableCaptureError as error:
                reasons[modality] = str(error)
        name = PurePath(media.name_of(source)).name
        return Extraction(templates, tuple(SetAside(name, *problem) for problem in reasons.items()))

    def try_extract(
        self, source: Source, modalities: Collection[Modality] = tuple(Modality)
    ) -> Extraction | InputError:
        """For batches, which list bad files and go on."""
        try:
            return self.extract(source, modalities)
        except InputError as error:
            return error

    @one_blas_thread()
    def pool(self, extractions: Iterable[Extraction]) -> dict[Modality, Template]:
        """One template a modality. A capture given twice counts once."""
        distinct: dict[Modality, dict[bytes, Template]] = {modality: {} for modality in Modality}
        for extraction in extractions:
            for modality, template in extraction.templates.items():
                distinct[modality][template.vector.tobytes()] = template
        return {m: self.matcher(m).pool(list(found.values())) for m, found in distinct.items() if found}

    @one_blas_thread()
    def compare(
        self, probe: Mapping[Modality, Template], roster: Roster, shortlist: int | None = None
    ) -> dict[Modality, Evidence]:
        """Evidence for each modality that both sides have, over the roster's people.

        With a `shortlist`, only that many, the best on the fused quick estimates, are compared; the rest get NaN.
        """
        columns = {modality: roster.columns[modality] for modality in probe if modality in roster.columns}
        if shortlist and len(roster.names) > shortlist and any(probe[modality].details for modality in columns):
            estimates = fuse({m: self._evidence(m, probe[m], c, roster, quick=True) for m, c in columns.items()})
            chosen = np.zeros(len(roster.names), bool)
            chosen[np.argpartition(-estimates, shortlist)[:shortlist]] = True
            columns = {m: column.take(np.flatnonzero(chosen[column.people])) for m, column in columns.items()}
        return {m: self._evidence(m, probe[m], c, roster, quick=False) for m, c in columns.items() if len(c.people)}

    def curve(self, modality: Modality, condition: str) -> Curve | None:
        calibration = self.calibrations.get(modality)
        return calibration.curves.get(condition) if calibration else None

    def _evidence(self, modality: Modality, probe: Template, column: Column, roster: Roster, quick: bool) -> Evidence:
        details = None
        if probe.details and not quick:
            details = roster.details(modality, [roster.names[person] for person in column.people])
        raw, llr, floors, margins = np.full((4, len(roster.names)), np.nan)
        raw[column.people] = self.matcher(modality).score(probe, column.vectors, details)
        for curve, rows in self._curves(modality, probe, column):
            people = column.people[rows]
            llr[people] = curve.llr(raw[people], probe.quality * column.qualities[rows])
            floors[people], margins[people] = curve.floor, curve.margin
        calibration = self.calibrations.get(modality)
        return Evidence(raw, llr, floors, margins, calibration.weight if calibration else 0.0)

    def _curves(self, modality: Modality, probe: Template, column: Column) -> Iterator[tuple[Curve, np.ndarray]]:
        for code, condition in enumerate(column.condition_names):
            if curve := self.curve(modality, pair_condition(probe.condition, condition)):
                yield curve, column.conditions == code
