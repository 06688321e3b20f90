"""Whether a face's shape is the person's own. Whatever two scans share besides would raise a stranger's score."""

import numpy as np

from visavox.core.model import SHIPPED
from visavox.face import grid

FILE = SHIPPED / "face_artefacts.npz"

_MOST_SMOOTHING, _MOST_MASK = 0.72, 0.6  # each detector reads 0 on the average face, and 1 with its artefact
_MOST_LIKE_LANDMARKS = 0.38  # a cosine; about 0.6 for such a mesh, and up to 0.3 for a scan
_LEAST_DETAIL = 8.0  # a squared length; an ordinary face has about 25
_MOST_OF_A_FACE_MM2 = 9_000


class Artefacts:
    def __init__(self, modes: np.ndarray) -> None:
        with np.load(FILE) as arrays:
            self._detectors, self._whitening, self._detail = (
                modes.astype(np.float32) @ arrays[name].astype(np.float32)
                for name in ("detectors", "whitening", "detail")
            )
            self._landmarks, self._usual_detail = arrays["landmarks"], arrays["usual_detail"]

    def found_in(self, coefficients: np.ndarray, surface: bytes) -> str | None:
        """Why a face is not to be used, if it is not. Takes its shape coefficients and its packed depth image."""
        smoothing, mask = coefficients @ self._detectors
        whitened, detail = coefficients @ self._whitening, coefficients @ self._detail - self._usual_detail
        if smoothing > _MOST_SMOOTHING:
            return "the scan has been smoothed or thinned too much; export it with less filtering"
        if whitened @ self._landmarks > _MOST_LIKE_LANDMARKS * np.linalg.norm(whitened):
            return "the scan looks fitted to a picture's landmarks, not measured; use the picture itself"
        if mask > _MOST_MASK:
            return "something covers the nose and mouth"
        seen = min(1.0, np.isfinite(grid.unpack(surface)).sum() * grid.CELL_MM**2 / _MOST_OF_A_FACE_MM2)
        if detail @ detail * seen**2 < _LEAST_DETAIL:  # a small piece of a face is more easily like another's
            return "the scan holds too little of the person's own shape: it is cropped, or fitted from a generic face"
        return None
