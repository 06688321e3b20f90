"""Find the one face in a scan and turn it to the front."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from visavox.core import Scan, UnusableCaptureError
from visavox.face import grid
from visavox.face.fitting import Fitter
from visavox.face.relief import CERTAIN, LIKELY, face_evidence
from visavox.face.rendering import Rendering, render
from visavox.face.rigid import moved, origins_of
from visavox.face.sampling import Surface, other_scales, plausible_scales, surface_of, thinned
from visavox.face.search import Search

MIN_POINTS = 300
_WORTH_TRYING, _WORTH_TRYING_TOO = 0.22, 0.27  # a rough pose's agreement: for a first face, and for a second
_MAX_TRIES = 10
_BODY_MM = np.array([[0, 10, -85], [0, -130, -100]])  # the centres of head and neck, in the face's frame
_BODY_RADIUS_MM = 125.0
_FACE_REACH_MM = 135.0
_SAMPLE_SPACING_MM = 1.3


class _Find(NamedTuple):
    evidence: float
    face_from_scan: np.ndarray  # (3, 4)
    face: Rendering

    def elsewhere(self, poses: np.ndarray) -> np.ndarray:
        """Which of poses (poses, 3, 4) have their nose off this person's head and neck."""
        noses = moved(self.face_from_scan, origins_of(poses).T)
        return np.linalg.norm(noses - _BODY_MM[..., None], axis=1).min(axis=0) > _BODY_RADIUS_MM


class Poser:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        """From a face model's `mean_face` and `pose_modes`."""
        self._mean_face = arrays["mean_face"]
        self._planes = grid.planes_of(self._mean_face)
        self._search = Search(self._mean_face)
        self._fitter = Fitter(self._mean_face, arrays["pose_modes"])

    def pose(self, scan: Scan) -> Rendering:
        """The face's depth image, or `UnusableCaptureError` unless the scan holds exactly one face."""
        if len(scan.points) < MIN_POINTS:
            raise UnusableCaptureError(f"too few points for a face: {len(scan.points)}, need {MIN_POINTS}")
        likely: list[_Find] = []
        for finds in self._searches(scan):
            certain = [find for find in finds if find.evidence >= CERTAIN]
            if any(certain[0].elsewhere(find.face_from_scan[None]) for find in certain):
                raise UnusableCaptureError("more than one face in the scan")
            if certain:
                return certain[0].face
            likely += [find for find in finds if find.evidence >= LIKELY]
        if not likely:
            raise UnusableCaptureError(scan.suspicion or self._why_no_face(scan))
        return max(likely, key=lambda find: find.evidence).face

    def _why_no_face(self, scan: Scan) -> str:
        """A face at another scale is named but never used, since size is identity."""
        scan = thinned(scan)
        searches = {scale: next(self._search.rough_poses(surface_of(scan, scale))) for scale in other_scales(scan)}
        if found := [(fits[0], scale, poses[0]) for scale, (poses, fits) in searches.items() if len(poses)]:
            _, scale, pose = max(found, key=lambda each: each[0])
            if self._refine(surface_of(scan, scale), pose).evidence >= CERTAIN:
                return f"the scan's scale is wrong, at roughly {scale:.3g} mm a unit: export it in mm, cm or m"
        return "no face in the scan: found no nose with eye sockets"

    def _searches(self, scan: Scan) -> Iterator[list[_Find]]:
        for scale in plausible_scales(scan):
            surface = surface_of(scan, scale)
            for poses, agreements in self._search.rough_poses(surface):
                yield self._examine(surface, poses, agreements)

    def _examine(self, surface: Surface, poses: np.ndarray, agreements: np.ndarray) -> list[_Find]:
        """Refine the best distinct poses. Once a face is certain, look only for other heads."""
        finds: list[_Find] = []
        untried = agreements > _WORTH_TRYING
        while untried.any() and len(finds) < _MAX_TRIES:
            pose = poses[untried.argmax()]
            finds.append(find := self._refine(surface, pose))
            untried &= ~_alike(poses, pose)
            if find.evidence >= CERTAIN:
                untried &= find.elsewhere(poses) & (agreements > _WORTH_TRYING_TOO)
        return finds

    def _refine(self, surface: Surface, face_from_scan: np.ndarray) -> _Find:
        near = surface.near(origins_of(face_from_scan), _FACE_REACH_MM)
        points = moved(face_from_scan, near.sample(_SAMPLE_SPACING_MM))
        fit = self._fitter.fit(render(points, self._mean_face, self._planes).depth)
        skin = points.compress(~fit.covered.ravel()[grid.cells_of(points[0], points[1])], axis=1)
        face = render(moved(fit.correction, skin), self._mean_face, self._planes)
        return _Find(face_evidence(face, fit), fit.correction @ np.vstack([face_from_scan, [0, 0, 0, 1]]), face)


def _alike(poses: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Within about 20 degrees and 12 mm."""
    turns = np.linalg.norm(poses[..., :3] - pose[:, :3], axis=(1, 2))
    return (turns < 0.5) & (np.linalg.norm(origins_of(poses) - origins_of(pose), axis=1) < 12)
