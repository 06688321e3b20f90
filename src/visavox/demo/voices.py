"""Synthetic speech for the demo and the tests: glottal pulses through moving formants. It says nothing."""

from dataclasses import dataclass

import numpy as np

from visavox.core import Audio

_RATE = 16_000
_HOP = 80  # samples between updates of the vocal tract
_FFT = 512
_HZ = np.fft.rfftfreq(_FFT, 1 / _RATE)
_VOWELS = 5
_FORMANTS_HZ = np.array([480, 1450, 2500, 3500, 4500, 5500])  # of a neutral vowel from a vocal tract of 17 cm
_FORMANT_RANGES = np.array([0.45, 0.45, 0.18, 0.1, 0.08, 0.08])  # how far vowels move them, in natural logs
_CAST = (246, 258, 142, 231, 131, 208, 17, 187)  # seeds of the first people, whom both voice models find unlike


@dataclass(frozen=True, eq=False)
class _Voice:
    pitch_hz: float
    vowels_hz: np.ndarray  # (vowels, formants)
    bandwidths_hz: np.ndarray  # (formants,)
    timbres_db: np.ndarray  # (vowels + 1, bins) the side resonances of each vowel, then of the fricative
    tilt: float  # the power of frequency by which the source falls
    breath: float
    melody: float  # the swing of the pitch
    syllable_steps: int
    glide: float  # the share of a syllable spent reaching its vowel
    attack: float  # under 1 a syllable starts sharply; over 1 it ends so

    @classmethod
    def of(cls, person: int) -> "_Voice":
        random = np.random.default_rng([_CAST[person], 0] if person < len(_CAST) else [person, 1])
        spacing = random.permuted(np.tile(np.linspace(-1, 1, _VOWELS), (len(_FORMANTS_HZ), 1)), axis=1).T
        knots_hz = np.geomspace(500, 8500, 20) - 500
        return cls(
            pitch_hz=75 * 3.3 ** random.random(),
            vowels_hz=random.uniform(0.8, 1.3) * _FORMANTS_HZ * np.exp(spacing * _FORMANT_RANGES),
            bandwidths_hz=np.array([70, 100, 140, 200, 260, 320])
            * random.uniform(0.6, 2.5)
            * random.uniform(0.7, 1.4, len(_FORMANTS_HZ)),
            timbres_db=np.array([np.interp(_HZ, knots_hz, row) for row in random.normal(0, 8, (_VOWELS + 1, 20))]),
            tilt=random.uniform(0.6, 1.2),
            breath=random.uniform(0.1, 0.8) ** 1.5,
            melody=random.uniform(0.11, 0.3),
            syllable_steps=int(random.integers(30, 60)),
            glide=random.uniform(0.3, 0.8),
            attack=2 ** random.uniform(-1, 1),
        )


def speech(person: int, take: int = 0, seconds: float = 4) -> Audio:
    """One synthetic person's babble at 16 kHz. Each take has other syllables, and is always the same."""
    voice, random = _Voice.of(person), np.random.default_rng([person, take, 2])
    steps = int(seconds * _RATE) // _HOP + 2
    vowels, voicing, hiss = _syllables(voice, steps, random)
    noise = random.standard_normal((3, steps * _HOP))
    source = _pulses(_intonation(voice, steps, random)) + voice.breath * noise[0]
    voiced = _filtered(source, _vowel_gains(voice, vowels) * voicing[:, None])
    fricative = 10 ** (voice.timbres_db[-1] / 20) / (1 + (voice.vowels_hz[0, 3] / (_HZ + 1)) ** 4)
    unvoiced = _filtered(noise[1], np.outer(hiss, fricative))
    samples = 0.08 * voiced / (voiced.std() + 1e-9) + 0.02 * unvoiced + 2e-4 * noise[2]
    return Audio((samples / max(1, np.abs(samples).max()))[: int(seconds * _RATE)].astype(np.float32), _RATE)


def _syllables(voice: _Voice, steps: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At each step: the blend of vowels (steps, vowels), the loudness of the voice, and that of the hiss."""
    order = np.concatenate([random.permutation(_VOWELS) for _ in range(steps // 100 + 1)])
    starts = np.r_[0, np.cumsum(voice.syllable_steps * random.uniform(0.8, 1.2, len(order)))]
    place = np.interp(np.arange(steps), starts, np.arange(len(starts)))
    syllable, phase = place.astype(int), place % 1
    reached = np.minimum(phase / voice.glide, 1)[:, None]
    blend = reached * np.eye(_VOWELS)[order[syllable]] + (1 - reached) * np.eye(_VOWELS)[order[syllable - 1]]
    spoken = syllable % 9 != 8  # a pause for breath
    onset = 0.3 * (syllable % 3 == 1)  # room for a fricative
    voicing = np.sin(np.pi * np.maximum((phase - onset) / (1 - onset), 0) ** voice.attack)
    hiss = np.sin(np.pi * phase / 0.3) * (phase < onset)
    return blend, voicing * random.uniform(0.5, 1, len(order))[syllable] * spoken, hiss * spoken


def _intonation(voice: _Voice, steps: int, random: np.random.Generator) -> np.ndarray:
    """The pitch at each sample: it rises and falls in turn."""
    turns = np.arange(steps // voice.syllable_steps + 2)
    targets = voice.melody * random.uniform(0.3, 1, len(turns)) * (-1) ** turns
    return voice.pitch_hz * np.exp(np.interp(np.arange(steps * _HOP) / (voice.syllable_steps * _HOP), turns, targets))


def _pulses(pitch_hz: np.ndarray) -> np.ndarray:
    """Every harmonic below 7.6 kHz at one level, summed in closed form."""
    phase = np.pi * (np.cumsum(pitch_hz / _RATE) % 1) + 1e-9
    harmonics = np.floor(7600 / pitch_hz)
    return (np.sin((2 * harmonics + 1) * phase) / np.sin(phase) - 1) / np.sqrt(2 * harmonics)


def _vowel_gains(voice: _Voice, blend: np.ndarray) -> np.ndarray:
    """(steps, bins): the source's slope, the formants of a tube, and the side resonances."""
    logs = blend @ voice.timbres_db[:-1] * np.log(10) / 20 - voice.tilt * np.log(np.hypot(1, _HZ / 200))
    top_hz = voice.vowels_hz[:, -1].mean()
    scale = np.pi / (
        2.3 * top_hz
    )  # as if sampled at a rate that just holds these formants, which keeps the treble level
    delay = np.exp(-2j * scale * _HZ).astype(np.complex64)
    for centres_hz, width_hz in zip((blend @ voice.vowels_hz).T, voice.bandwidths_hz, strict=True):
        pole = np.exp(scale * (2j * centres_hz[:, None] - width_hz)).astype(np.complex64)
        logs -= np.log(np.abs((1 - pole * delay) * (1 - pole.conj() * delay)))
    return np.exp(logs - logs[:, :30].mean(axis=1, keepdims=True) / 2) / (1 + (_HZ / top_hz) ** 6)


def _filtered(source: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Overlap-add, with each step's own gains (steps, bins). Each pulse rings and dies away, as in a throat."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(source, (_HOP, _FFT)), 2 * _HOP)[::_HOP][: len(gains)]
    cepstra = np.fft.irfft(np.log(gains + 1e-9))[:, : _FFT // 2] * np.r_[1, np.full(_FFT // 2 - 1, 2)]
    spectra = np.fft.rfft(frames * np.hanning(2 * _HOP + 1)[:-1], _FFT) * np.exp(np.fft.rfft(cepstra, _FFT))
    spectra *= np.exp(
        -40j * np.pi * (_HZ / _HZ[-1]) ** 2
    )  # the treble comes a little late, or a pulse would be a click
    places = _HOP * np.arange(len(gains))[:, None] + np.arange(_FFT)
    return np.bincount(places.ravel(), np.fft.irfft(spectra).ravel())[_HOP:][: len(source)]
