"""Rebuild the directions in which a mouth's rhythm and its sound's agree, from GRID. Takes under a minute.

It also prints what the shipped threshold does to speakers who are held out of the fit. The threshold is set well
below their true clips, since a studio flatters.
"""

import os
from collections import Counter
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import fftconvolve

from visavox import media
from visavox.lips import rhythm, synchrony

SHARED = Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parent.parent.parent / "shared"))
DIRECTIONS, RIDGE = 2, 0.1


class Clip(NamedTuple):
    speaker: str
    mouth: synchrony.Mouth
    clean: np.ndarray  # band energies
    rough: np.ndarray  # the same, in a noisy room

    def measures(self, energies):
        return rhythm.resampled(*self.mouth, len(energies))


def clip_of(path, rng):
    video = media.read(path)
    samples = video.sound.samples
    room = np.r_[1, 0.04 * rng.normal(size=4000) * np.exp(-np.arange(4000) / 700)]
    rough = fftconvolve(samples, room)[: len(samples)] + rng.normal(0, 0.15 * samples.std(), len(samples))
    energies = [rhythm.band_energies(each) for each in (samples, rough)]
    return Clip(path.parent.name, synchrony.watched_mouth(video, energies[0]), *energies)


def fit(clips):
    """Ridged canonical correlation. A speaker with many clips counts for the square root of their number."""
    counts = Counter(clip.speaker for clip in clips)
    pairs = [(clip, energies, counts[clip.speaker] ** -0.25) for clip in clips for energies in (clip.clean, clip.rough)]
    seen = np.concatenate([weight * rhythm.mouth_rhythm(clip.measures(energies)) for clip, energies, weight in pairs])
    heard = np.concatenate([weight * rhythm.sound_rhythm(energies) for _, energies, weight in pairs])
    of_mouth, of_sound = whitening(seen), whitening(heard)
    left, _, right = np.linalg.svd((seen @ of_mouth).T @ heard @ of_sound)
    return {"of_mouth": of_mouth @ left[:, :DIRECTIONS], "of_sound": of_sound @ right[:DIRECTIONS].T}


def whitening(rows):
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    return axes / np.sqrt(variances + RIDGE * variances.mean())


def held_out(clips):
    """Agreements of each speaker's clips, by a fit to the other speakers."""
    scores = {"true": [], "true, in a noisy room": [], "dubbed with their other sentence": []}
    for speaker in sorted({clip.speaker for clip in clips}):
        directions = fit([clip for clip in clips if clip.speaker != speaker])
        own = [clip for clip in clips if clip.speaker == speaker]
        dubbed = [(clip, other.clean) for clip, other in permutations(own, 2)]
        trials = [(clip, clip.clean) for clip in own], [(clip, clip.rough) for clip in own], dubbed
        for found, pairs in zip(scores.values(), trials, strict=True):
            found += [synchrony.agreement(clip.measures(energies), energies, **directions) for clip, energies in pairs]
    return scores


def main():
    rng = np.random.default_rng(0)
    clips = [clip_of(path, rng) for path in sorted((SHARED / "data/video/grid").glob("*/*"))]
    for name, scores in held_out(clips).items():
        print(f"{name}: {np.sum(np.array(scores) >= synchrony.LEAST_AGREEMENT)} of {len(scores)} pass")
    np.savez(synchrony.MODEL, **fit(clips))


if __name__ == "__main__":
    main()
