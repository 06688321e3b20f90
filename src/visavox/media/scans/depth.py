"""A depth camera's 16-bit PNG, with the camera's intrinsics in a JSON file of the same stem."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL.PngImagePlugin import PngImageFile

from visavox.core import Scan
from visavox.media import limits
from visavox.media.companions import intrinsics_file
from visavox.media.refusal import RefusalError, excerpt, library_reading
from visavox.media.tables import column_key, is_number, to_number

_UNITS_A_METRE = {"m": 1, "cm": 100, "mm": 1000}
_LONGEST_JSON = 1 << 20
_DEPTH_MODE = "I;16"


def read_depth(path: Path) -> Scan:
    """Points in mm in the camera's axes: x right, y down, z away."""
    depth = _pixels(path)
    camera = _camera(path)
    fx, fy, cx, cy = _intrinsics(camera)
    size = (camera.get("width", depth.shape[1]), camera.get("height", depth.shape[0]))
    if size != depth.shape[::-1]:
        stated = excerpt(" x ".join(str(side).removesuffix(".0") for side in size))
        raise RefusalError(f"its JSON describes {stated} pixels, and the image has {depth.shape[1]} x {len(depth)}")
    rows, columns = np.nonzero(depth)
    units = _units_a_metre(camera)
    z = depth[rows, columns] * (1000 / (units or 1000))
    points = np.stack([(columns - cx) * z / fx, (rows - cy) * z / fy, z], axis=1)
    return Scan(points, "mm" if units else None, suspicion=_off_centre(cx, cy, *depth.shape[::-1]))


def _off_centre(cx: float, cy: float, width: int, height: int) -> str | None:
    """No reason to refuse the image, since a cropped one is off centre too."""
    if max(abs(cx / width - 0.5), abs(cy / height - 0.5)) < 0.1:
        return None
    return (
        f"the intrinsics seem to be those of another picture, as cx {cx:g} and cy {cy:g} are not the middle of "
        f"{width} x {height} pixels; scale fx, fy, cx and cy to the depth image"
    )


def _pixels(path: Path) -> np.ndarray:
    with library_reading("PNG"), PngImageFile(path) as image:  # reads only the header
        if image.mode != _DEPTH_MODE:
            raise RefusalError("an 8-bit picture, which holds no depth; a depth image is a 16-bit grey PNG")
        limits.DEPTH_PIXELS.check(image.width * image.height)
        return np.asarray(image)


def _camera(path: Path) -> dict[str, Any]:
    """The JSON beside an image, with its keys in lower case and without punctuation."""
    sidecar = intrinsics_file(path)
    if sidecar is None:
        raise RefusalError(f"a depth image needs its camera's fx, fy, cx and cy in {path.stem}.json beside it")
    try:
        with sidecar.open("rb") as file:
            camera = json.loads(file.read(_LONGEST_JSON), parse_int=float)
    except (ValueError, RecursionError) as error:
        raise RefusalError(f"{sidecar.name} is not valid JSON: {error}") from error
    if not isinstance(camera, dict):
        raise RefusalError(f"{sidecar.name} must hold one JSON object")
    return {column_key(key): _as_number(value) for key, value in camera.items()}


def _as_number(value: Any) -> Any:
    return to_number(value.strip()) if isinstance(value, str) and is_number(value.strip()) else value


def _intrinsics(camera: dict[str, Any]) -> list[float]:
    match camera:
        case {"fx": fx, "fy": fy, "cx": cx, "cy": cy} | {"fx": fx, "fy": fy, "ppx": cx, "ppy": cy}:
            values = [fx, fy, cx, cy]
        case {"intrinsicmatrix": [fx, 0, 0, _, fy, 0, cx, cy, 1]}:  # Open3D's, column by column
            values = [fx, fy, cx, cy]
        case _:
            raise RefusalError("its JSON needs fx, fy, cx and cy, or Open3D's column-major intrinsic_matrix")
    if not all(isinstance(value, float) and abs(value) < 1e9 for value in values) or min(fx, fy) < 1:
        raise RefusalError("its JSON's fx, fy, cx and cy must be numbers of pixels, with fx and fy at least 1")
    return values


def _units_a_metre(camera: dict[str, Any]) -> float | None:
    if "depthscale" in camera:
        scale = camera["depthscale"]
        if not (isinstance(scale, float) and 1 <= scale < 1e9):
            raise RefusalError("its JSON's depth_scale must be units a metre: 1000 for mm, not 0.001")
        return scale
    match camera.get("depthunit", camera.get("depthunits")):
        case None:
            return None
        case str(name) if name.strip().lower() in _UNITS_A_METRE:
            return _UNITS_A_METRE[name.strip().lower()]
        case float(metres) if 1e-9 < metres < 1:  # as RealSense states it
            return 1 / metres
    raise RefusalError("its JSON's depth_unit must be mm, cm or m, or a fraction of a metre such as 0.00025")
