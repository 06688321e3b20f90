"""`visavox evaluate`: from a data set to findings."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.core import InputError, Modality, Model, Progress, no_progress
from visavox.core.addresses import Location
from visavox.datasets.manifest import read_rows
from visavox.datasets.workers import Workers
from visavox.engine.recogniser import Recogniser
from visavox.engine.settings import Settings
from visavox.evaluation.analysis import Analysis
from visavox.evaluation.cache import TemplateCache
from visavox.evaluation.comparing import compare_all, fused_scores
from visavox.evaluation.features import Features, extract_features
from visavox.evaluation.findings import Findings, Problem
from visavox.evaluation.joining import Joined
from visavox.evaluation.origin import Origin, describe
from visavox.evaluation.protocol import Protocol
from visavox.evaluation.report.page import writing_to
from visavox.evaluation.scores import FUSED, Scores
from visavox.evaluation.trial_lists import read_trial_list
from visavox.gallery.gallery import recogniser_of
from visavox.scoring.policy import Compared

_FEW_PEOPLE = 10
_FOLDER_PROTOCOL = (
    "No roles were stated, so each person is enrolled on their first session of each kind of file, a neutral face "
    "before others, and on any session whose name starts with 'enrol'. Every other session is a probe."
)


def choose_system(gallery: Location | None = None, models: Sequence[Path] = ()) -> tuple[Recogniser, Settings]:
    """The default models or a gallery's newest, with any of them replaced by a model file. Nobody enrolled is read."""
    recogniser, settings = recogniser_of(gallery)
    return recogniser.with_models(map(Model.load, models)), settings


def evaluate(
    source: Path,
    system: tuple[Recogniser, Settings] | None = None,
    *,
    modalities: Collection[Modality] = (),
    trials: Path | None = None,
    cache: Path | None = None,
    cluster: str | None = None,
    origin: Origin | None = None,
    progress: Progress = no_progress,
) -> Findings:
    """`system` comes from `choose_system`. Templates are kept in the folder `cache`, and nowhere without one."""
    protocol = read_trial_list(trials, source) if trials else Protocol.of(source, read_rows(source))
    recogniser, settings = system or choose_system()
    wanted = [modality for modality in Modality if modality in (modalities or Modality)]
    settings = replace(settings, required=tuple(each for each in settings.required if each in wanted))
    with Workers(cluster) as workers:
        features = extract_features(protocol, recogniser, wanted, workers, progress, _opened(cache, recogniser))
        problems, protocol = list(features.problems(protocol)), narrowed(protocol, features, recogniser)
        compared, decisions = compare_all(protocol, features, recogniser, settings, workers, progress)
    *singles, fused = _scores(protocol, features, compared)
    joined = Joined.of(singles)
    return Findings(
        f"Evaluation of {Path(*source.absolute().parts[-1 if source.is_dir() else -2 :]).as_posix()}",
        describe(origin, features.simulated),
        [Analysis(each) for each in (*singles, fused)],
        list(_cautions(protocol, features, singles, problems)),
        list(_method(protocol, settings)),
        joined.rank1_by_rule() if joined else {},
        decisions,
        protocol.traits(),
        problems,
        {each.name: _provenance(recogniser, Modality(each.name)) for each in singles},
    )


def narrowed(protocol: Protocol, features: Features, recogniser: Recogniser) -> Protocol:
    """The attempts that offer a wanted modality. Refuses a data set that has none, or that leaks into a model."""
    if not features.usable:
        first = next(features.problems(protocol), None)
        why = f"; for example, {first.path}: {first.cause}" if first else ""
        raise InputError(protocol.source, f"no file holds a usable {' or '.join(features.modalities)} capture{why}")
    trained = {str(m): recogniser.models_of(m)[-1].load().settings.get("training_people", ()) for m in features.usable}
    protocol.refuse_training_people(trained)
    return protocol.keeping({path for path in features.results if features.offered([path])})


def _opened(folder: Path | None, recogniser: Recogniser) -> TemplateCache | None:
    if folder is None:
        return None
    with writing_to(folder.parent):
        return TemplateCache(folder, recogniser)


def _scores(protocol: Protocol, features: Features, compared: Compared) -> list[Scores]:
    """A modality answers for the trials in which both sides offered it. The fusion, last, answers for all of those."""
    trials, pairs = protocol.trials()
    offers = [[features.offered(each.paths) for each in side] for side in (protocol.probes, protocol.references)]
    found, any_offered = [], np.zeros(len(trials.genuine), bool)
    for modality in features.modalities:
        by_probe, by_reference = (np.array([modality in offer for offer in side]) for side in offers)
        any_offered |= (offered := by_probe[trials.probes] & by_reference[trials.references])
        if (own := compared.get(modality)) is not None:
            is_llr = np.array_equal(np.isnan(own.scores), np.isnan(own.ratios))  # ratios and raw scores never mix
            values = own.ratios if is_llr else own.scores
            found.append(Scores(modality.value, values, trials.genuine, pairs, is_llr)[offered])
    values, is_llr = fused_scores(compared)
    fused = Scores(FUSED, values, trials.genuine, pairs, is_llr)[any_offered]
    if not (found := [each for each in found if each.has_both_kinds and not np.isnan(each.values).all()]):
        raise InputError(protocol.source, "no modality has usable captures for both genuine and impostor trials")
    return [*found, fused]


def _cautions(
    protocol: Protocol, features: Features, singles: Sequence[Scores], problems: Sequence[Problem]
) -> Iterator[str]:
    if paths := {problem.path for problem in problems}:
        yield (
            f"{len(paths):,} of {len(features.results):,} files could not be read or were set aside, in whole or in "
            "part. They count as failures, and are listed with their causes."
        )
    if (probed := len({probe.person for probe in protocol.probes})) < _FEW_PEOPLE:
        yield f"Only {probed} people are probed, so the figures and their intervals are rough."
    for each in singles:
        if not each.is_llr:
            yield (
                f"{each.name}: some or all captures are of a kind that is not calibrated. They cannot decide a match "
                "until you run `visavox calibrate`, and this modality's figures are of raw scores."
            )
    owners: dict[str | None, dict[str, Path]] = defaultdict(dict)
    for row in protocol.rows:
        if features.gave_template(row.path):
            owners[features.digests[row.path]][row.person] = row.path
    if shared := next((paths for paths in owners.values() if len(paths) > 1), None):
        yield f"One capture is filed under several people: {', '.join(map(protocol.shown, shared.values()))}."


def _method(protocol: Protocol, settings: Settings) -> Iterator[str]:
    if protocol.listed:
        yield (
            f"Each of the {len(protocol.listed.genuine):,} listed pairs is verified, at a false-match rate of "
            f"{100 * settings.verify_rate:g}%. In the decisions, a nontarget trial counts as a stranger."
        )
        return
    enrolled = {each.person for each in protocol.references}
    strangers = sum(probe.person not in enrolled for probe in protocol.probes)
    yield (
        f"{len(protocol.probes):,} probes, {strangers:,} of them of strangers, each meet all {len(enrolled):,} "
        f"enrolled people. The gallery is set to name at most {100 * settings.identify_rate:g}% of strangers. "
        "Its models, calibrations and fusion weights are used as they are: nothing is fitted in this run."
    )
    if not protocol.probes[0].rows[0].role_stated:
        yield _FOLDER_PROTOCOL


def _provenance(recogniser: Recogniser, modality: Modality) -> dict[str, str | None]:
    model = recogniser.models_of(modality)[-1]
    return {"id": model.id, "calibration": model.calibration.name if model.calibration else None}
