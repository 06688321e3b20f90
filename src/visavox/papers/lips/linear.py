"""The linear baseline: discriminant analysis of the mean shape and the log-covariance of the motion."""

import numpy as np

from visavox.training.lips.subspaces import fit_scoring_space, scatter

_SHAPE_COMPONENTS, _MOTION_COMPONENTS = 32, 16
_FLOOR_MM2 = 0.01
_FITTED_CLIPS = 500


def linear_predictions(sequences: np.ndarray, speakers: np.ndarray, training: np.ndarray) -> np.ndarray:
    """The speaker guessed for each clip outside the training mask."""
    features, known = _features(sequences.reshape(*sequences.shape[:2], -1), training), np.unique(speakers[training])
    people = [features[training & (speakers == speaker)] for speaker in known]
    origin, axes, _ = fit_scoring_space(people)
    centres = (np.array([person.mean(axis=0) for person in people]) - origin) @ axes
    return known[((features[~training] - origin) @ axes @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)]


def _features(clips: np.ndarray, training: np.ndarray) -> np.ndarray:
    """From (clips, frames, coordinates). Rounded, so that a cue which a control removed leaves no trace."""
    means = clips.mean(axis=1)
    shape_axes = _strongest(scatter([means[training] - means[training].mean(axis=0)]), _SHAPE_COMPONENTS)
    fitted = np.flatnonzero(training)[:: 1 + training.sum() // _FITTED_CLIPS]
    motion_axes = _strongest(scatter([clips[clip] - means[clip] for clip in fitted]), _MOTION_COMPONENTS)
    motion = (clips @ motion_axes - (means @ motion_axes)[:, None]).astype(float)
    power, axes = np.linalg.eigh(motion.mT @ motion / motion.shape[1])
    logarithm = axes * np.log(power + _FLOOR_MM2)[:, None] @ axes.mT
    return np.hstack([means @ shape_axes, logarithm[:, *np.triu_indices(_MOTION_COMPONENTS)]]).round(3)


def _strongest(covariance: np.ndarray, count: int) -> np.ndarray:
    return np.linalg.eigh(covariance).eigenvectors[:, -count:].astype(np.float32)
