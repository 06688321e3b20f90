"""One matcher's scores as a list of trials: the seam between matching and analysis."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from visavox.media.tables import Labels

FUSED = "fused"
GALLERY = "gallery"  # the gallery's own score, where a run fits another fusion
UNNAMED = "(unnamed)"  # in scores.csv, for trials that came without names


@dataclass(frozen=True, eq=False)
class Side:
    """The probes, or the references, of a list of trials."""

    codes: np.ndarray  # (trials,) indices into names
    names: Sequence[str]  # distinct
    owners: np.ndarray  # (names,) indices into the list of people

    @property
    def people(self) -> np.ndarray:
        """(trials,)"""
        return self.owners[self.codes]

    def __getitem__(self, kept: np.ndarray) -> Side:
        return replace(self, codes=self.codes[kept])


@dataclass(frozen=True, eq=False)
class Pairs:
    """Who met whom in each trial."""

    probes: Side
    references: Side
    people: Sequence[str]

    @classmethod
    def of(cls, probes: Labels, probe_people: Labels, references: Labels, reference_people: Labels) -> Pairs:
        """From four columns. A name that two people use, or that meets one reference twice, is several probes."""
        people = labelled([*reference_people.names, *probe_people.names])
        of_reference, of_probe = np.split(people.codes, [len(reference_people.names)])
        reference_side = _side(references, of_reference[reference_people.codes], people.names)
        probe_side = _side(probes, of_probe[probe_people.codes], people.names)
        return cls(_without_repeats(probe_side, reference_side), reference_side, people.names)

    @classmethod
    def linked(cls, probes: Labels, references: Labels, genuine: np.ndarray) -> Pairs:
        """For lists that name no people: whatever genuine trials link is one person, named after a reference."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        names, offset = [*references.names, *probes.names], len(references.names)
        ends = references.codes[genuine], probes.codes[genuine] + offset
        links = coo_array((np.ones(len(ends[0])), ends), shape=(len(names),) * 2)
        owners = connected_components(links, directed=False)[1]
        people = [names[first] for first in np.unique(owners, return_index=True)[1]]
        reference_side = Side(references.codes, references.names, owners[:offset])
        probe_side = Side(probes.codes, probes.names, owners[offset:])
        return cls(_without_repeats(probe_side, reference_side), reference_side, people)

    def same_person(self) -> np.ndarray:
        return self.probes.people == self.references.people

    def __getitem__(self, kept: np.ndarray) -> Pairs:
        return Pairs(self.probes[kept], self.references[kept], self.people)


@dataclass(frozen=True, eq=False)
class Trait:
    """What a further column, such as sex or age, says of both sides of each trial."""

    codes: np.ndarray  # (trials, 2) the probe's and the reference's, as indices into values
    values: Sequence[str]  # the first is "", for a side of which nothing is said

    @classmethod
    def of(cls, probes: Labels | None, references: Labels | None) -> Trait:
        """At least one side is given. Values that differ only by case are one."""
        spellings = {"": (0, "")}
        codes = np.zeros((max(len(side.codes) for side in (probes, references) if side), 2), np.int32)
        for column, side in enumerate((probes, references)):
            if side:
                merged = [spellings.setdefault(name.casefold(), (len(spellings), name))[0] for name in side.names]
                codes[:, column] = np.array(merged)[side.codes]
        return cls(codes, [name for _, name in spellings.values()])

    def __getitem__(self, kept: np.ndarray) -> Trait:
        return Trait(self.codes[kept], self.values)


@dataclass(frozen=True, eq=False)
class Scores:
    name: str
    values: np.ndarray  # (trials,) higher is more alike; NaN for a failed capture
    genuine: np.ndarray  # (trials,) boolean
    pairs: Pairs | None = None  # None where a file does not name its trials
    is_llr: bool = False
    traits: Mapping[str, Trait] = field(default_factory=dict)  # by heading
    sign: int = 1  # -1 for distances, which `values` holds negated
    is_fusion: bool = False
    ids: np.ndarray | None = None  # (trials,) from `join`: equal where two matchers have the same trial

    @property
    def has_both_kinds(self) -> bool:
        return bool(self.genuine.any() and not self.genuine.all())

    @property
    def people(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Each trial's probed and enrolled person. Where nobody is named, each trial stands for a person."""
        if self.pairs:
            return self.pairs.probes.people, self.pairs.references.people
        return np.arange(len(self.values), dtype=np.int32), None

    def __getitem__(self, kept: np.ndarray) -> Scores:
        return replace(
            self,
            values=self.values[kept],
            genuine=self.genuine[kept],
            pairs=self.pairs and self.pairs[kept],
            traits={heading: trait[kept] for heading, trait in self.traits.items()},
            ids=None if self.ids is None else self.ids[kept],
        )


def labelled(names: Iterable[str]) -> Labels:
    distinct: dict[str, int] = {}
    return Labels(np.array([distinct.setdefault(name, len(distinct)) for name in names], np.int32), list(distinct))


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two arrays of codes as one, which sorts by the first."""
    return first.astype(np.int64) << 32 | second


def unpair(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)


def _side(items: Labels, people: np.ndarray, people_names: Sequence[str]) -> Side:
    owners = np.zeros(len(items.names), np.int32)
    owners[items.codes] = people
    if np.array_equal(owners[items.codes], people):
        return Side(items.codes, items.names, owners)
    keys, codes = np.unique(pair_keys(people, items.codes), return_inverse=True)
    owners, named = unpair(keys)
    names = [f"{people_names[owner]}/{items.names[item]}" for owner, item in zip(owners.tolist(), named, strict=True)]
    return Side(codes.astype(np.int32), names, owners)


def _without_repeats(probes: Side, references: Side) -> Side:
    keys = pair_keys(probes.codes, references.codes)
    ordered = np.sort(keys)
    if (ordered[1:] != ordered[:-1]).all():
        return probes
    turns = np.empty(len(keys), np.int32)
    turns[np.argsort(keys, kind="stable")] = np.arange(len(keys)) - ordered.searchsorted(ordered)
    distinct, codes = np.unique(pair_keys(probes.codes, turns), return_inverse=True)
    original, turn = unpair(distinct)
    names = [probes.names[probe] + (f" ({t + 1})" if t else "") for probe, t in zip(original, turn, strict=True)]
    return Side(codes.astype(np.int32), names, probes.owners[original])
