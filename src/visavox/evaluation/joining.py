"""Several matchers' scores side by side, trial for trial."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from visavox.core import InputError
from visavox.evaluation.scores import FUSED, Pairs, Scores, Side, Trait, labelled, pair_keys


def join(matchers: Sequence[Scores]) -> list[Scores]:
    """The same matchers. Those whose trials are mostly the largest's get `ids`, one list of names, and all traits."""
    named = _recoded([each for each in matchers if each.pairs])
    keys = [pair_keys(each.pairs.probes.codes, each.pairs.references.codes) for each in named if each.pairs]
    largest = np.sort(max(keys, key=len, default=[]))
    kept = [(each, own) for each, own in zip(named, keys, strict=True) if 2 * _count_in(own, largest) > len(own)]
    if len(kept) < 2:
        return list(matchers)
    union = np.sort(np.concatenate([own for _, own in kept]))
    union = union[np.append(True, union[1:] != union[:-1])]
    joined = {each.name: replace(each, ids=union.searchsorted(own).astype(np.int32)) for each, own in kept}
    genuine = _gathered(len(union), [(each.ids, each.genuine) for each in joined.values()])
    traits = _merged_traits(len(union), joined.values())
    for name, each in joined.items():
        assert each.ids is not None
        if not np.array_equal(genuine[each.ids], each.genuine):
            raise InputError(name, "this and another file disagree about which trials are genuine")
        joined[name] = replace(each, traits={heading: trait[each.ids] for heading, trait in traits.items()})
    return [joined.get(each.name, each) for each in matchers]


def side_by_side(matchers: Sequence[Scores]) -> tuple[np.ndarray, Scores]:
    """Joined matchers' scores as (trials, matchers), NaN where one lacks a trial; and those trials, unscored."""
    own_ids, lists = [each.ids for each in matchers if each.ids is not None], [m.pairs for m in matchers if m.pairs]
    ids = np.flatnonzero(np.bincount(np.concatenate(own_ids)))
    rows = [ids.searchsorted(each) for each in own_ids]
    values = np.full((len(ids), len(matchers)), np.nan)
    for column, (each, own) in enumerate(zip(matchers, rows, strict=True)):
        values[own, column] = each.values

    def gathered(arrays: Iterable[np.ndarray]) -> np.ndarray:
        return _gathered(len(ids), list(zip(rows, arrays, strict=True)))

    probes = replace(lists[0].probes, codes=gathered(each.probes.codes for each in lists))
    references = replace(lists[0].references, codes=gathered(each.references.codes for each in lists))
    traits = {
        heading: Trait(gathered(each.traits[heading].codes for each in matchers), trait.values)
        for heading, trait in matchers[0].traits.items()
    }
    genuine, pairs = gathered(each.genuine for each in matchers), Pairs(probes, references, lists[0].people)
    return values, Scores(FUSED, values[:, 0], genuine, pairs, True, traits, is_fusion=True, ids=ids)


def _count_in(keys: np.ndarray, ordered: np.ndarray) -> int:
    return int(np.count_nonzero(ordered[ordered.searchsorted(keys) % len(ordered)] == keys))


def _gathered(length: int, parts: Sequence[tuple[np.ndarray | None, np.ndarray]]) -> np.ndarray:
    whole = np.zeros((length, *parts[0][1].shape[1:]), parts[0][1].dtype)
    for rows, part in parts:
        whole[rows] = part
    return whole


def _recoded(matchers: Sequence[Scores]) -> list[Scores]:
    lists = [each.pairs for each in matchers if each.pairs]
    people = labelled(name for pairs in lists for name in pairs.people)
    recoded = np.split(people.codes, np.cumsum([len(pairs.people) for pairs in lists], dtype=int))
    probes = _merged([pairs.probes for pairs in lists], recoded)
    references = _merged([pairs.references for pairs in lists], recoded)
    return [
        replace(each, pairs=Pairs(both[0], both[1], people.names))
        for each, *both in zip(matchers, probes, references, strict=True)
    ]


def _merged(sides: Sequence[Side], people: Sequence[np.ndarray]) -> list[Side]:
    """The same sides over one list of names. `people` recodes each one's owners; the first to name an owner holds."""
    merged = labelled(name for side in sides for name in side.names)
    recoded = np.split(merged.codes, np.cumsum([len(side.names) for side in sides], dtype=int))
    owners = np.zeros(len(merged.names), np.int32)
    for side, names, persons in reversed(list(zip(sides, recoded, people, strict=False))):
        owners[names] = persons[side.owners]
    return [Side(names[side.codes], merged.names, owners) for side, names in zip(sides, recoded, strict=False)]


def _merged_traits(trials: int, matchers: Iterable[Scores]) -> dict[str, Trait]:
    """What one file says of a trial holds for the others too."""
    merged: dict[str, Trait] = {}
    for each in matchers:
        for heading, trait in each.traits.items():
            known = merged.get(heading) or Trait(np.zeros((trials, 2), np.int32), [""])
            values = labelled([*known.values, *trait.values])
            said = values.codes[len(known.values) :][trait.codes]
            known.codes[each.ids] = np.where(said > 0, said, known.codes[each.ids])
            merged[heading] = Trait(known.codes, values.names)
    return merged
