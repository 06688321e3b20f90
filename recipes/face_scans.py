"""Simulated scans for training, far more varied than the benchmark's two sensors."""

import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from visavox.core import Scan

sys.path.append(str(Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parents[2] / "shared")) / "tools"))
import make_scans

ict = cache(make_scans.FaceModel)


@dataclass(frozen=True)
class Sensor:
    spacing_mm: float
    noise_mm: float
    warp_mm: float  # smooth, different in each scan
    yaw_degrees: float
    ripple_mm: float = 0.0  # noise shared by neighbouring samples, as in stereo and structured light
    step_mm: float = 0.0  # depth is rounded to this
    blur_mm: float = 0.0  # the sensor's own smoothing
    occlusion: float = 0.1  # the share of scans with a hand or hair in the way
    ragged: bool = False  # loses brows, eyes and edges, as laser scanners do
    meshed: bool = False


SENSORS = {
    "studio": Sensor(1.5, 0.25, 0.6, 12, occlusion=0),
    "kiosk": Sensor(2.0, 1.0, 0.9, 30, occlusion=0.3),
    "laser": Sensor(1.0, 0.12, 0.25, 45, ripple_mm=0.1, occlusion=0.05, ragged=True, meshed=True),
    "depth camera": Sensor(2.5, 0.6, 0.7, 30, ripple_mm=0.7, step_mm=2.0, blur_mm=2.5),
    "coarse mesh": Sensor(4.0, 0.2, 0.4, 20, blur_mm=1.5, meshed=True),
    "noisy": Sensor(3.0, 2.0, 1.0, 30, ripple_mm=0.4, occlusion=0.3),
}


def random_sensor(rng):
    def sometimes(chance, most):
        return rng.uniform(0, most) * (rng.uniform() < chance)

    spacing, noise = np.exp(rng.uniform(np.log([1.2, 0.1]), np.log([3.5, 1.6])))
    flaws = sometimes(0.4, 0.6), sometimes(0.3, 2.5), sometimes(0.3, 2.5)
    return Sensor(spacing, noise, rng.uniform(0.1, 1), 45, *flaws, occlusion=0.15, ragged=rng.uniform() < 0.4)


class Person:
    """A face from the ICT model, plus shape that the model cannot make, since real faces leave it too."""

    def __init__(self, rng, population=None):
        """People of one `population` (a seed) share a departure from the model's mean, as real groups do."""
        self.rng, self.face = rng, ict().neutral + _departure(rng, rng.uniform(0, 1))
        if population is not None:
            self.face += 0.7 * _departure(np.random.default_rng(population), 1.5)

    def scan(self, sensor, expression=None, turn=1.0):
        """`turn` scales the sensor's range of head poses."""
        rng, shape = self.rng, self._expressing(expression)
        shape = shape * rng.normal(1, 0.003, 3) + waves(shape, sensor.warp_mm, rng.uniform(80, 160), rng)
        angles = np.radians([sensor.yaw_degrees, 20, 15]) * rng.uniform(-turn, turn, 3)
        shape = (shape - shape[ict().nose]) @ make_scans.rotation(*angles).T
        size = int(340 / sensor.spacing_mm)
        centre = np.array([size / 2 + rng.uniform(), size / 2 + rng.uniform(), 0])
        depth = make_scans.depth_buffer(shape / sensor.spacing_mm + centre, ict().triangles, size) * sensor.spacing_mm
        x, y = np.meshgrid(*((np.arange(size) - middle) * sensor.spacing_mm for middle in centre[:2]))
        landmarks = shape[eye_and_brow_vertices()]
        depth = _measured(_surrounded(depth, x, y, sensor, rng), x, y, landmarks, sensor, rng)
        seen = np.isfinite(depth)
        points = np.stack([x[seen], y[seen], depth[seen] - 700], axis=1)
        return Scan(points, "mm", _triangles(depth, 5 * sensor.spacing_mm) if sensor.meshed else None)

    def _expressing(self, expression):
        rng, names = self.rng, np.array([name.split("_")[0] for name in ict().names])
        expression = expression or rng.choice([*make_scans.EXPRESSIONS, "any"], p=[0.2, 0.3, 0.13, 0.12, 0.25])
        if expression == "any":
            weights = np.isin(names, rng.choice(names, 5)) * rng.uniform(0.2, 0.8)
        else:
            weights = ict().weights(expression) * rng.uniform(0.5, 1.6 if expression == "smile" else 1.2)
        weights = weights * rng.uniform(0.5, 1.4, len(names)) + rng.exponential(0.03, len(names))
        weights += (names == "eyeBlink") * rng.uniform() * (rng.uniform() < 0.15)
        motion = np.tensordot((weights * (names != "mouthClose")).astype("f4"), ict().expression, 1)
        slip = waves(self.face, rng.uniform(0.08, 0.25), rng.uniform(50, 90), rng)
        return self.face + motion + np.linalg.norm(motion, axis=1, keepdims=True) * slip


def _departure(rng, novelty_mm):
    modelled = np.tensordot(rng.normal(size=len(ict().identity)).astype("f4"), ict().identity, 1)
    return modelled + waves(ict().neutral, novelty_mm, 80, rng) + waves(ict().neutral, 0.4 * novelty_mm, 35, rng)


@cache
def eye_and_brow_vertices():
    return np.load(make_scans.MODEL / "ict_face.npz")["landmarks68"][[37, 44, 18, 20, 23, 25]]


def waves(points, rms_mm, wavelength_mm, rng, count=20):
    """A smooth random displacement (points, 3)."""
    frequencies = rng.normal(0, 2 * np.pi / wavelength_mm / np.sqrt(3), (3, count)).astype("f4")
    phases = points.astype("f4") @ frequencies + rng.uniform(0, 2 * np.pi, count).astype("f4")
    return np.cos(phases) @ rng.normal(0, rms_mm * np.sqrt(2 / count), (count, 3)).astype("f4")


def _ripples(shape, sigma_cells, rng):
    field = gaussian_filter(rng.standard_normal(shape, "f4"), sigma_cells, truncate=2.5)
    return field / field.std()


def _surrounded(depth, x, y, sensor, rng):
    """Add hair, shoulders, and something in front of the face."""
    if rng.uniform() < 0.35:
        hair = y + rng.uniform(-0.4, 0.4) * x + x**2 / rng.uniform(80, 400) > rng.uniform(62, 110)
        strands = rng.uniform(2, 10) + _ripples(depth.shape, 2 / sensor.spacing_mm, rng) * rng.uniform(0.5, 3)
        depth = np.where(hair, depth + strands if rng.uniform() < 0.6 else np.nan, depth)
    if rng.uniform() < 0.25:
        depth = np.fmax(depth, np.where(y < -125 - x**2 / 700, -90 - x**2 / 400 - 0.6 * (y + 125), np.nan))
    if rng.uniform() < sensor.occlusion:
        across, up = rng.uniform(-55, 55), rng.choice([-1, 1]) * rng.uniform(50, 70) + 5
        covered = np.hypot((x - across) / rng.uniform(25, 50), (y - up) / rng.uniform(20, 35)) < 1
        depth = depth + covered * (rng.uniform(5, 22) + rng.normal(0, 0.04) * (x - across))
    return depth


def _measured(depth, x, y, landmarks, sensor, rng):
    """Add the sensor's own faults."""
    if sensor.blur_mm:
        seen, sigma = np.isfinite(depth), sensor.blur_mm / sensor.spacing_mm
        depth = gaussian_filter(np.nan_to_num(depth), sigma) / np.where(
            seen, gaussian_filter(seen * 1.0, sigma), np.nan
        )
    if sensor.ripple_mm:
        depth = depth + sensor.ripple_mm * _ripples(depth.shape, 3 / sensor.spacing_mm, rng)
    if sensor.ragged:
        slope = np.hypot(*np.gradient(depth, sensor.spacing_mm))
        depth[slope > rng.uniform(1.8, 4) + 0.4 * _ripples(depth.shape, 2 / sensor.spacing_mm, rng)] = np.nan
        for left, up, _ in landmarks:
            spot = ((x - left) / 9) ** 2 + ((y - up) / 4.5) ** 2 < rng.uniform(0.3, 1.5)
            depth[spot] += np.nan if rng.uniform() < 0.35 else rng.normal(0, 1)
    for left, up in rng.uniform(-80, 80, (3, 2)):
        depth[(x - left) ** 2 + (y - up) ** 2 < rng.uniform(2, 8) ** 2] = np.nan
    depth = depth + rng.normal(0, sensor.noise_mm, depth.shape)
    spikes = rng.uniform(size=depth.shape) < rng.uniform(0, 0.004)
    depth[spikes] += rng.normal(0, 15, spikes.sum())
    return np.round(depth / sensor.step_mm) * sensor.step_mm if sensor.step_mm else depth


def _triangles(depth, longest_mm):
    index = np.cumsum(np.isfinite(depth)) - 1
    cells = np.arange(depth.size).reshape(depth.shape)
    a, b, c, d = (part.ravel() for part in (cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]))
    corners = np.concatenate([[a, b, c], [b, d, c]], axis=1)
    return index[corners[:, np.ptp(depth.ravel()[corners], axis=0) < longest_mm].T]
