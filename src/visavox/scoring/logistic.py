"""Logistic regression that gives log-likelihood ratios, for calibration and fusion."""

import numpy as np

_PRIOR = 0.05  # weights the fit towards the high thresholds where decisions are made


def fit_logistic(
    features: np.ndarray, genuine: np.ndarray, non_negative: np.ndarray, penalty: np.ndarray | None = None
) -> np.ndarray:
    """Weights w such that `features @ w` is a log-likelihood ratio. Include a column of ones for an offset.

    features (trials, k), best near unit scale; genuine (trials,) and non_negative (k,) are boolean;
    penalty (k, k) adds w'Pw to the mean loss.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    hits, misses = genuine.sum(), (~genuine).sum()
    importance = np.where(genuine, _PRIOR / hits, (1 - _PRIOR) / misses) / _PRIOR
    # One imagined error a class keeps the weights finite when the classes do not overlap.
    target = np.where(genuine, 1 - 1 / (hits + 2), _PRIOR / (misses + 2))
    ridge = np.zeros((features.shape[1],) * 2) if penalty is None else penalty

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = features @ weights + np.log(_PRIOR / (1 - _PRIOR))
        loss = importance @ (np.logaddexp(0, log_odds) - target * log_odds) + weights @ ridge @ weights
        return loss, features.T @ (importance * (expit(log_odds) - target)) + 2 * ridge @ weights

    bounds = [(0 if bounded else None, None) for bounded in non_negative]
    return minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
