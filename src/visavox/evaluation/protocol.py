"""Who is enrolled, what probes them, and which pairs are compared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from visavox.core import InputError
from visavox.datasets.corpora import expression_of
from visavox.datasets.manifest import Role, Row
from visavox.evaluation.scores import Pairs, Trait, labelled
from visavox.media.tables import Labels, column_key


@dataclass(frozen=True)
class Attempt:
    """The files of one enrolment or one probe."""

    name: str
    person: str
    rows: Sequence[Row]

    @property
    def paths(self) -> list[Path]:
        return list(dict.fromkeys(row.path for row in self.rows))

    @property
    def traits(self) -> dict[str, str]:
        """What the further columns say. Without a column for it, a name such as smile2.ply gives the expression."""
        values: dict[str, dict[str, str]] = defaultdict(dict)
        for row in self.rows:
            named = {} if "expression" in map(column_key, row.extras) else {"expression": expression_of(row.path)}
            for heading, value in {**row.extras, **named}.items():
                values[heading] |= {value.casefold(): value} if value else {}
        return {heading: " + ".join(sorted(found.values())) for heading, found in values.items() if found}


@dataclass(frozen=True, eq=False)
class TrialList:
    """Chosen pairs. Arrays are (trials,)."""

    probes: np.ndarray  # indices into a protocol's probes
    references: np.ndarray
    genuine: np.ndarray


@dataclass(frozen=True, eq=False)
class Protocol:
    source: Path
    references: Sequence[Attempt]
    probes: Sequence[Attempt]
    training: Sequence[Row] = ()
    listed: TrialList | None = None  # without one, every probe meets every reference

    @classmethod
    def of(cls, source: Path, rows: Iterable[Row]) -> Protocol:
        enrolled: dict[str, list[Row]] = defaultdict(list)
        probed: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
        training = []
        for row in rows:
            if row.role == Role.TRAIN:
                training.append(row)
            else:
                (enrolled[row.person] if row.role == Role.ENROLL else probed[row.person, row.session, row.take]).append(
                    row
                )
        references = [Attempt(person, person, own) for person, own in enrolled.items()]
        probes = [Attempt("/".join(filter(None, key)), key[0], own) for key, own in probed.items()]
        return cls(source, references, probes, training).checked()

    def checked(self) -> Protocol:
        enrolled, probed = ({each.person for each in side} for side in (self.references, self.probes))
        if not enrolled & probed:
            folder = any(not row.role_stated for each in self.references for row in each.rows)
            remedy = "give people two sessions or more" if folder else "give people both enroll and probe rows"
            raise InputError(self.source, f"no enrolled person has a probe; {remedy}")
        if len(enrolled | probed) < 2:
            raise InputError(self.source, "there is only one person; error rates need two or more")
        return self

    @property
    def rows(self) -> list[Row]:
        return [row for attempt in (*self.references, *self.probes) for row in attempt.rows]

    def keeping(self, paths: Collection[Path]) -> Protocol:
        """Without the attempts that have none of these files. A trial list stays as it is."""
        if self.listed:
            return self
        sides = (
            [each for each in side if any(path in paths for path in each.paths)]
            for side in (self.references, self.probes)
        )
        return Protocol(self.source, next(sides), next(sides), self.training).checked()

    def trials(self) -> tuple[TrialList, Pairs]:
        """Every comparison: probe by probe, or in the list's order."""
        if self.listed:
            probes = Labels(self.listed.probes, [each.name for each in self.probes])
            references = Labels(self.listed.references, [each.name for each in self.references])
            return self.listed, Pairs.linked(probes, references, self.listed.genuine)
        grid = np.indices((len(self.probes), len(self.references)), np.int32).reshape(2, -1)
        pairs = Pairs.of(*_columns(self.probes, grid[0]), *_columns(self.references, grid[1]))
        return TrialList(grid[0], grid[1], pairs.same_person()), pairs

    def traits(self, trials: TrialList) -> dict[str, Trait]:
        """What the further columns say of each trial, by heading."""
        said = [[each.traits for each in side] for side in (self.probes, self.references)]
        found = {}
        for heading in dict.fromkeys(heading for side in said for each in side for heading in each):
            probes, references = (labelled(each.get(heading, "") for each in side) for side in said)
            found[heading] = Trait.of(
                Labels(probes.codes[trials.probes], probes.names),
                Labels(references.codes[trials.references], references.names),
            )
        return found

    def refuse_training_people(self, by_model: Mapping[str, Collection[str]]) -> None:
        """A system knows the people it was trained on, so their probes flatter it."""
        trained = {row.person: f"has the role train on line {row.line}" for row in self.training}
        trained |= {name: f"is a training person of the {m} model" for m, names in by_model.items() for name in names}
        for row in (row for probe in self.probes for row in probe.rows if row.person in trained):
            remedy = "probe other people, or rename this one if only the name is shared"
            raise self.leak(row, f"the probed person {row.person!r} {trained[row.person]}; {remedy}")

    def leak(self, row: Row, cause: str) -> InputError:
        return InputError(self.source, f"{f'line {row.line}: ' if row.line else ''}leakage: {cause}")

    @cached_property
    def root(self) -> Path:
        """What the user's paths are relative to."""
        return (self.source if self.source.is_dir() else self.source.parent).absolute()

    def shown(self, path: Path) -> str:
        """A path as the user knows it."""
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)


def _columns(attempts: Sequence[Attempt], chosen: np.ndarray) -> tuple[Labels, Labels]:
    names, people = labelled(each.name for each in attempts), labelled(each.person for each in attempts)
    return Labels(names.codes[chosen], names.names), Labels(people.codes[chosen], people.names)
