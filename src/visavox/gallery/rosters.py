"""Rosters on their way out of the store."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from visavox.core import Family, Modality
from visavox.engine.roster import Column, Roster
from visavox.store import Packed, Transaction


def load_roster(transaction: Transaction, people: Mapping[int, str], modalities: Collection[Modality]) -> Roster:
    """Vectors only; details are read through this transaction when asked for."""
    position, columns = {person_id: index for index, person_id in enumerate(people)}, {}
    for family, rows in transaction.samples.pooled_of(people, modalities).items():
        columns[family] = column_of([position[each] for each in rows], rows.values())
    numbers = {name: person_id for person_id, name in people.items()}
    return Roster(list(numbers), columns, partial(read_details, transaction, numbers))


def read_details(
    transaction: Transaction, numbers: Mapping[str, int], family: Family, names: Sequence[str]
) -> list[list[bytes]]:
    return transaction.samples.details(family, [numbers[name] for name in names])


def column_of(people: Sequence[int], templates: Iterable[Packed]) -> Column:
    qualities, conditions, vectors, _ = zip(*templates, strict=True)
    matrix = np.frombuffer(bytearray().join(vectors), "<f4").reshape(len(vectors), -1)
    return Column.of(people, matrix, qualities, conditions)
