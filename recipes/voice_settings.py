"""What can happen to a voice on its way to a file. Each function draws one setting, which many recordings can share."""

import io
import os
from functools import cache
from pathlib import Path

import av
import numpy as np
from scipy import signal

from visavox.core import Audio
from visavox.media import read_as
from visavox.training.voice.channels import Channel

DATA = Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parent.parent.parent / "shared")) / "data"
RATE = 16_000


@cache
def sounds(pattern, every=1):
    return [read_as(path, Audio).samples for path in sorted(DATA.glob(pattern))[::every]]


def mixed_with(background, snr_db):
    def heard(samples, random):
        noise = np.resize(np.roll(background, random.integers(len(background))), len(samples))
        return samples + noise * samples.std() / (background.std() + 1e-9) * 10 ** (-snr_db / 20)

    return heard


def seed(random):
    return int(random.integers(1 << 31))


def as_recorded(random):
    return lambda samples, random: samples


def telephone(random):
    band_hz = random.choice([30, 200, 300, 300, 400]), random.uniform(3100, 3900)
    if random.random() < 0.5:
        return Channel(seed(random), colour_db=random.uniform(0, 3), band_hz=band_hz)
    line = signal.cheby1(random.integers(4, 9), 1, band_hz, "band", fs=RATE, output="sos")
    return lambda samples, random: signal.resample_poly(signal.resample_poly(signal.sosfilt(line, samples), 1, 2), 2, 1)


def simulated_room(random):
    return Channel(seed(random), random.uniform(0.2, 1.1), random.uniform(-8, 6), random.uniform(0, 4))


def real_room(random):
    response = sounds("sounds/rooms/*.flac")[random.integers(3)]
    response = signal.resample_poly(response, random.integers(8, 13), 10)  # a room of another size
    return lambda samples, random: signal.oaconvolve(samples, response)[: len(samples)]


def noise(random):
    return Channel(seed(random), colour_db=2, snr_db=random.uniform(2, 18), noise_slope=random.uniform(-0.3, 1.8))


def babble(random):
    voices = sounds("speech/train/*/*-00.opus", 9)
    talkers = [voices[each] for each in random.choice(len(voices), random.integers(4, 12), replace=False)]
    return mixed_with(sum(np.resize(each / each.std(), 10 * RATE) for each in talkers), random.uniform(4, 16))


def surroundings(random):
    clips = sounds("sounds/esc10/*/*", 2)  # the others are kept for measuring
    return mixed_with(clips[random.integers(len(clips))], random.uniform(3, 15))


def harmonics(pitch_hz, slope, seconds):
    numbers = np.arange(1, min(20, 7800 // pitch_hz) + 1, dtype=np.float32)
    times = np.arange(int(seconds * RATE), dtype=np.float32) / RATE
    return np.sin(np.outer(times, np.float32(2 * np.pi * pitch_hz) * numbers)) @ numbers ** -float(slope)


def music(random):
    beat, slope, decay = random.uniform(0.15, 0.6), random.uniform(0.7, 2), random.uniform(0, 8)
    chords = 110 * 2 ** (random.integers(0, 36, (6, random.integers(1, 4))) / 12)
    notes = [sum(harmonics(pitch_hz, slope, beat) for pitch_hz in chord) for chord in chords]
    tune = np.concatenate([note * np.exp(-decay * np.arange(len(note)) / RATE) for note in notes])
    return mixed_with(tune, random.uniform(2, 16))


def hum(random):
    pitch_hz = random.choice([50, 60, 100, 120, 217, int(200 * 30 ** random.random())])
    return mixed_with(harmonics(pitch_hz, random.uniform(0, 2), 1), random.uniform(0, 18))


def clipping(random):
    share = random.uniform(0.08, 0.6)
    return lambda samples, random: np.clip(samples, *np.quantile(samples, [share / 2, 1 - share / 2]))


def crackle(random):
    a_second, size, ring = 8 * 40 ** random.random(), random.uniform(2, 10), random.uniform(0, 0.8)

    def heard(samples, random):
        clicks = random.normal(0, size, len(samples)) * (random.random(len(samples)) < a_second / RATE)
        return samples + samples.std() * signal.lfilter([1], [1, -ring], clicks)

    return heard


def filtering(random):
    kind, edge_hz = [("low", 900 * 6 ** random.random()), ("high", 250 * 5 ** random.random())][random.integers(2)]
    sections = signal.butter(random.integers(2, 9), edge_hz, kind, fs=RATE, output="sos")
    return lambda samples, random: signal.sosfilt(sections, samples)


def echo(random):
    response = np.zeros(int(16 * 150 ** random.random()) * 3 + 1)
    response[:: len(response) // 3] = random.uniform(0.5, 0.9) ** np.arange(4)
    return lambda samples, random: signal.oaconvolve(samples, response)[: len(samples)]


def codec(random):
    name, container, rate, bits = [
        ("libopus", "ogg", 16_000, 6000),
        ("libopus", "ogg", 16_000, 10_000),
        ("libmp3lame", "mp3", 16_000, 8000),
        ("libmp3lame", "mp3", 16_000, 16_000),
        ("aac", "adts", 16_000, 12_000),
    ][random.integers(5)]

    def heard(samples, random):
        frame = av.AudioFrame.from_ndarray((0.7 * samples / np.abs(samples).max()).astype("f")[None], "flt", "mono")
        frame.rate, file = RATE, io.BytesIO()
        with av.open(file, "w", container) as out:
            stream = out.add_stream(name, rate, layout="mono", bit_rate=bits)
            out.mux([*stream.encode(frame), *stream.encode(None)])
        with av.open(io.BytesIO(file.getvalue())) as coded:
            resampler = av.AudioResampler("flt", "mono", RATE)
            return np.concatenate([each.to_ndarray()[0] for got in coded.decode() for each in resampler.resample(got)])

    return heard


def coarse_steps(random):
    steps = random.uniform(0.7, 4)  # to a standard deviation
    return lambda samples, random: np.round(samples / samples.std() * steps)


def noise_reducer(random):
    share, noisy = random.uniform(0.6, 0.93), Channel(snr_db=random.uniform(8, 25))

    def heard(samples, random):
        spectra = signal.stft(noisy(samples, random), nperseg=512)[2]
        return signal.istft(spectra * (np.abs(spectra) > np.quantile(np.abs(spectra), share)))[1]

    return heard


def wrong_speed(random):
    length = random.choice([13, 15, 17, 24, 27])
    return lambda samples, random: signal.resample_poly(samples, length, 20)


def flutter(random):
    hertz, depth = 8 * 30 ** random.random(), random.uniform(0.4, 1)
    return lambda samples, random: (
        samples * (1 - depth + depth * np.sin(np.arange(len(samples)) * 2 * np.pi * hertz / RATE))
    )


SHARES = {
    telephone: 16,
    simulated_room: 11,
    real_room: 6,
    noise: 9,
    babble: 9,
    surroundings: 4,
    music: 5,
    hum: 5,
    clipping: 5,
    crackle: 5,
    filtering: 7,
    echo: 3,
    codec: 5,
    coarse_steps: 2,
    noise_reducer: 3,
    wrong_speed: 2,
    flutter: 3,
}


def any_setting(random):
    """One fault, or in a fifth of the draws two."""
    kinds = random.choice(list(SHARES), 2, p=np.array(list(SHARES.values())) / sum(SHARES.values()))
    first, second = kinds[0](random), (kinds[1] if random.random() < 0.2 else as_recorded)(random)
    return lambda samples, random: second(first(samples, random), random)
