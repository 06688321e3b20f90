"""Captures to a decision. Galleries, evaluation, calibration and the service all go through here."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath

import numpy as np

from visavox import media
from visavox.core import (
    Decision,
    Family,
    InputError,
    Medium,
    Modality,
    Model,
    ModelUnavailableError,
    Outcome,
    SetAside,
    Template,
    UnusableCaptureError,
)
from visavox.core.model_files import downloads
from visavox.engine import challenge, checks
from visavox.engine.blas import one_blas_thread
from visavox.engine.explanation import explain
from visavox.engine.extraction import Extraction
from visavox.engine.models import CalibratedModel, default_model
from visavox.engine.roster import Probe, Roster
from visavox.engine.settings import Question
from visavox.media.refusal import naming
from visavox.scoring.calibration import Calibration, read
from visavox.scoring.policy import Compared, judge, merit, threshold
from visavox.scoring.trials import Trials

Source = media.Source | Extraction

EXHAUSTIVE_UP_TO = 256  # people; in larger galleries, vectors shortlist and details confirm
SHORTLIST = 128


@dataclass(frozen=True)
class Recogniser:
    """A set of models with their calibrations. Safe to share between threads and to send to a cluster."""

    held: Sequence[CalibratedModel] = ()  # oldest first; a modality with none uses its default
    pretrained: bool = True  # whether a default may be a pretrained model
    download: bool = True

    @one_blas_thread()
    def recognise(self, sources: Iterable[Source], roster: Roster, question: Question) -> tuple[Decision, Compared]:
        """The decision, and the comparisons that it rests on."""
        extractions = [self.extract(source, phrase=question.phrase) for source in sources]
        objection = checks.objection(extractions, question.required, self.evidence)
        probe = self.pool(extractions)
        needed = threshold(question.rate / max(1, len(roster.names) + roster.unlisted))
        candidates = self.shortlist(probe, roster, max(SHORTLIST, question.top))
        compared = self.calibrate(self.compare(probe, candidates))
        verdict = objection or (judge(compared, needed, question.required) if compared else None)
        if verdict and verdict.outcome == Outcome.MATCH and question.phrase is not None:
            verdict = challenge.unanswered(compared, candidates) or verdict
        return explain(verdict, compared, candidates.names, needed, question.top, extractions), compared

    @one_blas_thread()
    def extract(
        self,
        source: Source,
        modalities: Collection[Modality] = tuple(Modality),
        *,
        phrase: str | None = None,
        thrifty: bool = False,
        keep_samples: bool = False,
    ) -> Extraction:
        """Raises `InputError` if the source cannot be read. A useless capture is set aside.

        If `thrifty`, a modality that cannot count is skipped when another has something to go on.
        """
        if isinstance(source, Extraction):
            return challenge.vouched_for(source, phrase)
        medium, path = media.read(source), media.name_of(source)
        fed = [each for each in modalities if type(medium) in each.declaration.takes]
        extract = partial(self._extract, medium, path, fed, phrase, thrifty, keep_samples)
        if phrase is None:
            return extract()
        with ThreadPoolExecutor(1) as beside, downloads(self.download):  # a visitor is waiting, and both are slow
            extracted = beside.submit(extract)
            absences = challenge.absences(medium, filter(self._has_model, fed))
        return challenge.vouched_for(extracted.result().without(absences), phrase)

    def _has_model(self, modality: Modality) -> bool:
        return self._has_default(modality) or any(each.modality == modality for each in self.held)

    def _has_default(self, modality: Modality) -> bool:
        return self.pretrained or modality.declaration.builtin is not None

    def _extract(
        self, medium: Medium, path: str, fed: Sequence[Modality], phrase: str | None, thrifty: bool, keep_samples: bool
    ) -> Extraction:
        name, templates, set_aside, skipped, samples = PurePath(path).name, dict[Family, Template](), [], [], {}
        for modality in fed:
            try:
                with downloads(self.download), naming(path):
                    models = self.models_of(modality)
                    if thrifty and templates and not _may_count(models, medium):
                        skipped.append(modality)
                        continue
                    samples[modality] = modality.declaration.sample(medium)
                    sample = challenge.live_part(modality, samples[modality], phrase)
                    made = {model.id: model.matcher().extract(sample) for model in models}
                templates |= {Family.of(modality, model_id, each.condition): each for model_id, each in made.items()}
            except UnusableCaptureError as error:
                set_aside.append(SetAside(name, modality, str(error)))
            except ModelUnavailableError as error:
                set_aside.append(SetAside(name, modality, error.cause))
        return Extraction(path, templates, (*set_aside,), (*skipped,), samples if keep_samples else {}, phrase)

    @one_blas_thread()
    def pool(self, extractions: Iterable[Extraction]) -> dict[Family, Template]:
        """One template a family. A capture given twice counts once."""
        distinct: dict[Family, dict[bytes, Template]] = {}
        for extraction in extractions:
            for family, template in extraction.templates.items():
                distinct.setdefault(family, {})[template.vector.tobytes()] = template
        return {family: self.model(family).matcher().pool([*found.values()]) for family, found in distinct.items()}

    def shortlist(self, probe: Probe, roster: Roster, length: int) -> Roster:
        """Everyone in a small roster; in a large one, the best by the matchers' quick estimates."""
        if len(roster.names) <= length or len(roster.names) + roster.unlisted <= EXHAUSTIVE_UP_TO:
            return roster
        return roster.take(self.likeliest(probe, roster, length))

    def likeliest(self, probe: Probe, roster: Roster, length: int) -> np.ndarray:
        """The indices, rising, of so many in a longer roster."""
        if not (estimates := self.calibrate(self.compare(probe, roster, quick=True))):
            return np.arange(length)
        return np.sort(np.argpartition(-merit(estimates), length)[:length])

    def compare(self, probe: Probe, roster: Roster, quick: bool = False) -> Iterator[tuple[CalibratedModel, Trials]]:
        """Raw scores (people,), for each pair of families that one model made."""
        for own, template in probe.items():
            for family, column in roster.columns.items():
                if family.model_id == own.model_id:
                    model = self.model(family)
                    details = roster.details_of(family) if template.details and not quick else None
                    scores = model.matcher().score(template, column.vectors, details)
                    yield model, column.trials(template, scores, len(roster.names))

    def calibrate(self, comparisons: Iterable[tuple[CalibratedModel, Trials]]) -> Compared:
        """Evidence by modality. Where a person was compared in several families, their best comparison counts."""
        best: dict[Modality, Trials] = {}
        for model, raw in comparisons:
            new, modality = read(raw, model.calibration), model.modality
            if (old := best.get(modality)) is not None:
                new = new.where(np.isnan(old.scores) | (merit({modality: new}) > merit({modality: old})), old)
            best[modality] = new
        return {modality: best[modality] for modality in Modality if modality in best}

    @one_blas_thread()
    def evidence(self, probe: Probe, roster: Roster) -> Compared:
        """Against everyone on the roster, however many."""
        return self.calibrate(self.compare(probe, roster))

    def models_of(self, modality: Modality) -> list[CalibratedModel]:
        """Oldest first."""
        if held := [each for each in self.held if each.modality == modality]:
            return held
        if self._has_default(modality):
            return [default_model(modality, self.pretrained)]
        if self.download:
            raise ModelUnavailableError(modality, f"nobody is enrolled by {modality}")
        raise ModelUnavailableError(
            modality, f"this gallery uses only built-in models; for {modality}: visavox upgrade"
        )

    def model(self, family: Family) -> CalibratedModel:
        for model in self.models_of(family.modality):
            if model.id == family.model_id:
                return model
        raise InputError(family.model_id, "a capture was read with this model, which is not the one in use; try again")

    def with_models(self, models: Iterable[Model]) -> Recogniser:
        """With one model a modality: the given one, or else this recogniser's newest."""
        newest = {each.modality: each for each in self.held}
        for model in models:
            if model.modality not in newest or newest[model.modality].id != model.id:
                newest[model.modality] = CalibratedModel.of(model)
        return replace(self, held=tuple(newest.values()))

    @property
    def models(self) -> Mapping[Modality, Model]:
        """The newest that it holds of each modality."""
        return {each.modality: each.load() for each in self.with_models(()).held}

    @property
    def calibrations(self) -> Mapping[Modality, Calibration]:
        return {each.modality: each.calibration for each in self.with_models(()).held if each.calibration}


def _may_count(models: Sequence[CalibratedModel], medium: Medium) -> bool:
    sensor = (models[0].modality.declaration.sensors or {}).get(type(medium))
    return sensor is None or any(model.covers(sensor) for model in models)
