"""Following one face through a video, while watching the rest of the picture for a second."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np

from visavox.core import LipTrack, Progress, UnusableCaptureError, no_progress
from visavox.media import limits
from visavox.media.video.networks import Networks, crop_around, same_face
from visavox.media.video.pictures import Picture, Square, pictures

_SWEEP_S = 1.0  # every window is searched once in this time, a few windows each frame
_FINEST_WINDOW = 480  # pixels; the detector finds a face that fills about an eighth of its window
_OVERLAP = 0.3
_FRAMES_TO_CONFIRM = 3  # a second face must hold for this long, as a pattern may pass for one in a single frame


def track_video(path: Path, frames: int, progress: Progress = no_progress) -> LipTrack:
    """478 landmarks in pixels as shown (x right, y down, z away), for each of at most `frames` that shows the face."""
    limits.FRAMES.check(frames)
    tracker = _Tracker(Networks.of_this_thread())
    points, times, found = np.empty((frames, 478, 3), np.float32), np.empty(frames), 0
    for done, picture in zip(range(frames), pictures(path), strict=False):
        landmarks = tracker.follow(picture)
        if landmarks is not None:
            points[found], times[found] = landmarks, picture.time
            found += 1
        progress("Tracking", done + 1, frames)
    if not found:
        raise UnusableCaptureError("no face in view")
    return LipTrack(points[:found], times[:found], "video")


class _Tracker:
    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._faces: list[np.ndarray] = []  # the landmarks of each face in the last frame
        self._last_seen: Square | None = None
        self._crowded_frames = 0
        self._searched = 0  # windows so far

    def follow(self, picture: Picture) -> np.ndarray | None:
        """The landmarks of the only face, if this frame shows it."""
        crops = [crop_around(face) for face in self._faces]
        self._faces = []
        for crop in crops:
            self._admit(self._networks.landmarks(picture, crop))
        for window in self._windows_due(picture):
            for crop in self._networks.detect(picture, window):
                self._try_new(picture, crop)
        self._crowded_frames = self._crowded_frames + 1 if len(self._faces) > 1 else 0
        if self._crowded_frames >= _FRAMES_TO_CONFIRM:
            raise UnusableCaptureError("more than one face in view")
        if len(self._faces) != 1:
            return None
        self._last_seen = crop_around(self._faces[0])
        return self._faces[0]

    def _windows_due(self, picture: Picture) -> list[Square]:
        """All of them in the first frame, and then in turn. A lost face is also sought where it last was."""
        windows = _search_windows(picture.size)
        due = int(len(windows) * (1 + picture.time / _SWEEP_S))
        turns, self._searched = range(max(self._searched, due - len(windows)), due), due
        lost = [Square(self._last_seen.centre, 1.5 * self._last_seen.side)] if self._last_seen else []
        return ([] if self._faces else lost) + [windows[turn % len(windows)] for turn in turns]

    def _try_new(self, picture: Picture, crop: Square) -> None:
        if len(self._faces) < 2 and self._is_new(crop):
            rough = self._networks.landmarks(picture, crop)
            if rough is not None:  # the detector's box is loose, and would make this frame differ from the next
                self._admit(self._networks.landmarks(picture, crop_around(rough)))

    def _admit(self, landmarks: np.ndarray | None) -> None:
        if landmarks is not None and (not self._faces or self._is_new(crop_around(landmarks))):
            self._faces.append(landmarks)

    def _is_new(self, crop: Square) -> bool:
        return not any(same_face(crop, crop_around(face)) for face in self._faces)


@lru_cache(maxsize=8)
def _search_windows(size: complex) -> list[Square]:
    """The whole picture, then overlapping windows of half the side, and so on."""
    longest = max(size.real, size.imag)
    halvings = max(math.ceil(math.log2(longest / _FINEST_WINDOW)), 1)
    sides = [longest / 2**level for level in range(min(halvings, 3) + 1)]
    return [
        Square(complex(x, y), side)
        for side in sides
        for y in _centres(size.imag, side)
        for x in _centres(size.real, side)
    ]


def _centres(length: float, side: float) -> list[float]:
    if length <= side:
        return [length / 2]
    count = 1 + math.ceil((length - side) / (side * (1 - _OVERLAP)))
    return np.linspace(side / 2, length - side / 2, count).tolist()
