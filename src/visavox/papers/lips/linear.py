"""The linear baseline: discriminant analysis of the mean shape and the log-covariance of the motion."""

import numpy as np

from visavox.papers.lips.inputs import Components, shape_and_motion
from visavox.training.lips.subspaces import fit_scoring_space

_FLOOR_MM2 = 0.01


def linear_predictions(sequences: np.ndarray, speakers: np.ndarray, training: np.ndarray) -> np.ndarray:
    """The speaker guessed for each clip outside the training mask."""
    features, known = _features(*shape_and_motion(sequences, training)), np.unique(speakers[training])
    people = [features[training & (speakers == speaker)] for speaker in known]
    origin, axes, _ = fit_scoring_space(people)
    centres = (np.array([person.mean(axis=0) for person in people]) - origin) @ axes
    return known[((features[~training] - origin) @ axes @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)]


def _features(shape: Components, motion: Components) -> np.ndarray:
    """Rounded, so that a cue which a control removed leaves no trace."""
    frames = motion.values.astype(float)
    power, axes = np.linalg.eigh(frames.mT @ frames / frames.shape[1])
    logarithm = axes * np.log(power + _FLOOR_MM2)[:, None] @ axes.mT
    return np.hstack([shape.values.mean(axis=1), logarithm[:, *np.triu_indices(frames.shape[2])]]).round(3)
