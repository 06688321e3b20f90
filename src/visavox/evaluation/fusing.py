"""The fusion of the chosen matchers: a fitted one, and the closed-set rules."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from visavox.core import InputError
from visavox.evaluation.joining import side_by_side
from visavox.evaluation.scores import FUSED, GALLERY, Scores
from visavox.evaluation.sets import Sets
from visavox.scoring import fusion, metrics, rules
from visavox.scoring.metrics import Rate

Rule = Callable[[np.ndarray], ArrayLike]
"""From supports (matchers, probes, people) to fused supports (probes, people)."""

_RULE_SCORES = 5_000_000  # the rules hold several copies of the whole matrix
_FEWEST_PEOPLE = 3  # two to fit on, and one to hold out
_FITTED = (
    "The fused score is a log-likelihood ratio: a sum of one rising curve for each of {}, by logistic regression. "
)
_FOLDS = (
    f"It is cross-validated over people in {fusion.FOLDS} folds: no score comes from a fit that saw its probe's person."
)


@dataclass(frozen=True)
class Fused:
    sets: Sets  # with the fusion last, if there is one
    members: Sequence[str] = ()  # the matchers in it
    method: str = ""  # empty unless it was fitted in this run
    rules: Mapping[str, Rate] = field(default_factory=dict)  # rank-1
    cautions: Sequence[str] = ()


def fuse(sets: Sets, chosen: Collection[str] = (), own_rules: Mapping[str, Rule] | None = None) -> Fused:
    """A fusion that came with the scores is kept if it is named `FUSED`. Otherwise one is fitted."""
    singles = [each for each in sets.test if not each.is_fusion]
    check_choice(chosen, [each.name for each in singles])
    wanted = [each for each in singles if each.name in chosen or not chosen]
    joined = [each for each in wanted if each.ids is not None]
    ranked = _rank1_by_rule(joined, own_rules or {}) if len(joined) > 1 else {}
    cautions = []
    if own_rules and not ranked:
        cautions.append(
            "Your rules were not run. They need two matchers or more, every probe against every enrolled person, and "
            f"at most {_RULE_SCORES:,} scores."
        )
    if len(wanted) < 2 or any(each.name == FUSED for each in sets.test):
        return Fused(sets, [], "", ranked, cautions)
    lacks = {each.name: _lack(each, sets) for each in wanted}
    members = [each for each in wanted if not lacks[each.name]]
    reasons = "; ".join(f"{name} {lack}" for name, lack in lacks.items() if lack)
    try:
        if len(members) < 2:
            raise ValueError(reasons)
        fitted, method = _fitted(members, sets)
    except ValueError as error:
        return Fused(sets, [], "", ranked, [*cautions, f"The matchers are not fused: {error}."])
    names = [each.name for each in members]
    cautions += [f"Left out of the fusion: {reasons}."] if reasons else []
    return Fused(fitted, names, _FITTED.format(", ".join(names)) + method, ranked, cautions)


def set_aside(matchers: Sequence[Scores], name: str = GALLERY) -> list[Scores]:
    """With the fusion that they came with under another name, so that `fuse` fits a new one."""
    return [replace(each, name=name) if each.name == FUSED else each for each in matchers]


def check_choice(chosen: Collection[str], names: Sequence[str]) -> None:
    for name in chosen:
        if name not in names:
            raise InputError("--fuse", f"no matcher is named {name!r}; there are {', '.join(names)}")
    if len(set(chosen)) == 1:
        raise InputError("--fuse", "name two matchers or more")


def _lack(scores: Scores, sets: Sets) -> str | None:
    training = sets.development.get(scores.name) if sets.development else scores
    if training is None:
        return "has no development set"
    if scores.ids is None or training.ids is None:
        return "shares too few named trials with the others"
    if len(np.unique(training.people[0][training.genuine & ~np.isnan(training.values)])) < _FEWEST_PEOPLE:
        return f"has genuine scores of fewer than {_FEWEST_PEOPLE} people"
    return None


def _fitted(members: Sequence[Scores], sets: Sets) -> tuple[Sets, str]:
    values, trials = side_by_side(members)
    if not sets.development:
        assert trials.pairs
        fused = fusion.cross_validated(
            values, trials.genuine, trials.pairs.probes.people, trials.pairs.references.people
        )
        return replace(sets, test=[*sets.test, replace(trials, values=fused)]), _FOLDS
    known, development = side_by_side([sets.development[each.name] for each in members])
    fitted = fusion.Fusion.fit(known, development.genuine)
    return Sets(
        [*sets.test, replace(trials, values=fitted.llr(values))],
        sets.development | {FUSED: replace(development, values=fitted.llr(known))},
        sets.cautions,
    ), "It is fitted on the development set alone."


def _rank1_by_rule(matchers: Sequence[Scores], own_rules: Mapping[str, Rule]) -> dict[str, Rate]:
    """On the probes of enrolled people. Empty unless each met every person, once."""
    values, trials = side_by_side(matchers)
    assert trials.pairs
    probes, rows = np.unique(trials.pairs.probes.codes, return_inverse=True)
    people, columns = np.unique(trials.pairs.references.people, return_inverse=True)
    if len(rows) != len(probes) * len(people) or values.size > _RULE_SCORES:
        return {}
    scores, truth = np.full((values.shape[1], len(probes), len(people)), np.nan), np.full(len(probes), -1)
    scores[:, rows, columns] = values.T
    truth[rows[trials.genuine]] = columns[trials.genuine]
    supports, truth = rules.to_supports(scores[:, truth >= 0]), truth[truth >= 0]
    # Leaving out a person's only probe leaves the rules on hard labels nothing to learn of them.
    usable = rules.RULES if np.bincount(truth).max() > 1 else rules.RULES[:-2]
    ours = {rule: Rate.of(metrics.ranks(rules.combine(rule, supports, truth), truth) == 1) for rule in usable}
    return ours | {n: Rate.of(metrics.ranks(_applied(n, rule, supports), truth) == 1) for n, rule in own_rules.items()}


def _applied(name: str, rule: Rule, supports: np.ndarray) -> np.ndarray:
    fused = np.asarray(rule(supports.copy()), np.float64)
    if fused.shape != supports.shape[1:]:
        raise InputError(name, f"the rule gave shape {fused.shape} for {supports.shape}; it must drop the first axis")
    return fused
