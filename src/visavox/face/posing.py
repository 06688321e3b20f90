"""Find the one face in a scan and turn it to the front."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from visavox.core import Scan, UnusableCaptureError
from visavox.face import grid
from visavox.face.icp import align
from visavox.face.noses import origins_of
from visavox.face.relief import Likeness, Relief
from visavox.face.rendering import Rendering, render
from visavox.face.sampling import Surface, plausible_scales, surface_of
from visavox.face.search import Search

MIN_POINTS = 300
_WORTH_TRYING, _WORTH_TRYING_TOO = 0.24, 0.32  # a rough pose's agreement: for a first face, and for a second
_MAX_TRIES = 8
_SAME_HEAD_MM = 110.0
_FACE_REACH_MM = 135.0
_SAMPLE_SPACING_MM = 1.3


class _Find(NamedTuple):
    likeness: Likeness
    nose: np.ndarray  # (3,) in the surface
    face: Rendering


class Poser:
    def __init__(self, mean_face: np.ndarray) -> None:
        self._mean_face = mean_face
        self._planes = grid.planes_of(mean_face)
        self._relief = Relief(mean_face)
        self._search = Search(self._planes, self._relief.salience)
        steady = grid.ellipse(30, 62, 58) & (np.abs(grid.X_MM) * 0.9 - 32 < grid.Y_MM)  # clear of mouth and cheeks
        self._steady_planes = np.where(steady[..., None], self._planes, np.float32(np.nan))

    def pose(self, scan: Scan) -> Rendering:
        """The face's depth image, or `UnusableCaptureError` unless the scan holds exactly one face."""
        if len(scan.points) < MIN_POINTS:
            raise UnusableCaptureError(f"too few points for a face: {len(scan.points)}, need {MIN_POINTS}")
        faces: list[_Find] = []
        for finds in self._searches(scan):
            certain = [find for find in finds if find.likeness.certain]
            if any(np.linalg.norm(find.nose - certain[0].nose) > _SAME_HEAD_MM for find in certain):
                raise UnusableCaptureError("more than one face in the scan")
            if certain:
                return certain[0].face
            faces += [find for find in finds if find.likeness.likely]
        if not faces:
            raise UnusableCaptureError("no face in the scan: found no nose with eye sockets")
        return max(faces, key=lambda find: find.likeness.evidence).face

    def _searches(self, scan: Scan) -> Iterator[list[_Find]]:
        for scale in plausible_scales(scan):
            surface = surface_of(scan, scale)
            for poses, agreements in self._search.rough_poses(surface):
                yield self._examine(surface, poses, agreements)

    def _examine(self, surface: Surface, poses: np.ndarray, agreements: np.ndarray) -> list[_Find]:
        """Refine the best distinct poses. Once a face is certain, look only for other heads."""
        finds: list[_Find] = []
        untried, noses = agreements > _WORTH_TRYING, origins_of(poses)
        while untried.any() and len(finds) < _MAX_TRIES:
            pose = poses[untried.argmax()]
            finds.append(find := self._refine(surface, pose))
            untried &= ~_alike(poses, pose)
            if find.likeness.certain:
                elsewhere = np.linalg.norm(noses - find.nose, axis=1) > _SAME_HEAD_MM
                untried &= elsewhere & (agreements > _WORTH_TRYING_TOO)
        return finds

    def _refine(self, surface: Surface, face_from_scan: np.ndarray) -> _Find:
        near = surface.near(origins_of(face_from_scan), _FACE_REACH_MM)
        points = _moved(face_from_scan, near.sample(_SAMPLE_SPACING_MM))
        rough = grid.points_of(render(points, self._mean_face, self._planes).depth)[::2].T
        fit = align(rough[None], self._steady_planes, np.eye(3, 4)[None, None], p_rate=0.8, iterations=15)
        correction = fit.target_from_cloud[0, 0]
        face = render(_moved(correction, points), self._mean_face, self._planes)
        nose = origins_of(correction @ np.vstack([face_from_scan, [0, 0, 0, 1]]))
        return _Find(self._relief.likeness(face), nose, face)


def _alike(poses: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Within about 20 degrees and 12 mm."""
    turns = np.linalg.norm(poses[..., :3] - pose[:, :3], axis=(1, 2))
    return (turns < 0.5) & (np.linalg.norm(origins_of(poses) - origins_of(pose), axis=1) < 12)


def _moved(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    return pose[:, :3] @ points + pose[:, 3:]
