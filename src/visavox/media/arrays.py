"""NumPy's .npy and .npz. The array's shape tells a cloud from a lip track. Nothing is ever unpickled."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from visavox.core import LipTrack, Scan
from visavox.core.media import LAYOUT_NAMES
from visavox.media import limits
from visavox.media.landmarks.canonical import sensor_of
from visavox.media.refusal import RefusalError, cut_short, excerpt, library_reading

_CLOUD_WIDTHS = range(3, 11)  # x, y, z, then perhaps normals and colours
_SMALLEST_RANGE_IMAGE = 120  # pixels a side
_NAMES = ("points", "vertices", "triangles", "faces", "unit", "times", "source")


def read_npy(path: Path) -> Scan | LipTrack:
    with path.open("rb") as file, library_reading("NPY"):
        points = _load(file, path.stat().st_size)
    is_range_image = points.ndim == 3 and min(points.shape[:2]) >= _SMALLEST_RANGE_IMAGE
    return Scan(points) if is_range_image and points.shape[1] not in LAYOUT_NAMES else _sample({"points": points})


def read_npz(path: Path) -> Scan | LipTrack:
    with library_reading("NPZ"), zipfile.ZipFile(path) as archive:
        members = {m.filename.removesuffix(".npy"): m for m in archive.infolist() if m.filename.endswith(".npy")}
        if not members:
            raise RefusalError("a zip archive or a spreadsheet, not a capture; unpack it, or save it as CSV")
        if members.keys() == {"arr_0"}:
            members = {"points": members["arr_0"]}
        if not members.keys() & {"points", "vertices"}:
            raise RefusalError(f"it has no array named points, only {excerpt(', '.join(members), 60)}")
        wanted = {name: members[name] for name in _NAMES if name in members}
        limits.FILE_BYTES.check(sum(member.file_size for member in wanted.values()))
        return _sample({name: _load(archive.open(member), member.file_size) for name, member in wanted.items()})


def _load(file: IO[bytes], size: int) -> np.ndarray:
    """NumPy allocates whatever a header claims, so the claim is checked first."""
    first_version = np.lib.format.read_magic(file) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise RefusalError("it holds pickled objects, which are never loaded; save plain arrays of numbers")
    needed = math.prod(shape) * max(dtype.itemsize, 1)
    limits.FILE_BYTES.check(needed)
    if dtype.itemsize and needed > size - file.tell():
        raise cut_short(f"it holds {size - file.tell():,} of its array's {needed:,} bytes")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def _sample(arrays: dict[str, np.ndarray]) -> Scan | LipTrack:
    points = arrays["points" if "points" in arrays else "vertices"]
    if points.ndim == 3:
        return LipTrack(points, arrays.get("times"), _text(arrays, "source") or sensor_of(points))
    if points.dtype.names and {"x", "y", "z"} <= set(points.dtype.names):
        points = np.stack([points[axis].ravel() for axis in "xyz"], axis=1)
    if points.ndim == 2 and len(points) == 3 and points.shape[1] not in _CLOUD_WIDTHS:
        points = points.T
    if points.ndim != 2 or points.shape[1] not in _CLOUD_WIDTHS:
        expected = "a cloud (points, 3) nor a lip track (frames, landmarks, 3)"
        raise RefusalError(f"an array of the shape {points.shape} is neither {expected}")
    return Scan(points[:, :3], _text(arrays, "unit"), arrays.get("triangles", arrays.get("faces")))


def _text(arrays: dict[str, np.ndarray], name: str) -> Any:
    if name not in arrays:
        return None
    if arrays[name].dtype.kind not in "US" or arrays[name].size != 1 or arrays[name].nbytes > 1024:
        raise RefusalError(f"its {name} must be one short string")
    return arrays[name].astype(str).item()
