"""Simulated ways for a voice to reach the microphone, applied to the waveform."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import signal

from visavox.voice.spectra import RATE_HZ

_MU = 255


@dataclass(frozen=True)
class Channel:
    """One room, microphone and line. The seed fixes their shapes, so that every recording shares them."""

    seed: int = 0
    reverberation_s: float = 0  # to decay by 60 dB
    direct_db: float = 0  # the direct sound over the reverberation
    colour_db: float = 0  # the spread of the microphone's response
    snr_db: float | None = None
    noise_slope: float = 1  # 0 white, 1 pink, 2 brown
    band_hz: tuple[float, float] | None = None  # of a line that carries 8 kHz mu-law

    @classmethod
    def drawn(cls, random: np.random.Generator) -> "Channel":
        """A channel with one fault or more."""
        faults = random.random(3) < 0.15
        faults[random.choice(3, p=[0.4, 0.35, 0.25])] = True
        return cls(
            seed=int(random.integers(1 << 16, 1 << 31)),
            reverberation_s=random.uniform(0.15, 1) * faults[0],
            direct_db=random.uniform(-6, 10),
            colour_db=random.uniform(0, 5),
            snr_db=random.uniform(4, 25) if faults[1] else None,
            noise_slope=random.uniform(-0.3, 1.8),
            band_hz=(random.choice([30, 200, 300]), random.uniform(3300, 3900)) if faults[2] else None,
        )

    @property
    def degrades(self) -> bool:
        return self.reverberation_s > 0 or self.snr_db is not None

    def __call__(self, samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """`random` draws the noise itself."""
        if self.reverberation_s:
            samples = signal.oaconvolve(samples, self._room())[: len(samples)]
        if self.colour_db:
            samples = signal.oaconvolve(samples, self._microphone(), "same")
        if self.snr_db is not None:
            noise = _filtered(random.standard_normal(len(samples)), lambda hz: (hz + 50) ** (-self.noise_slope / 2))
            samples = samples + noise * samples.std() / noise.std() * 10 ** (-self.snr_db / 20)
        if self.band_hz:
            samples = _telephoned(samples, self.band_hz)
        return samples.astype(np.float32)

    def _room(self) -> np.ndarray:
        """The direct sound, a few early echoes, then a tail that loses its treble first."""
        random = np.random.default_rng([self.seed, 0])
        decay = 10 ** (-3 * np.arange(int(self.reverberation_s * RATE_HZ)) / (self.reverberation_s * RATE_HZ))
        noise = random.standard_normal(len(decay))
        bass = _filtered(noise, lambda hz: 1 / (1 + (hz / 2500) ** 2))
        response = bass * decay + (noise - bass) * decay**1.6
        response[:40] = 0
        response /= np.linalg.norm(response)
        response[random.integers(40, 400, 6)] += random.uniform(-0.4, 0.4, 6)
        response[0] = 10 ** (self.direct_db / 20)
        return response

    def _microphone(self) -> np.ndarray:
        knots_hz = np.r_[0, np.geomspace(100, RATE_HZ / 2, 14)]
        gains_db = np.random.default_rng([self.seed, 1]).normal(0, self.colour_db, len(knots_hz))
        return signal.firwin2(257, knots_hz, 10 ** (gains_db / 20), fs=RATE_HZ)


def _filtered(samples: np.ndarray, gain: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    return np.fft.irfft(np.fft.rfft(samples) * gain(np.fft.rfftfreq(len(samples), 1 / RATE_HZ)), len(samples))


def _telephoned(samples: np.ndarray, band_hz: tuple[float, float]) -> np.ndarray:
    line = signal.resample_poly(
        signal.sosfilt(signal.butter(4, band_hz, "band", fs=RATE_HZ, output="sos"), samples), 1, 2
    )
    codes = np.round(127 * np.log1p(_MU * np.abs(line) / (np.abs(line).max() + 1e-20)) / np.log1p(_MU))
    return signal.resample_poly(np.sign(line) * np.expm1(codes / 127 * np.log1p(_MU)) / _MU, 2, 1)[: len(samples)]
