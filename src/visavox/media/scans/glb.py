"""Binary glTF, through trimesh once its table of contents is known to be within the limits."""

import io
import json
import struct
from typing import Any

import numpy as np

from visavox.core import Scan
from visavox.media import limits
from visavox.media.refusal import RefusalError, cut_short, library_reading
from visavox.media.scans.polygons import joined

_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_MOST_PARTS = 2000


def parse_glb(content: bytes) -> Scan:
    """Every mesh, placed by its node. The unit is left open: glTF says metres, and exporters often write mm."""
    with library_reading("GLB"):
        size, json_size = struct.unpack_from("<8xII", content)
        if len(content) < size:
            raise cut_short(f"it holds {len(content):,} of its {size:,} bytes")
        _check_contents(json.loads(content[20 : 20 + json_size]))
        import trimesh  # takes half a second, so it waits for a file that passes

        scene = trimesh.load_scene(io.BytesIO(content), "glb", skip_materials=True, process=False)
        parts = [_placed(scene, node) for node in scene.graph.nodes_geometry]
    if not parts:
        raise RefusalError("it holds no points")
    points, triangles = joined(parts)
    return Scan(points, triangles=triangles)


def _check_contents(contents: dict[str, Any]) -> None:
    if _COMPRESSIONS.intersection(contents.get("extensionsRequired", ())):
        raise RefusalError("its mesh is compressed; export it without Draco or meshopt")
    if any(not buffer.get("uri", "data:").startswith("data:") for buffer in contents.get("buffers", ())):
        raise RefusalError("its points lie in another file, which is never opened; export one self-contained GLB")
    accessors, meshes, nodes = (contents.get(key, []) for key in ("accessors", "meshes", "nodes"))
    parts = [part for node in nodes[:_MOST_PARTS] if "mesh" in node for part in meshes[node["mesh"]]["primitives"]]
    if max(len(nodes), len(meshes), len(parts)) > _MOST_PARTS:
        raise RefusalError(f"over the limit of {_MOST_PARTS:,} parts in a scene; export the head alone")
    for index in (index for part in parts for index in (part["attributes"]["POSITION"], part.get("indices"))):
        _check_accessor({} if index is None else accessors[index])
    limits.POINTS.check(sum(abs(accessors[part["attributes"]["POSITION"]]["count"]) for part in parts))
    limits.TRIANGLES.check(sum(abs(accessors[part["indices"]]["count"]) for part in parts if "indices" in part) / 3)
    limits.FILE_BYTES.check(sum(abs(view["byteLength"]) for view in contents.get("bufferViews", ())))
    limits.FILE_BYTES.check(4 * sum(abs(accessor["count"]) for accessor in accessors))


def _check_accessor(accessor: dict[str, Any]) -> None:
    """trimesh would pass over these properties, and give wrong points."""
    if accessor.get("normalized"):
        raise RefusalError("its points are quantised (KHR_mesh_quantization); export it without quantisation")
    if "sparse" in accessor:
        raise RefusalError("its mesh is held in sparse accessors; export it without them, or as PLY or OBJ")


def _placed(scene: Any, node: str) -> tuple[np.ndarray, np.ndarray]:
    scene_from_part, name = scene.graph[node]
    part = scene.geometry[name]
    with np.errstate(all="ignore"):
        points = np.asarray(part.vertices) @ scene_from_part[:3, :3].T + scene_from_part[:3, 3]
    return points, np.asarray(getattr(part, "faces", ()), np.int64).reshape(-1, 3)
