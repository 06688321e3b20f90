"""What `evaluate` measured, as each matcher's scores, with what a reader should know of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from visavox.core import InputError, Modality
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.evaluation.comparing import fused_scores
from visavox.evaluation.failures import Problem
from visavox.evaluation.features import Features
from visavox.evaluation.findings import Findings
from visavox.evaluation.fusing import Fused, Rule, fuse, set_aside
from visavox.evaluation.origin import Origin, describe
from visavox.evaluation.outside import Vectors
from visavox.evaluation.protocol import Protocol
from visavox.evaluation.scores import FUSED, Scores
from visavox.evaluation.sets import split
from visavox.evaluation.tally import Decided
from visavox.scoring.policy import Compared

_FEW_PEOPLE = 10
_FOLDER_PROTOCOL = (
    "No roles were stated, so each person is enrolled on their first session of each kind of file, a neutral face "
    "before others, and on any session whose name starts with 'enrol'. Every other session is a probe."
)


@dataclass(frozen=True, eq=False)
class Measured:
    protocol: Protocol
    features: Features
    outside: Sequence[Vectors]
    compared: Compared
    decided: Mapping[str, Sequence[Decided]]
    problems: Sequence[Problem]
    recogniser: Recogniser
    settings: Settings

    def findings(
        self, chosen: Collection[str], rules: Mapping[str, Rule], threshold: float | None, origin: Origin | None
    ) -> Findings:
        scores = [each for each in self._scores() if each.has_both_kinds and not np.isnan(each.values).all()]
        if not (singles := [each for each in scores if not each.is_fusion]):
            cause = "no modality has usable captures for both genuine and impostor trials"
            raise InputError(self.protocol.source, cause)
        names, source = [each.name for each in singles], self.protocol.source
        ours = [Modality(name) for name in names if name in self.compared]
        gaps = list(self._unenrolled())
        return Findings(
            f"Evaluation of {Path(*source.absolute().parts[-1 if source.is_dir() else -2 :]).as_posix()}",
            describe(origin, self.features.simulated),
            _fused(scores, ours, chosen, rules),
            [*self._cautions(singles, ours), *self._left_out(names, gaps)],
            list(self._method(ours)),
            {name: own for name, own in self.decided.items() if ours and name in (*ours, FUSED)},
            self.problems,
            [*gaps, *self.features.remarks(self.protocol)],
            {modality.value: self._provenance(modality) for modality in ours},
            threshold,
        )

    @cached_property
    def _offers(self) -> dict[str, list[np.ndarray]]:
        """By matcher, which probes and which references have a file for it, usable or not."""
        sides = [
            [
                {*self.features.offered(each.paths), *(m.name for m in self.outside if any(map(m.takes, each.paths)))}
                for each in side
            ]
            for side in (self.protocol.probes, self.protocol.references)
        ]
        names = [*map(str, self.features.modalities), *(each.name for each in self.outside)]
        return {name: [np.array([name in offer for offer in side]) for side in sides] for name in names}

    def _scores(self) -> Iterator[Scores]:
        """A matcher answers for the trials in which both sides had a file for it; the gallery, last, for all ours."""
        trials, pairs = self.protocol.trials()
        blank = Scores(FUSED, np.zeros(0), trials.genuine, pairs, traits=self.protocol.traits(trials))
        offered = {
            name: probes[trials.probes] & enrolled[trials.references]
            for name, (probes, enrolled) in self._offers.items()
        }
        for modality, own in self.compared.items():
            is_llr = np.array_equal(np.isnan(own.scores), np.isnan(own.ratios))  # ratios and raw scores never mix
            values = own.ratios if is_llr else own.scores
            yield replace(blank, name=modality.value, values=values, is_llr=is_llr)[offered[modality]]
        for each in self.outside:
            yield replace(blank, name=each.name, values=each.cosines(self.protocol, trials))[offered[each.name]]
        if self.compared:
            values, is_llr = fused_scores(self.compared)
            anything = np.any([offered[modality] for modality in self.features.modalities], axis=0)
            yield replace(blank, values=values, is_llr=is_llr, is_fusion=True)[anything]

    def _unenrolled(self) -> Iterator[Problem]:
        """The people whose probes offer a matcher something, and whose enrolment does not."""
        for name, (probes, references) in self._offers.items():
            lacking = {each.person for each in self.protocol.references}
            lacking -= {each.person for each, has in zip(self.protocol.references, references, strict=True) if has}
            probed = (each.person for each, has in zip(self.protocol.probes, probes, strict=True) if has)
            cause = f"Probed with {name}, but not enrolled with it"
            yield from (
                Problem("", person, "enroll", cause, name) for person in dict.fromkeys(probed) if person in lacking
            )

    def _left_out(self, measured: Collection[str], gaps: Sequence[Problem]) -> Iterator[str]:
        for name, (probes, references) in self._offers.items():
            if name not in measured and (probes.any() or references.any()):
                yield (
                    f"{name} is not measured: {probes.sum():,} probes and {references.sum():,} enrolments have a file "
                    "for it, which gives no genuine or no impostor scores."
                )
            elif people := [each.person for each in gaps if each.modality == name]:
                yield (
                    f"{len(people):,} people, such as {people[0]}, are probed with {name} but not enrolled with it. "
                    f"In the figures of {name}, they count as strangers."
                )

    def _cautions(self, singles: Sequence[Scores], ours: Collection[str]) -> Iterator[str]:
        protocol, features, problems = self.protocol, self.features, self.problems
        if paths := {problem.path for problem in problems}:
            yield (
                f"{len(paths):,} of {len(features.results):,} files could not be read or were set aside, in whole or "
                "in part. They count as failures, and are listed with their causes."
            )
        if (probed := len({probe.person for probe in protocol.probes})) < _FEW_PEOPLE:
            yield f"Only {probed} people are probed, so the figures and their intervals are rough."
        for each in singles:
            if each.name in ours and not each.is_llr:
                yield (
                    f"{each.name}: some or all captures are of a kind that is not calibrated. They cannot decide a "
                    "match until you run `visavox calibrate`, and this modality's figures are of raw scores."
                )
        owners: dict[str | None, dict[str, Path]] = defaultdict(dict)
        for row in protocol.rows:
            if features.gave_template(row.path):
                owners[features.digests[row.path]][row.person] = row.path
        if shared := next((paths for paths in owners.values() if len(paths) > 1), None):
            yield f"One capture is filed under several people: {', '.join(map(protocol.shown, shared.values()))}."

    def _method(self, ours: Collection[str]) -> Iterator[str]:
        protocol, settings = self.protocol, self.settings
        if protocol.listed:
            yield f"Each of the {len(protocol.listed.genuine):,} listed pairs is verified."
            rate = (
                f"for a false-match rate of {100 * settings.verify_rate:g}%, and a nontarget trial counts as a stranger"
            )
        else:
            enrolled = {each.person for each in protocol.references}
            strangers = sum(probe.person not in enrolled for probe in protocol.probes)
            yield f"{len(protocol.probes):,} probes, {strangers:,} of them of strangers, meet {len(enrolled):,} people."
            yield "" if protocol.probes[0].rows[0].role_stated else _FOLDER_PROTOCOL
            rate = f"to name at most {100 * settings.identify_rate:g}% of strangers, and it holds everyone enrolled"
        if ours:
            yield f"The gallery decides by {', '.join(ours)}, with nothing fitted in this run. It is set {rate}."
        for each in self.outside:
            yield f"{each.name} scores the cosine of each side's mean unit vector. No gallery decides by it."

    def _provenance(self, modality: Modality) -> dict[str, str | None]:
        model = self.recogniser.models_of(modality)[-1]
        return {"id": model.id, "calibration": model.calibration.name if model.calibration else None}


def _fused(scores: Sequence[Scores], ours: Sequence[str], chosen: Collection[str], rules: Mapping[str, Rule]) -> Fused:
    """The gallery's own fusion, unless there are other matchers, a choice, or a development set to fit one on."""
    singles = [each for each in scores if not each.is_fusion]
    if len(singles) == 1:
        scores = [*singles, scores[-1] if ours else replace(singles[0], name=FUSED, is_fusion=True)]
    sets = split(scores, by_name=False)
    if len(singles) == 1 or not (chosen or sets.development or len(singles) > len(ours)):
        return replace(fuse(sets, chosen, rules), members=[each.name for each in singles])
    return fuse(split(set_aside(scores) if len(ours) > 1 else singles, by_name=False), chosen, rules)
