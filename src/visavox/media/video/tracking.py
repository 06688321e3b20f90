"""Following one face through a video, while watching the rest of the picture for a second."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from visavox.core import LipTrack, Progress, UnusableCaptureError, Video, no_progress
from visavox.media import limits
from visavox.media.subjects import SEVERAL_FACES, Box, subjects
from visavox.media.video.networks import MARGIN, Face, Networks, same_face
from visavox.media.video.pictures import Picture, Square, pictures, thinned

# The detector finds a face that fills about an eighth of its window, so smaller faces need smaller windows.
_FINEST_WINDOW = 480  # pixels
_WATCH_WINDOW = 3  # beside a tracked face, windows go down to this many times its size
_SWEEP_S = 1.0  # every window is searched once in this time, a few in each frame
_FEWEST_WINDOWS_A_SECOND = 3
_OVERLAP = 0.3
_MOST_FACES = 4
_FRAMES_TO_CONFIRM = 3  # a second face must hold for this long, as a pattern may pass for one in a single frame


def track_video(video: Video, progress: Progress = no_progress) -> LipTrack:
    """478 landmarks in pixels as shown (x right, y down, z away), for each frame that shows the face."""
    limits.FRAMES.check(frames := video.frames)
    points, times, found = np.empty((frames, 478, 3), np.float32), np.empty(frames), 0
    for done, (picture, face) in zip(range(frames), follow_face(video), strict=False):
        if face is not None:
            points[found], times[found] = face.landmarks, picture.time
            found += 1
        progress("Tracking", done + 1, frames)
    if not found:
        raise UnusableCaptureError("no face in view")
    return LipTrack(points[:found], times[:found], "video")


def follow_face(
    video: Video, period_at: Callable[[float], float] = lambda time: 0
) -> Iterator[tuple[Picture, Face | None]]:
    """Frames with the face that they are of, where one is seen. `period_at` thins them out."""
    tracker = _Tracker(Networks.of_this_thread())
    for picture in pictures(video.path, partial(thinned, period_at)):
        yield picture, tracker.follow(picture)


class _Tracker:
    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._faces: list[Face] = []
        self._last_seen: Square | None = None
        self._crowded_frames = 0
        self._time = -math.inf  # so that the first frame is searched all over
        self._turn = 0.0  # how far the search has gone round the windows

    def follow(self, picture: Picture) -> Face | None:
        earlier, self._faces = self._faces, []
        for face in earlier:
            self._admit(self._networks.face_in(picture, face.crop))
        self._search(picture, windows := self._windows_due(picture))
        if not self._faces and not self._last_seen:  # the camera may hang upside down
            self._search(picture, [Square(window.centre, -window.side) for window in windows])
        self._faces = [self._faces[index] for index in subjects([_box(face) for face in self._faces], picture.size)]
        self._crowded_frames = self._crowded_frames + 1 if len(self._faces) > 1 else 0
        if self._crowded_frames >= _FRAMES_TO_CONFIRM:
            raise UnusableCaptureError(SEVERAL_FACES)
        if len(self._faces) != 1:
            return None
        self._last_seen = self._faces[0].crop
        return self._faces[0]

    def _windows_due(self, picture: Picture) -> list[Square]:
        """The next few of the picture's windows. A lost face is also sought where it last was."""
        longest = max(picture.size.real, picture.size.imag)
        face_size = abs(self._faces[0].crop.side) / MARGIN if self._faces else 0
        finest = max(min(_FINEST_WINDOW, longest / 2), _WATCH_WINDOW * face_size)
        windows = _search_windows(picture.size, min(max(math.ceil(math.log2(longest / finest)), 0), 3))
        due = (picture.time - self._time) * max(len(windows) / _SWEEP_S, _FEWEST_WINDOWS_A_SECOND)
        first, self._turn, self._time = int(self._turn), self._turn + min(due, len(windows)), picture.time
        lost = [Square(self._last_seen.centre, 1.5 * self._last_seen.side)] if self._last_seen else []
        return ([] if self._faces else lost) + [windows[turn % len(windows)] for turn in range(first, int(self._turn))]

    def _search(self, picture: Picture, windows: list[Square]) -> None:
        for window in windows:  # a face that is found spares the search for far smaller ones
            largest = max((abs(face.crop.side) for face in self._faces), default=0)
            for crop in self._networks.detect(picture, window) if abs(window.side) >= largest else ():
                if len(self._faces) < _MOST_FACES and abs(crop.side) > largest / 2 and self._is_new(crop):
                    self._try_new(picture, crop)

    def _try_new(self, picture: Picture, crop: Square) -> None:
        if rough := self._networks.face_in(picture, self._networks.upright(picture, crop)):
            # The detector's box is loose, and would make this frame differ from the next.
            self._admit(self._networks.face_in(picture, rough.crop))

    def _admit(self, face: Face | None) -> None:
        if face and self._is_new(face.crop):
            self._faces.append(face)

    def _is_new(self, crop: Square) -> bool:
        return not any(same_face(crop, face.crop) for face in self._faces)


def _box(face: Face) -> Box:
    low, high = (complex(*corner(face.landmarks[:, :2], axis=0)) for corner in (np.min, np.max))
    return Box((low + high) / 2, high - low)


@lru_cache(maxsize=16)
def _search_windows(size: complex, halvings: int) -> list[Square]:
    """The whole picture, then overlapping windows of half the side, and so on."""
    sides = [max(size.real, size.imag) / 2**level for level in range(halvings + 1)]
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
