"""Comparisons of probes with references: what was scored, and what a calibration makes of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from visavox.core import Matcher, Template


def pair_condition(first: str, second: str) -> str:
    """The name of the curve for two captures: "wideband", or "narrowband+wideband" when they differ."""
    return "+".join(sorted({first, second}))


@dataclass(frozen=True, eq=False)
class Trials:
    """One modality's comparisons, as arrays of any one shape. A single value stands for all of them."""

    scores: np.ndarray  # raw; NaN where there is nothing to compare
    qualities: Any  # the product of the two templates' qualities
    conditions: Any  # from `pair_condition`
    genuine: Any = None  # boolean, where the truth is known
    # These come from `calibration.read`, and are NaN where the pair's condition has no curve.
    ratios: Any = np.nan  # natural-log likelihood ratios: the evidence
    trusted: Any = np.nan  # the same, less the curve's caution
    floors: Any = np.nan  # a ratio below this is a clear mismatch
    weights: Any = np.nan
    supported_rates: Any = np.nan  # the lowest false-match rate that the curve's data can vouch for
    calibrations: Any = None  # their names

    @classmethod
    def between(
        cls, matcher: Matcher, probes: Sequence[tuple[str, Template]], references: Sequence[tuple[str, Template]]
    ) -> Trials:
        """Each probe against each reference, probe by probe. Both are (person, pooled template)."""
        people, enrolled = zip(*references, strict=True)
        vectors, details = np.stack([each.vector for each in enrolled]), [each.details for each in enrolled]
        conditions = {
            condition: np.array([pair_condition(condition, each.condition) for each in enrolled], dtype=object)
            for condition in {probe.condition for _, probe in probes}
        }
        return cls(
            np.concatenate([matcher.score(probe, vectors, details) for _, probe in probes]),
            np.outer([probe.quality for _, probe in probes], [each.quality for each in enrolled]).ravel(),
            np.concatenate([conditions[probe.condition] for _, probe in probes]),
            np.equal.outer([person for person, _ in probes], people).ravel(),
        )

    @classmethod
    def joined(cls, parts: Sequence[Trials]) -> Trials:
        return cls(*map(np.concatenate, zip(*(part._arrays() for part in parts), strict=True)))

    def where(self, kept: np.ndarray, other: Trials) -> Trials:
        """These comparisons where `kept`, and the other's elsewhere."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Trials(*(own if own is theirs else np.where(kept, own, theirs) for own, theirs in pairs))

    def blank(self, shape: int | tuple[int, ...]) -> Trials:
        """Nothing compared yet, in arrays like these that can be filled."""
        return self.mapped(lambda own: np.full(shape, "" if own.dtype == object else np.nan, own.dtype))

    def mapped(self, change: Callable[[np.ndarray], Any]) -> Trials:
        return Trials(*(change(value) if isinstance(value, np.ndarray) else value for value in vars(self).values()))

    def _arrays(self) -> list[np.ndarray]:
        return [np.broadcast_to(value, self.scores.shape) for value in vars(self).values()]

    def __getitem__(self, kept: Any) -> Trials:
        return self.mapped(lambda array: array[kept])

    def __setitem__(self, places: Any, other: Trials) -> None:
        for own, new in zip(vars(self).values(), vars(other).values(), strict=True):
            if isinstance(own, np.ndarray):
                own[places] = new

    def __len__(self) -> int:
        return len(self.scores)
