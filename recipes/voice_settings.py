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
    return coded(name, container, rate, bits)


def narrow_codec(random):
    name, container, bits = [
        ("libopus", "ogg", 6000),
        ("libmp3lame", "mp3", 8000),
        ("aac", "adts", 8000),
        ("adpcm_ms", "wav", 32_000),
    ][random.integers(4)]
    return coded(name, container, 8000, bits)


def coded(name, container, rate, bits):
    def heard(samples, random):
        frame = av.AudioFrame.from_ndarray((0.7 * samples / np.abs(samples).max()).astype("f")[None], "flt", "mono")
        frame.rate, file = RATE, io.BytesIO()
        with av.open(file, "w", container) as out:
            stream = out.add_stream(name, rate, layout="mono", bit_rate=bits)
            out.mux([*stream.encode(frame), *stream.encode(None)])
        with av.open(io.BytesIO(file.getvalue())) as back:
            resampler = av.AudioResampler("flt", "mono", RATE)
            return np.concatenate([each.to_ndarray()[0] for got in back.decode() for each in resampler.resample(got)])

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


def aliasing(random):
    """Resampling with no filter, by holding samples or by joining them with lines."""
    step, joined = random.uniform(1.4, 5), random.random() < 0.5

    def heard(samples, random):
        places, kept = np.arange(len(samples)), np.arange(0, len(samples), step).astype(int)
        return (
            np.interp(places, kept, samples[kept])
            if joined
            else samples[kept[np.searchsorted(kept, places, "right") - 1]]
        )

    return heard


def overdrive(random):
    gain = 20 ** random.random()
    curve = [
        lambda x: np.tanh(gain * x),
        lambda x: np.sign(x),
        lambda x: np.maximum(x, -1 / gain),
        lambda x: x + gain / 10 * x**2,
        lambda x: np.sin(gain**0.4 * x),
        lambda x: x - np.clip(x, -gain / 20, gain / 20),
    ][random.integers(6)]
    return lambda samples, random: curve(samples / samples.std())


def dropouts(random):
    length, share, regular = int(16 * 40 ** random.random()), random.uniform(0.1, 0.4), random.random() < 0.5

    def heard(samples, random):
        packets = np.arange(len(samples)) // length
        return samples * ((packets * share % 1 if regular else random.random(len(samples))[packets]) >= share)

    return heard


def detuning(random):
    shift_hz = random.uniform(40, 400) * random.choice([-0.5, 1])
    return lambda x, random: (signal.hilbert(x) * np.exp(2j * np.pi * shift_hz * np.arange(len(x)) / RATE)).real


def lost_phase(random):
    """A vocoder's buzz, or a whisper."""
    length, buzzing = 2 * int(48 * 7 ** random.random()), random.random() < 0.5

    def heard(samples, random):
        sizes = np.abs(signal.stft(samples, nperseg=length)[2])
        turns = np.arange(len(sizes))[:, None] / 2 if buzzing else random.random(sizes.shape)
        return signal.istft(sizes * np.exp(2j * np.pi * turns), nperseg=length)[1]

    return heard


def resonances(random):
    knots_hz = np.r_[0, np.geomspace(150, RATE / 2, random.integers(6, 40))]
    taps = signal.firwin2(513, knots_hz, 10 ** random.normal(0, random.uniform(0.4, 1.1), len(knots_hz)), fs=RATE)
    return lambda samples, random: signal.oaconvolve(samples, taps, "same")


def one_band(random):
    low_hz = 150 * 8 ** random.random()
    edges_hz = low_hz, min(7000, max(1200, low_hz * random.uniform(2.5, 10)))
    sections = signal.ellip(
        6, 1, 60, edges_hz, random.choice(["bandpass", "bandpass", "bandstop"]), fs=RATE, output="sos"
    )
    return lambda samples, random: signal.sosfilt(sections, samples)


def gain_control(random):
    length, power = int(80 * 20 ** random.random()), random.choice([-0.5, -0.35, 0.3, 0.6])

    def heard(samples, random):
        level = signal.oaconvolve(samples**2, np.hanning(length) / length, "same").clip(0) / samples.var()
        return samples * (level + 1e-3) ** power

    return heard


def wobble(random):
    """A varying delay, as of a worn tape, a chorus or a flanger."""
    hertz, depth, dry = 0.5 * 30 ** random.random(), random.uniform(0.01, 0.12), random.integers(2)

    def heard(samples, random):
        places, step = np.arange(len(samples)), 2 * np.pi * hertz / RATE
        return dry * samples + np.interp(places - depth / step * (1 + np.sin(step * places)), places, samples)

    return heard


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


# The kinds that make strangers sound most alike, for finding the directions in which they do.
HARSH = (
    *(telephone, simulated_room, real_room, noise, clipping, filtering, echo, codec, codec, narrow_codec, coarse_steps),
    *(noise_reducer, wrong_speed, flutter, aliasing, aliasing, overdrive, overdrive, dropouts, detuning, lost_phase),
    *(lost_phase, resonances, one_band, gain_control, wobble, crackle),
)


def any_setting(random):
    """One fault, or in a fifth of the draws two."""
    kinds = random.choice(list(SHARES), 2, p=np.array(list(SHARES.values())) / sum(SHARES.values()))
    first, second = kinds[0](random), (kinds[1] if random.random() < 0.2 else as_recorded)(random)
    return lambda samples, random: second(first(samples, random), random)
