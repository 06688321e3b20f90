"""Rebuild models/face_shapes.npz: the mean face, and the shape modes and smile that the demo draws people from.

python recipes/face_shapes.py
"""

import numpy as np
from face_scans import make_scans
from scipy.spatial.transform import Rotation

from visavox.core.model import SHIPPED
from visavox.face import grid

SEED, PEOPLE, MODES, POSE_MODES = 100, 600, 48, 40
OUTLINE = grid.ellipse(8, 72, 86) & (np.abs(grid.X_MM) < 66) & (np.abs(grid.X_MM) * 1.1 - 98 < grid.Y_MM)


def front_view(ict, vertices):
    """The depth image of a face, after fitting its nose, eyes and brow rigidly to the neutral face's."""
    neutral = ict.neutral - ict.neutral[ict.nose]
    steady = (np.linalg.norm(neutral - [0, 30, -20], axis=1) < 55) & (neutral[:, 1] > -10)
    centred = vertices - vertices[steady].mean(axis=0)
    turn, _ = Rotation.align_vectors(neutral[steady] - neutral[steady].mean(axis=0), centred[steady])
    posed = turn.apply(centred) + neutral[steady].mean(axis=0) - [grid.X_MM[0, 0], grid.Y_MM[0, 0], 0]
    return make_scans.depth_buffer(posed / grid.CELL_MM, ict.triangles, grid.ROWS)[:, : grid.COLUMNS] * grid.CELL_MM


def filled(images):
    """Gaps take the values about them."""
    seen = np.isfinite(images)
    return np.where(seen, images, grid.blur(np.nan_to_num(images), 3.0) / (grid.blur(seen * 1.0, 3.0) + 1e-9))


def principal_modes(images, count):
    """Each is one standard deviation long."""
    _, spreads, modes = np.linalg.svd(images.reshape(len(images), -1), full_matrices=False)
    return (modes[:count] * spreads[:count, None] / np.sqrt(len(images))).reshape(count, *images.shape[1:])


def main():
    ict, rng = make_scans.FaceModel(), np.random.default_rng(SEED)
    faces = ict.neutral + np.tensordot(rng.normal(size=(PEOPLE, len(ict.identity))).astype("f4"), ict.identity, 1)
    smile = np.tensordot(ict.weights("smile"), ict.expression, 1)
    views = filled(np.array([front_view(ict, face) for face in faces]))
    smiles = filled(np.array([front_view(ict, face + smile) for face in faces[:100]])) - views[:100]
    mean = np.median(np.concatenate([views, views[..., ::-1]]), axis=0)
    changes = np.clip(views - mean, -12, 12) * OUTLINE  # beyond that, a ray has missed the jaw and met the neck
    moods = [ict.weights(name) * rng.uniform(0.5, 1.3) for name in rng.choice(list(make_scans.EXPRESSIONS), PEOPLE)]
    motions = np.tensordot((moods + rng.exponential(0.08, np.shape(moods))).astype("f4"), ict.expression, 1)
    expressive = filled(np.array([front_view(ict, face) for face in faces + motions]))
    heights = np.clip(
        (np.concatenate([expressive, expressive[..., ::-1]]) - mean) * grid.planes_of(mean)[..., 2], -12, 12
    )
    np.savez_compressed(
        SHIPPED / "face_shapes.npz",
        mean_face=np.where(OUTLINE, mean, np.nan).astype(np.float32),
        modes=(np.round(principal_modes(changes, MODES) * 64) / 64).astype(np.float16),
        pose_modes=principal_modes(grid.halved(np.nan_to_num(heights) * OUTLINE), POSE_MODES).astype(np.float16),
        smile=(np.median(smiles, axis=0) * OUTLINE).astype(np.float16),
    )


if __name__ == "__main__":
    main()
