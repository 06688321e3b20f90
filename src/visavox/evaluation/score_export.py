"""Scores to CSV: our own, which reads back to the same figures, and bob's."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from visavox.core.spreadsheets import guard
from visavox.evaluation.scores import UNNAMED, Scores

_NAMES = ("probe", "probe_person", "reference", "reference_person")
_BOB_NAMES = ("probe_template_id", "probe_subject_id", "bio_ref_template_id", "bio_ref_subject_id")
_BLOCK = 1 << 16


def write_scores(path: Path, matchers: Sequence[Scores]) -> None:
    """A row for each matcher and trial."""
    named = any(scores.pairs for scores in matchers)
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(",".join(["matcher", *(_NAMES if named else ()), "genuine", "score"]) + "\n")
        for scores in matchers:
            matcher = np.broadcast_to(0, len(scores.values)), [scores.name]
            truth = scores.genuine.view(np.int8), ["0", "1"]
            file.writelines(_blocks([matcher, *(_named_columns(scores) if named else ()), truth], scores.values))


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


def _named_columns(scores: Scores) -> list[tuple[np.ndarray, Sequence[str]]]:
    if not scores.pairs:
        return [(np.broadcast_to(0, len(scores.values)), [UNNAMED])] * len(_NAMES)
    columns = []
    for side in (scores.pairs.probes, scores.pairs.references):
        columns += [(side.codes, side.names), (side.codes, [scores.pairs.people[owner] for owner in side.owners])]
    return columns


def _blocks(columns: Sequence[tuple[np.ndarray, Sequence[str]]], values: np.ndarray) -> Iterator[str]:
    """Each name is quoted once, which is three times as fast as a CSV writer on every row."""
    quoted = [(codes, _quoted(names)) for codes, names in columns]
    for start in range(0, len(values), _BLOCK):
        part = slice(start, start + _BLOCK)
        cells = [names[codes[part]].tolist() for codes, names in quoted]
        yield "\n".join(map(",".join, zip(*cells, map(repr, values[part].tolist()), strict=True))) + "\n"


class _Echo:
    def write(self, line: str) -> str:
        return line.removesuffix("\r\n")


def _quoted(names: Sequence[str]) -> np.ndarray:
    writer = csv.writer(_Echo())
    return np.array([writer.writerow([guard(name)]) for name in names], object)
