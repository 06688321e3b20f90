"""One small valid file of each format. Every scan among them holds the same five points."""

import gzip
import io
import json
import struct

import av
import numpy as np
import trimesh
from PIL import Image
from pypcd4 import Encoding, PointCloud

POINTS = np.array([[1, 2, 3], [4.5, 2, 3], [4.5, -6, 3], [1, -6, 3.25], [2, 0, 9]])
POLYGONS = [[0, 1, 2, 3], [0, 1, 4]]
TRIANGLES = [[0, 1, 2], [0, 2, 3], [0, 1, 4]]
TRACK = np.arange(1, 1 + 2 * 68 * 3).reshape(2, 68, 3) / 4


def seed_files():
    mesh = trimesh.Trimesh(POINTS, TRIANGLES, process=False)
    files = {**_text_scans(), **_binary_scans(), **_tracks()}
    files |= {"binary.stl": mesh.export(file_type="stl"), "text.stl": mesh.export(file_type="stl_ascii")}
    files |= {"mesh.glb": mesh.export(file_type="glb"), "binary.ply": mesh.export(file_type="ply")}
    files |= {f"sound.{suffix}": _sound(*kind) for suffix, kind in _CODECS.items()}
    files["depth.png"] = _saved(Image.fromarray(np.full((3, 4), 800, np.uint16)).save, format="PNG")
    files["depth.json"] = json.dumps({"fx": 500, "fy": 400, "cx": 1, "cy": 2, "depth_unit": "mm"})
    files["range.abs.gz"] = gzip.compress(files["range.abs"].encode())
    return {name: content.encode() if isinstance(content, str) else content for name, content in files.items()}


def _lines(rows, before="", between=" ", after=""):
    return "".join(before + between.join(f"{value:g}" for value in row) + after + "\n" for row in rows)


def _ply_header(encoding):
    vertex = "element vertex 5\n" + "".join(f"property double {axis}\n" for axis in "xyz")
    return f"ply\nformat {encoding} 1.0\n{vertex}element face 2\nproperty list uchar int vertex_indices\nend_header\n"


def _text_scans():
    counted = _lines([len(polygon), *polygon] for polygon in POLYGONS)
    planes = np.column_stack([np.vstack([np.ones(5), POINTS.T]), [0, -999999, -999999, -999999]])
    vrml = f"coord Coordinate {{ point [\n{_lines(POINTS, after=',')}] }}\n"
    vrml += f"coordIndex [ {_lines(POLYGONS, '', ',', ' -1')}]"
    return {
        "text.ply": _ply_header("ascii") + _lines(POINTS) + counted,
        "mesh.obj": "mtllib skin.mtl\n" + _lines(POINTS, "v ") + "vt 0 0\nf 1/1 2/1 3/1 4/1\nf -5 -4 -1\n",
        "mesh.off": "OFF\n5 2 0\n" + _lines(POINTS) + counted,
        "mesh.wrl": "#VRML V2.0 utf8\nShape { geometry IndexedFaceSet {\n" + vrml + " } }\n",
        "range.abs": "2 rows\n3 columns\npixels (flag X Y Z):\n" + _lines(planes),
        "cloud.xyz": _lines(POINTS),
        "cloud.csv": "x,y,z\n" + _lines(POINTS, between=","),
    }


def _binary_scans():
    polygons = b"".join(struct.pack(f">B{len(polygon)}i", len(polygon), *polygon) for polygon in POLYGONS)
    planes = np.column_stack([np.vstack([POINTS.T, np.zeros((2, 5))]), np.full(5, -1e9)])
    cloud = PointCloud.from_xyz_points(np.tile(POINTS, (20, 1)))  # repeats, so that it does compress
    return {
        "ragged.ply": _ply_header("binary_big_endian").encode() + POINTS.astype(">f8").tobytes() + polygons,
        "range.bnt": struct.pack("<HHdH5sI", 2, 3, -1e9, 5, b"a.png", 30) + planes.tobytes(),
        "cloud.npy": _saved(np.save, POINTS),
        "cloud.npz": _saved(np.savez_compressed, points=POINTS, triangles=TRIANGLES),
        **{f"{name}.pcd": _saved(cloud.save, Encoding(name)) for name in ("ascii", "binary", "binary_compressed")},
    }


def _tracks():
    names = [f"{axis}_{landmark}" for axis in "xXYZ" for landmark in range(68)]
    rows = [[index, index / 25, 1, *np.zeros(68), *frame.T.ravel()] for index, frame in enumerate(TRACK)]
    return {
        "track.npy": _saved(np.save, TRACK),
        "track.npz": _saved(np.savez, points=TRACK, times=[0, 0.04], source="simulated"),
        "openface.csv": ", ".join(["frame", "timestamp", "success", *names]) + "\n" + _lines(rows, between=", "),
    }


_CODECS = {"wav": ("wav", "pcm_s16le"), "flac": ("flac", "flac"), "mp3": ("mp3", "mp3"), "m4a": ("mp4", "aac")}


def _sound(muxer, codec):
    content = io.BytesIO()
    with av.open(content, "w", format=muxer) as container:
        stream = container.add_stream(codec, 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.sin(np.arange(800, dtype=np.float32))[None] / 2, "flt", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return content.getvalue()


def _saved(save, *arguments, **options):
    content = io.BytesIO()
    save(content, *arguments, **options)
    return content.getvalue()
