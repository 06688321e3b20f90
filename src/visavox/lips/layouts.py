"""From any known landmark layout to the 10 x 20 lip lattice.

Rows run from the top of the upper lip to the bottom of the lower lip, five a lip. Columns run from the speaker's
right corner to the left, which is left to right in a picture.
"""

from dataclasses import dataclass

import numpy as np

from visavox.core import LipTrack, UnusableCaptureError
from visavox.core.media import KINECT_LANDMARKS, LAYOUT_NAMES

ROWS, COLUMNS = 10, 20
POINTS = ROWS * COLUMNS

_EYE_SPAN_MM = 90.0  # between an adult's outer eye corners
_MOUTH_WIDTH_MM = 50.0
_PLAUSIBLE_WIDTH_MM = (25.0, 100.0)
_PLAUSIBLE_EYE_SPAN = (0.8, 4.0)  # in mouth widths
_NOSE_LENGTH, _LEAST_NOSE_DEPTH = (0.39, 0.74), 0.04  # in eye spans; MediaPipe gives 0.46 to 0.64, and about 0.19
_TO_PIXELS = "multiply x and z by the picture's width, and y by its height"


@dataclass(frozen=True)
class Layout:
    """Where the lips and the rigid parts of the face lie among one tracker's landmarks."""

    contours: tuple[tuple[int, ...], ...]  # outer upper, inner upper, inner lower, outer lower; corner to corner
    rigid: tuple[int, ...]  # the outer eye corners first, then more points that speech does not move
    metric: bool = True


_MULTI_PIE = Layout(
    ((48, 49, 50, 51, 52, 53, 54), (60, 61, 62, 63, 64), (60, 67, 66, 65, 64), (48, 59, 58, 57, 56, 55, 54)),
    rigid=(36, 45, 39, 42, 27, 30, 33),
)
_MEDIAPIPE = Layout(
    (
        (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291),
        (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308),
        (78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308),
        (61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291),
    ),
    rigid=(33, 263, 133, 362, 168, 1, 2),
    metric=False,
)
_KINECT = Layout(((687, 19, 91), (687, 1072, 91), (687, 10, 91), (687, 8, 91)), rigid=(1117, 469, 843, 210, 24, 18, 14))
LAYOUTS = {68: _MULTI_PIE, 468: _MEDIAPIPE, 478: _MEDIAPIPE, KINECT_LANDMARKS: _KINECT}


def lattice(points: np.ndarray) -> np.ndarray:
    """The lip lattice (frames, 200, 3) of landmarks (frames, landmarks, 3), in their own coordinates."""
    landmarks = points.shape[1]
    if landmarks == POINTS:
        return points
    if landmarks not in LAYOUTS:
        known = ", ".join(map(str, LAYOUT_NAMES))
        raise UnusableCaptureError(f"unknown landmark layout: {landmarks} points, need one of {known}")
    if landmarks == KINECT_LANDMARKS:
        return _kinect_lattice(points)
    return _between([_polyline(len(edge)) @ points[:, edge] for edge in LAYOUTS[landmarks].contours])


def in_millimetres(track: LipTrack) -> tuple[np.ndarray, np.ndarray | None]:
    """The lattice (frames, 200, 3) in mm, and the face's rigid points (frames, 7, 3) if the track has them."""
    points = np.asarray(track.points)
    lips = lattice(points).astype(np.float32, copy=False)
    width = float(np.median(np.linalg.norm(lips[:, COLUMNS - 1] - lips[:, 0], axis=1)))
    if width == 0:
        raise UnusableCaptureError("the landmarks do not form a mouth")
    layout = LAYOUTS.get(points.shape[1])
    from_picture = track.source == "video" or (layout is not None and not layout.metric)
    if from_picture and _are_normalised(lips, width):
        raise UnusableCaptureError(f"the landmarks are normalised from 0 to 1, and so stretched: {_TO_PIXELS}")
    if layout is not None:
        rigid = points[:, layout.rigid].astype(np.float32)
        eye_span = np.linalg.norm(rigid[:, :1] - rigid[:, 1:2], axis=2, keepdims=True)  # (frames, 1, 1)
        if _PLAUSIBLE_EYE_SPAN[0] < np.median(eye_span) / width < _PLAUSIBLE_EYE_SPAN[1] and eye_span.all():
            if layout is _MEDIAPIPE and not _in_proportion(rigid / eye_span):
                raise UnusableCaptureError(f"the landmarks are stretched or flat: if normalised, {_TO_PIXELS}")
            # A picture has no size of its own, and its scale changes as the speaker leans in.
            scale = _EYE_SPAN_MM / eye_span if from_picture else _mm_per_unit(width)
            return lips * scale, rigid * scale
    return lips * _mm_per_unit(width), None


def _are_normalised(lips: np.ndarray, width: float) -> bool:
    """The picture's shape is then lost, and faces differ too much to tell a square one from 4:3."""
    mouth = np.median(lips[:, :: COLUMNS - 1], axis=0)
    return bool(((mouth[:, :2] > 0) & (mouth[:, :2] < 1)).all() and np.abs(mouth[:, 2]).max() < 3 * width)


def _in_proportion(rigid: np.ndarray) -> bool:
    """Of rigid points (frames, 7, 3) in eye spans."""
    right_eye, left_eye, _, _, bridge, tip, base = rigid.transpose(1, 0, 2)
    length = np.median(np.linalg.norm(bridge - base, axis=1))
    depth = np.median(np.abs(np.vecdot(np.cross(left_eye - right_eye, base - right_eye), tip - base))) / length
    return bool(_NOSE_LENGTH[0] < length < _NOSE_LENGTH[1] and depth > _LEAST_NOSE_DEPTH)


def _mm_per_unit(mouth_width: float) -> float:
    """A power of ten where one fits, because size is identity. Any other unit gets a typical mouth."""
    decimal = float(10 ** np.round(np.log10(_MOUTH_WIDTH_MM / mouth_width)))
    fits = _PLAUSIBLE_WIDTH_MM[0] <= decimal * mouth_width <= _PLAUSIBLE_WIDTH_MM[1]
    return decimal if fits else _MOUTH_WIDTH_MM / mouth_width


def _polyline(knots: int) -> np.ndarray:
    """Weights (20, knots) that sample a contour evenly by index."""
    at = np.linspace(0, knots - 1, COLUMNS)
    return np.maximum(0, 1 - np.abs(at[:, None] - np.arange(knots)))


def _between(edges: list[np.ndarray]) -> np.ndarray:
    """The lattice (frames, 200, 3) spanned by four contours (frames, 20, 3)."""
    lips = [np.linspace(top, bottom, ROWS // 2, axis=1) for top, bottom in (edges[:2], edges[2:])]
    return np.concatenate(lips, axis=1).reshape(-1, POINTS, 3)


def _kinect_lattice(points: np.ndarray) -> np.ndarray:
    """Kinect names only a contour's ends and middle: draw arcs through those and follow the nearest vertices."""
    contours = _KINECT.contours
    gap = np.linalg.norm(points[:, contours[1][1]] - points[:, contours[2][1]], axis=1)
    face = points[gap.argmax()]  # parted lips, so that no row follows the other lip's vertices
    across = np.linspace(-1, 1, COLUMNS)
    parabola = np.column_stack([across * (across - 1) / 2, 1 - across**2, across * (across + 1) / 2])
    wanted = _between([parabola @ face[None, edge] for edge in contours])[0]
    distance = np.linalg.norm(wanted[:, None] - face, axis=2)
    nearest = distance.argsort(axis=1)[:, :3]
    weights = 1 / (np.take_along_axis(distance, nearest, axis=1) + 1e-9)
    return np.einsum("pk,fpkc->fpc", weights / weights.sum(axis=1, keepdims=True), points[:, nearest])
