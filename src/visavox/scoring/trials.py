"""Comparisons whose truth is known, as a calibration is fitted on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from visavox.core import Matcher, Template


def pair_condition(first: str, second: str) -> str:
    """The name of the curve for two captures: "wideband", or "narrowband+wideband" when they differ."""
    return "+".join(sorted({first, second}))


@dataclass(frozen=True, eq=False)
class Trials:
    """Every array is (trials,)."""

    scores: np.ndarray  # raw
    qualities: np.ndarray  # the product of the two templates' qualities
    conditions: np.ndarray  # from `pair_condition`
    genuine: np.ndarray  # boolean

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
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __getitem__(self, kept: np.ndarray) -> Trials:
        return Trials(self.scores[kept], self.qualities[kept], self.conditions[kept], self.genuine[kept])

    def __len__(self) -> int:
        return len(self.scores)
