"""Rebuild what ships of the pretrained voice model: its whitening, its cohort and its calibration.

Takes about 15 minutes on one core. CAM++ and Silero come from `VISAVOX_MODELS`, or are downloaded.
"""

import math
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from scipy.stats import norm
from voice_takes import AS_RECORDED, COHORT, PAIRED, PROBE, STUDIO, Cut, cuts_of, heard_cuts, paired_cuts, people

from visavox.cli.output import progress_bar
from visavox.core import Modality, Model
from visavox.scoring.calibration import fit_calibration
from visavox.scoring.policy import threshold
from visavox.scoring.trials import Trials
from visavox.voice.campplus import CamPlusPlus, opened, overwhelmed
from visavox.voice.faults import Faults, faults_in
from visavox.voice.files import CAMPPLUS, SILERO
from visavox.voice.normalised import KIND, Normaliser
from visavox.voice.pretrained import BACKEND
from visavox.voice.quality import SpeechQuality, with_faults
from visavox.voice.silero import Silero
from visavox.voice.spectra import unit

SETTINGS = {"nearest_in_cohort": 30, "usual_level": 0.34, "turns": {"half_s": 1.5, "slope": 0.55, "offset": 0.04}}
SETTINGS_WEIGHT = 24  # how hard the whitening shrinks what a shared setting does, beside what varies within one voice
QUALITIES = np.array([0.1, 0.8])  # of a pair: the ends of each curve
TILT = 0.15  # how strangers' highest scores rise with that quality, as length averages out all but what they share
STUDIO_LIFT = 0.03  # how far a studio passes home recordings; added in the conditions in which none was heard
MATCH_RATE = 0.01 / 40  # the rate a pair at which each curve is pinned


@dataclass(frozen=True)
class Take:
    cut: Cut
    heard: SpeechQuality
    faults: Faults
    embedding: np.ndarray


def listen(network):
    detector, paired, takes = Silero(SILERO.read()), paired_cuts(), []
    with progress_bar() as progress:
        for done, person in enumerate(people(), 1):
            cuts = [*cuts_of(person, len(people()[person])), *paired.get(person, ())]
            for cut, samples, speech, moments in heard_cuts(person, cuts, network, detector):
                embedding = network.embeddings(moments.sum(axis=0))
                takes.append(Take(cut, SpeechQuality.of(speech), faults_in(samples), embedding))
            progress("Listening", done, len(people()))
    return takes


def grouped(takes, key):
    return [list(own) for _, own in groupby(sorted(takes, key=key), key)]


def embeddings_of(takes):
    return unit(np.stack([take.embedding for take in takes]))


def shared_shifts(paired):
    """The covariance of the shift that a setting gives to everyone. Each product is of two different people."""
    clean = {take.cut.person: unit(take.embedding) for take in paired if take.cut.setting == AS_RECORDED}
    spoilt = [take for take in paired if take.cut.setting != AS_RECORDED and take.cut.person in clean]
    products = []
    for own in (own for own in grouped(spoilt, lambda take: take.cut.setting) if len(own) > 1):
        shifts = embeddings_of(own) - [clean[take.cut.person] for take in own]
        products.append((np.outer(shifts.sum(axis=0), shifts.sum(axis=0)) - shifts.T @ shifts) / math.perm(len(own), 2))
    variances, directions = np.linalg.eigh(np.mean(products, axis=0))
    return directions * variances.clip(0) @ directions.T


def fit_arrays(takes):
    members, paired = ([take for take in takes if take.cut.role == role] for role in (COHORT, PAIRED))
    voices = [embeddings_of(own) for own in grouped(members, lambda take: take.cut.person)]
    within = np.cov(np.vstack([own - own.mean(axis=0) for own in voices]).T, ddof=len(voices))
    usual = within + 2 * np.cov(np.vstack(voices).T)
    shrunk = usual + 10 * usual.diagonal().mean() * np.eye(len(usual))
    variances, directions = np.linalg.eigh(shrunk + SETTINGS_WEIGHT * shared_shifts(paired))
    mean = embeddings_of([take for take in members if take.cut.setting == AS_RECORDED]).mean(axis=0)
    cohort = embeddings_of(members + [take for take in paired if take.cut.setting != AS_RECORDED]) - mean
    cohort = np.round(127 * cohort / np.abs(cohort).max(axis=1, keepdims=True)).astype(np.int8)
    return {"mean": mean, "whitening": (directions / np.sqrt(variances)).astype(np.float32), "cohort": cohort}


def template_of(normaliser, take):
    template = normaliser.template(take.heard, normaliser.whitened(take.embedding))
    return take.cut.person, with_faults(template, take.faults | overwhelmed(take.embedding))


def trials_by_setting(takes):
    """The people of each corpus meet one another, under a whitening and a cohort that know none of them."""
    for probed in grouped([take for take in takes if take.cut.role == PROBE], lambda take: take.cut.person[:2]):
        tested, corpus = {take.cut.person for take in probed}, probed[0].cut.person[:2]
        normaliser = Normaliser(SETTINGS, fit_arrays([take for take in takes if take.cut.person not in tested]))
        probes, references = {}, {}
        for take in (take for take in takes if take.cut.person in tested and take.cut.role != PAIRED):
            side = probes if take.cut.role == PROBE else references
            side.setdefault(take.cut.setting, []).append(template_of(normaliser, take))
        pairs = [(name, name) for name in probes] + [(name, AS_RECORDED) for name in probes] + [("babble", "telephone")]
        for probe, reference in (pair for pair in dict.fromkeys(pairs) if pair[0] in probes):
            yield (corpus, probe, reference), Trials.between(normaliser, probes[probe], references[reference])


def passed_by(trials, rate):
    """The score that this share of strangers pass, at a quality of 0. A line through their tail steadies it."""
    strangers = (trials.scores - TILT * trials.qualities)[~trials.genuine]
    rates = np.geomspace(0.02, 3 / len(strangers), 12)
    return np.polyval(np.polyfit(norm.isf(rates), np.quantile(strangers, 1 - rates), 1), norm.isf(rate))


def pinned(curve, settings):
    """The logistic curve keeps its zero. Its slope and floor then come from the strangers of the worst setting.

    Fitted on all settings at once it is too flat: with the floor taken off, it would match hardly half of the people.
    """
    vetoed = 1 - Modality.VOICE.declaration.veto
    lift = 0 if any(corpus == STUDIO for corpus, *_ in settings) else STUDIO_LIFT
    match = lift + max(passed_by(trials, MATCH_RATE) for trials in settings.values())
    floor = lift + max(
        passed_by(trials, vetoed if probe == AS_RECORDED else 2 * vetoed) for (_, probe, _), trials in settings.items()
    )
    quality = np.mean(curve.qualities)
    zero, slope = (
        -np.mean(curve.offsets) / np.mean(curve.slopes) - TILT * quality,
        threshold(MATCH_RATE) / (match - floor),
    )
    line = {"qualities": QUALITIES.tolist(), "slopes": [slope] * 2, "offsets": list(-slope * (zero + TILT * QUALITIES))}
    return replace(curve, **line, floor=slope * (floor - zero), margin=slope * (floor - zero))


def fit(takes, answer):
    model = Model(Modality.VOICE, KIND, SETTINGS, {**fit_arrays(takes), "answer": answer})
    groups = dict(trials_by_setting(takes))
    name = f"shipped: {len({take.cut.person for take in takes if take.cut.role == PROBE})} held-out speakers"
    calibration, curves = fit_calibration(list(groups.values()), model, name), {}
    for condition, curve in calibration.curves.items():
        parts = {key: trials[trials.conditions == condition] for key, trials in groups.items()}
        curves[condition] = pinned(curve, {key: trials for key, trials in parts.items() if len(trials) > 2000})
    return replace(model, calibration=replace(calibration, curves=curves).to_json())


if __name__ == "__main__":
    network = CamPlusPlus(opened(CAMPPLUS.find().read_bytes()))
    fit(listen(network), network.answer()).save(BACKEND)
