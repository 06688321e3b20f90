"""Decisions and scores to CSV: our own scores, which read back to the same figures, and bob's."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from visavox.core.spreadsheets import guard
from visavox.evaluation.scores import UNNAMED, Scores, Trait
from visavox.evaluation.tally import Decided

_NAMES = ("probe", "probe_person", "reference", "reference_person")
_BOB_NAMES = ("probe_template_id", "probe_subject_id", "bio_ref_template_id", "bio_ref_subject_id")
_BLOCK = 1 << 16

Column = tuple[np.ndarray, Sequence[str]]  # each trial's index into the names


def write_scores(path: Path, matchers: Sequence[Scores]) -> None:
    """A row for each matcher and trial."""
    named = any(scores.pairs for scores in matchers)
    traits = list(dict.fromkeys(heading for scores in matchers for heading in scores.traits))
    further = _quoted([f"{side}_{heading}" for heading in traits for side in ("probe", "reference")])
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(",".join(["matcher", *(_NAMES if named else ()), "genuine", "score", *further]) + "\n")
        for scores in matchers:
            matcher = np.broadcast_to(0, len(scores.values)), [scores.name]
            truth = scores.genuine.view(np.int8), ["0", "1"]
            unsaid = Trait(np.broadcast_to(0, (len(scores.values), 2)), [""])
            own = (scores.traits.get(heading, unsaid) for heading in traits)
            after = [(codes, trait.values) for trait in own for codes in trait.codes.T]
            before = [matcher, *(_named_columns(scores) if named else ()), truth]
            file.writelines(_blocks(before, scores.values, after))


def write_decisions(path: Path, decided: Sequence[Decided]) -> None:
    """A row a probe, or a row a pair of a trial list."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["person", "session", "outcome", "named", "reason", "enrolled", "right", "probe", "claimed"])
        for each in decided:
            said = each.person, each.session, each.outcome, each.named or "", each.reason
            rows.writerow(
                [*map(guard, said), int(each.enrolled), int(each.is_right), guard(each.probe), guard(each.claimed)]
            )


def write_bob(folder: Path, matchers: Sequence[Scores]) -> None:
    """A file a matcher. bob takes equal subjects for a genuine trial, so unnamed trials get stand-in subjects."""
    folder.mkdir(exist_ok=True)
    stems = [re.sub(r"[^\w-]+", "_", scores.name)[:100] for scores in matchers]
    for index, (stem, scores) in enumerate(zip(stems, matchers, strict=True)):
        clashes = sum(other.casefold() == stem.casefold() for other in stems) > 1
        if scores.pairs and np.array_equal(scores.pairs.same_person(), scores.genuine):
            columns = _named_columns(scores)
        else:
            trials, same = np.arange(len(scores.values)), np.broadcast_to(0, len(scores.values))
            probes = trials, [str(trial) for trial in trials]
            columns = [probes, (scores.genuine.view(np.int8), ["other", "same"]), (same, ["same"]), (same, ["same"])]
        path = folder / (f"{stem}.{index + 1}.csv" if clashes else f"{stem}.csv")
        with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(",".join(["probe_key", *_BOB_NAMES, "score"]) + "\n")  # bob's versions differ in the first two
            file.writelines(_blocks([columns[0], *columns], scores.values))


def _named_columns(scores: Scores) -> list[Column]:
    if not scores.pairs:
        return [(np.broadcast_to(0, len(scores.values)), [UNNAMED])] * len(_NAMES)
    columns = []
    for side in (scores.pairs.probes, scores.pairs.references):
        columns += [(side.codes, side.names), (side.codes, [scores.pairs.people[owner] for owner in side.owners])]
    return columns


def _blocks(before: Sequence[Column], values: np.ndarray, after: Sequence[Column] = ()) -> Iterator[str]:
    """Each name is quoted once, which is three times as fast as a CSV writer on every row."""
    quoted = [(codes, _quoted(names)) for codes, names in (*before, *after)]
    for start in range(0, len(values), _BLOCK):
        part = slice(start, start + _BLOCK)
        cells = [names[codes[part]].tolist() for codes, names in quoted]
        cells.insert(len(before), map(repr, values[part].tolist()))
        yield "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"


class _Echo:
    def write(self, line: str) -> str:
        return line.removesuffix("\r\n")


def _quoted(names: Sequence[str]) -> np.ndarray:
    writer = csv.writer(_Echo())
    return np.array([name and writer.writerow([guard(name)]) for name in names], object)
