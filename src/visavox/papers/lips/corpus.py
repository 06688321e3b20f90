"""A folder of speakers as the paper's sequences, and its two splits."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from visavox.core import InputError, Progress
from visavox.datasets.manifest import read_rows
from visavox.datasets.workers import Workers
from visavox.lips.sequence import paper_sequence
from visavox.training.lips.tracks import Track, read_tracks

MIN_TRACKS = 4  # of each speaker
_TRAINING_SHARE = 120 / 146
_SHARED_TEXT = 1.25  # sentences are everyone's when there are at most this many names for each of one speaker's files


class Split(StrEnum):
    INDEPENDENT = "text_independent"  # the first sentences train, the last test
    DEPENDENT = "text_dependent"  # each speaker's own random choice


@dataclass(frozen=True, eq=False)
class Corpus:
    sequences: np.ndarray  # (clips, 28, 200, 3) mm; a long track gives several clips
    speakers: np.ndarray  # (clips,) numbered from 0
    sentences: np.ndarray  # (clips,) numbered from 0
    shared_text: bool  # whether a sentence's number means the same for every speaker
    simulated: bool
    example: Path  # a track to draw
    left_out: int = 0  # files

    @property
    def people(self) -> int:
        return int(self.speakers.max()) + 1

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for array in (self.sequences, self.speakers, self.sentences):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def training_mask(self, split: Split, seed: int = 0) -> np.ndarray:
        """Which clips (clips,) train. All clips of one track fall on the same side."""
        if split == Split.INDEPENDENT and self.shared_text:
            return self.sentences < _training_count(self.sentences.max() + 1)
        mask, random = np.zeros(len(self.speakers), bool), np.random.default_rng(seed)
        for speaker in range(self.people):
            own = self.speakers == speaker
            spoken = np.unique(self.sentences[own])
            order = random.permutation(spoken) if split == Split.DEPENDENT else spoken
            mask[own] = np.isin(self.sentences[own], order[: _training_count(len(order))])
        return mask


def _training_count(sentences: int) -> int:
    return min(sentences - 1, round(sentences * _TRAINING_SHARE))


def read_corpus(source: Path, workers: Workers, progress: Progress) -> Corpus:
    """Files of the same name are taken to be the same sentence."""
    rows = read_rows(source)
    found = list(read_tracks(rows, paper_sequence, workers, progress))
    counts = Counter(track.row.person for track in found)
    people = {name: number for number, name in enumerate(name for name in counts if counts[name] >= MIN_TRACKS)}
    if len(people) < 2:
        raise InputError(source, f"{len(people)} speakers have {MIN_TRACKS} or more usable lip tracks; need 2")
    tracks = [track for track in found if track.row.person in people]
    sentences, shared_text = _sentence_numbers(tracks, max(counts.values()))
    clips = [len(track.windows) for track in tracks]
    return Corpus(
        np.stack([window for track in tracks for window in track.windows]),
        np.repeat([people[track.row.person] for track in tracks], clips),
        np.repeat(sentences, clips),
        shared_text,
        any(track.source == "simulated" for track in tracks),
        tracks[0].row.path,
        len(rows) - len(tracks),
    )


def _sentence_numbers(tracks: Sequence[Track[np.ndarray]], most_tracks: int) -> tuple[list[int], bool]:
    stems = [track.row.path.stem for track in tracks]
    names = sorted(set(stems), key=lambda name: (len(name), name))  # 9 before 10
    if not most_tracks <= len(names) <= _SHARED_TEXT * most_tracks:
        return list(range(len(tracks))), False
    numbers = {name: number for number, name in enumerate(names)}
    return [numbers[stem] for stem in stems], True
