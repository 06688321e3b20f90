"""Rebuild what ships of the pretrained voice model: its whitening, its cohort and its calibration.

Takes about ten minutes on one core. CAM++ and Silero come from `VISAVOX_MODELS`, or are downloaded.
"""

from dataclasses import dataclass, replace

import numpy as np
from voice_takes import AS_RECORDED, COHORT, PROBE, Cut, heard_cuts, people

from visavox.cli.output import progress_bar
from visavox.core import Modality, Model
from visavox.scoring.calibration import fit_calibration
from visavox.scoring.trials import Trials
from visavox.voice.campplus import CamPlusPlus, opened
from visavox.voice.faults import Faults, faults_in
from visavox.voice.files import CAMPPLUS, SILERO
from visavox.voice.normalised import KIND, Normaliser, unit
from visavox.voice.pretrained import BACKEND
from visavox.voice.quality import SpeechQuality, with_faults
from visavox.voice.silero import Silero

SETTINGS = {"nearest_in_cohort": 30, "turns": {"half_s": 1.5, "slope": 0.85, "offset": -0.18}}


@dataclass(frozen=True)
class Take:
    cut: Cut
    heard: SpeechQuality
    faults: Faults
    embedding: np.ndarray


def listen(network):
    detector, takes = Silero(SILERO.read()), []
    with progress_bar() as progress:
        for done, person in enumerate(people(), 1):
            for cut, samples, speech, moments in heard_cuts(person, network, detector):
                embedding = network.embeddings(moments.sum(axis=0))
                takes.append(Take(cut, SpeechQuality.of(speech), faults_in(samples), embedding))
            progress("Listening", done, len(people()))
    return takes


def fit_arrays(takes):
    members = [take for take in takes if take.cut.role == COHORT]
    embeddings = unit(np.stack([take.embedding for take in members]))
    who = np.array([take.cut.person for take in members])
    within = np.vstack([own - own.mean(axis=0) for own in (embeddings[who == person] for person in np.unique(who))])
    variances, directions = np.linalg.eigh(np.cov(within.T) + np.cov(embeddings.T) / 3)
    mean, whitening = embeddings.mean(axis=0), (directions / np.sqrt(variances + variances.mean())).astype(np.float32)
    cohort = (embeddings - mean) @ whitening
    cohort = np.round(127 * cohort / np.abs(cohort).max(axis=1, keepdims=True)).astype(np.int8)
    return {"mean": mean, "whitening": whitening, "cohort": cohort}


def trials_by_setting(takes):
    """The people of each corpus meet one another, under a cohort that holds none of them."""
    for corpus in sorted({take.cut.person[:2] for take in takes}):
        tested = {take.cut.person for take in takes if take.cut.role == PROBE and take.cut.person.startswith(corpus)}
        normaliser = Normaliser(SETTINGS, fit_arrays([take for take in takes if take.cut.person not in tested]))
        probes, references = {}, {}
        for take in (take for take in takes if take.cut.person in tested):
            template = with_faults(normaliser.template(take.heard, normaliser.whitened(take.embedding)), take.faults)
            side = probes if take.cut.role == PROBE else references
            side.setdefault(take.cut.setting, []).append((take.cut.person, template))
        for setting in probes:
            for enrolled in dict.fromkeys([setting, AS_RECORDED, "telephone" if setting == "babble" else setting]):
                yield (corpus, setting, enrolled), Trials.between(normaliser, probes[setting], references[enrolled])


def fit(takes, answer):
    model = Model(Modality.VOICE, KIND, SETTINGS, {**fit_arrays(takes), "answer": answer})
    groups = dict(trials_by_setting(takes))
    name = f"shipped: {len({take.cut.person for take in takes if take.cut.role == PROBE})} held-out speakers"
    return replace(model, calibration=fit_calibration(list(groups.values()), model, name, caution=1.5).to_json())


if __name__ == "__main__":
    network = CamPlusPlus(opened(CAMPPLUS.find().read_bytes()))
    fit(listen(network), network.answer()).save(BACKEND)
