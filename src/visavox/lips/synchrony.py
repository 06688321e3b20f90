"""Whether a video shows one face that is making its sound."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from visavox.core import MissingExtraError, ModelUnavailableError, Photo, UnusableCaptureError, Video
from visavox.core.model import SHIPPED
from visavox.lips import rhythm
from visavox.media.refusal import naming
from visavox.media.video.pictures import sound_lead
from visavox.media.video.tracking import follow_face

MODEL = SHIPPED / "synchrony.npz"
LEAST_AGREEMENT = 0.29  # see recipes/synchrony.py

_PERIOD_S, _QUIET_PERIOD_S = 0.08, 0.32  # between the frames that are tracked, near speech and away from it
_QUIET = 0.01  # of the energy of loud speech
_LEAST_IN_VIEW = 0.7  # of the frames; a camera starts dark, and a visitor may still be stepping up
_LONGEST_GAP_S = 0.6
_LEAST_SOUND_IN_VIEW = 0.8  # of its energy
_GLIMPSE_PIXELS = 24
_LEAST_LIKENESS = 0.78  # between one frame's face and the next
_LEAST_OPENING_SPREAD_MM = 1.7  # over the liveliest second: up to 1.3 for a shaken photograph, and over 3 in speech
_MOST_OFFSET_S = 0.3  # either way; browsers and wireless microphones put the sound out of step
_COST_OF_OFFSET = 0.3  # a second, so that a chance agreement far out of step counts for less
_USUAL_SPEECH_S = 1.3


class Mouth(NamedTuple):
    measures_mm: np.ndarray  # (frames, 5), from `rhythm.mouth_measures`
    times: np.ndarray  # (frames,) seconds on the sound's clock


def check_speaking(video: Photo | Video) -> None:
    """Raises `UnusableCaptureError` unless one face is there throughout, and its lips move with the sound."""
    if isinstance(video, Photo):
        raise UnusableCaptureError("a photo cannot show who is speaking; record a video")
    if video.sound is None or len(video.sound.samples) < video.sound.rate / 2:
        raise UnusableCaptureError("the video has no sound")
    energies = rhythm.band_energies(video.sound.samples)
    try:
        with naming(video.path):
            mouth = watched_mouth(video, energies)
    except MissingExtraError as error:
        raise UnusableCaptureError(f"the lips could not be checked, as {error}") from error
    except ModelUnavailableError as error:
        raise UnusableCaptureError(f"the lips could not be checked, as {error.cause}") from error
    check_mouth(mouth, energies)


def watched_mouth(video: Video, energies: np.ndarray) -> Mouth:
    lead, loudness = sound_lead(video.path), energies.sum(axis=1)
    measures, times, glimpses, frames = [], [], [], 0
    for picture, face in follow_face(video, partial(_period_at, loudness > _QUIET * np.quantile(loudness, 0.9), lead)):
        frames += 1
        if face:
            picture.crop(face.crop, glimpse := np.empty((_GLIMPSE_PIXELS, _GLIMPSE_PIXELS, 3), np.float32))
            measures.append(face.landmarks[:, :2].astype(np.float32))
            times.append(picture.time)
            glimpses.append(glimpse[4:-4, 4:-4].mean(axis=2).ravel())
    if len(times) < max(_LEAST_IN_VIEW * frames, 2) or np.diff(times).max() > _LONGEST_GAP_S:
        raise UnusableCaptureError("the face was not in view throughout; keep facing the camera while speaking")
    if likeness(np.array(glimpses)).min() < _LEAST_LIKENESS:
        raise UnusableCaptureError("the picture jumps; keep still before the camera while speaking")
    return Mouth(rhythm.mouth_measures(np.array(measures)), np.array(times) + lead)


def _period_at(loud: np.ndarray, lead: float, time: float) -> float:
    start, end = (
        max(round((time + lead + reach) * rhythm.RATE), 0)
        for reach in (-_MOST_OFFSET_S, _MOST_OFFSET_S + _QUIET_PERIOD_S / 2)
    )
    return _PERIOD_S if loud[start:end].any() else _QUIET_PERIOD_S


def likeness(glimpses: np.ndarray) -> np.ndarray:
    """The correlation of each row with the next."""
    units = _unit(glimpses.T - glimpses.mean(axis=1))
    return np.einsum("pf,pf->f", units[:, 1:], units[:, :-1])


def check_mouth(mouth: Mouth, energies: np.ndarray) -> None:
    loudness, at = energies.sum(axis=1), np.arange(len(energies)) / rhythm.RATE
    in_view = (at > mouth.times[0] - _MOST_OFFSET_S) & (at < mouth.times[-1] + _MOST_OFFSET_S)
    if not loudness[in_view].sum() > _LEAST_SOUND_IN_VIEW * loudness.sum():
        raise UnusableCaptureError("nothing was said while the face was in view")
    measures = rhythm.resampled(*mouth, len(energies))
    if opening_spread_mm(measures) < _LEAST_OPENING_SPREAD_MM:
        raise UnusableCaptureError("the lips do not move; speak clearly to the camera")
    if not agreement(measures, energies, *_directions()) >= LEAST_AGREEMENT:
        raise UnusableCaptureError("the lips do not move with the sound; speak clearly to the camera")


def opening_spread_mm(measures: np.ndarray) -> float:
    return float(sliding_window_view(measures[:, 0], min(len(measures), rhythm.RATE)).std(axis=1).max())


def agreement(measures: np.ndarray, energies: np.ndarray, of_mouth: np.ndarray, of_sound: np.ndarray) -> float:
    """The mean canonical correlation at the best offset, raised for long speech, in which chance gives less."""
    seen, heard = _unit(rhythm.mouth_rhythm(measures) @ of_mouth), _unit(rhythm.sound_rhythm(energies) @ of_sound)
    steps = round(_MOST_OFFSET_S * rhythm.RATE)
    shifted = sliding_window_view(np.pad(heard, ((steps, steps), (0, 0))), len(heard), axis=0)
    correlations = np.einsum("tk,okt->o", seen, shifted) / seen.shape[1]
    best = np.max(correlations - _COST_OF_OFFSET * np.abs(np.arange(-steps, steps + 1)) / rhythm.RATE)
    seconds = 1 / np.sum(np.mean(heard**2, axis=1) ** 2) / rhythm.RATE  # for which the sound's rhythm lasts
    return float(best * np.sqrt(np.clip(seconds / _USUAL_SPEECH_S, 1, 4)))


def _unit(columns: np.ndarray) -> np.ndarray:
    return columns / (np.linalg.norm(columns, axis=0) + 1e-9)


@cache
def _directions() -> tuple[np.ndarray, np.ndarray]:
    with np.load(MODEL) as model:
        return model["of_mouth"], model["of_sound"]
