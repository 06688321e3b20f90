"""Voice speed on one core: the paper's mixture beside scikit-learn, and each model beside its peer."""

import sys
import warnings
from functools import partial

import numpy as np
import sherpa_onnx
import torch
from resemblyzer import VoiceEncoder, preprocess_wav
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits
from timing import SHARED, report, seconds

from visavox.core import Audio, Modality, Model, load_matcher
from visavox.datasets.manifest import read_rows
from visavox.media import read_as
from visavox.scoring.metrics import eer, ranks, split
from visavox.voice import paper
from visavox.voice.files import CAMPPLUS
from visavox.voice.mixture import MixtureSet, fit_mixture, seed_mixture
from visavox.voice.pretrained import default_model

SPEECH = SHARED / "data" / "speech" / "eval"
ENROLMENT, PROBE = SPEECH / "ls1272" / "enroll.flac", SPEECH / "ls1272" / "probe1.flac"
ITERATIONS = 20


def mixtures():
    """The same frames, the same start and the same number of iterations on both sides."""
    frames, probe = (paper.features(read_as(path, Audio)) for path in (ENROLMENT, PROBE))
    start = seed_mixture(frames, paper.COMPONENTS)
    given = {"weights_init": start.weights, "means_init": start.means, "precisions_init": 1 / start.variances}
    peer = GaussianMixture(
        paper.COMPONENTS, covariance_type="diag", max_iter=ITERATIONS, tol=0, init_params="random_from_data", **given
    )
    ours = seconds(lambda: fit_mixture(frames, start, ITERATIONS, tolerance=0))
    report(f"Fit a mixture to 30 s, {ITERATIONS} iterations", ours, "scikit-learn", seconds(lambda: peer.fit(frames)))
    for count in (1, 40):
        people = MixtureSet([fit_mixture(frames, start)] * count)
        ours = seconds(lambda people=people: [people.score(probe) for _ in range(20)]) / 20
        theirs = seconds(lambda count=count: [peer.score(probe) for _ in range(20 * count)]) / 20
        report(f"Score 3 s against {count} mixtures", ours, "scikit-learn", theirs)


def templates(matcher, encoder):
    for length, path in (("3 s", PROBE), ("30 s", ENROLMENT)):
        ours = seconds(lambda path=path: matcher.extract(read_as(path, Audio)))
        theirs = seconds(lambda path=path: encoder.embed_utterance(preprocess_wav(path)))
        report(f"Built in: file to template, {length}", ours, "Resemblyzer", theirs)
    long = Audio(np.tile(read_as(ENROLMENT, Audio).samples, 20), 16_000)
    report("Samples to template, 10 minutes", seconds(lambda: matcher.extract(long), repeats=1))
    probe = matcher.extract(read_as(PROBE, Audio))
    vectors = np.tile(probe.vector, (10_000, 1))
    report("Score a template against 10,000 people", seconds(lambda: matcher.score(probe, vectors)))


def pretrained():
    """Ours also finds the speech, listens for a second speaker and normalises. The peer runs the network alone."""
    matcher = load_matcher(default_model())
    peer = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(CAMPPLUS.find())))

    def embed(audio):
        stream = peer.create_stream()
        stream.accept_waveform(audio.rate, audio.samples)
        stream.input_finished()
        return peer.compute(stream)

    for length, audio in (("3 s", read_as(PROBE, Audio)), ("30 s", read_as(ENROLMENT, Audio))):
        ours, theirs = (seconds(partial(function, audio), repeats=5) for function in (matcher.extract, embed))
        report(f"Pretrained: samples to template, {length}", ours, "sherpa-onnx", theirs)


def accuracy(name, embed, score):
    rows = read_rows(SPEECH / "manifest.csv")
    enrolled = {row.person: embed(row.path) for row in rows if row.role == "enroll"}
    probes = [row for row in rows if row.role == "probe" and row.person in enrolled]
    scores = [score(embed(row.path), list(enrolled.values())) for row in probes]
    truth = [list(enrolled).index(row.person) for row in probes]
    print(f"{name}: rank-1 {np.mean(ranks(scores, truth) == 1):.1%}, EER {eer(*split(scores, truth)):.2%}")


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)
    torch.set_num_threads(1)
    matcher, encoder = load_matcher(Model.shipped(Modality.VOICE)), VoiceEncoder("cpu", verbose=False)
    with threadpool_limits(1):
        mixtures()
        templates(matcher, encoder)
        pretrained()
        if "--accuracy" in sys.argv:
            accuracy(
                "Visavox",
                lambda path: matcher.extract(read_as(path, Audio)),
                lambda probe, people: matcher.score(probe, np.stack([each.vector for each in people])),
            )
            accuracy("Resemblyzer", lambda path: encoder.embed_utterance(preprocess_wav(path)), np.inner)


if __name__ == "__main__":
    main()
