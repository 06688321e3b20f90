import gzip
import io
import json
import re
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import KDTree

from visavox import media
from visavox.core import InputError, Scan
from visavox.media import read_as

POINTS = np.array([[1, 2, 3], [4.5, 2, 3], [4.5, -6, 3], [1, -6, 3.25], [2, 0, 9]])
CORNERS = POINTS[[[0, 1, 2], [0, 2, 3], [0, 1, 4]]]
MESHES = ["text.ply", "binary.ply", "ragged.ply", "mesh.obj", "mesh.off", "mesh.wrl", "mesh.glb", "cloud.npz"]
MESHES += ["text.stl", "binary.stl"]
CLOUDS = ["range.abs", "range.abs.gz", "range.bnt", "cloud.xyz", "cloud.csv", "cloud.npy"]
CLOUDS += ["ascii.pcd", "binary.pcd", "binary_compressed.pcd"]
TEXTS = ["text.ply", "mesh.obj", "mesh.off", "mesh.wrl", "text.stl", "range.abs", "cloud.xyz", "cloud.csv", "ascii.pcd"]


def assert_seed(scan, name):
    np.testing.assert_array_equal(np.unique(scan.points, axis=0), np.unique(POINTS, axis=0))
    if name in MESHES:
        np.testing.assert_array_equal(scan.points[scan.triangles], CORNERS)
    else:
        assert scan.triangles is None


@pytest.mark.parametrize("name", MESHES + CLOUDS)
def test_content_decides_the_format(seeds, write, name):
    for called in (name, name.upper(), "blob", "wrong.wav", "wrong.stl", "wrong.csv"):
        assert_seed(read_as(write(called, seeds[name]), Scan), name)


@pytest.mark.parametrize("name", TEXTS)
def test_text_as_editors_save_it(seeds, write, name):
    text = seeds[name]
    for saved in (text.replace(b"\n", b"\r\n"), text.replace(b"\n", b"\r"), b"\xef\xbb\xbf" + text, text.rstrip()):
        assert_seed(read_as(write(name, saved), Scan), name)
    assert_seed(read_as(write(name, text.replace(b"\n", b"  \n\n")), Scan), name)


@pytest.mark.parametrize("name", sorted(set(MESHES + CLOUDS) - {"mesh.obj", "cloud.xyz", "cloud.csv"}))
def test_a_cut_file_says_so(seeds, write, cause, name):
    assert "cut short" in cause(write(name, seeds[name][: len(seeds[name]) * 85 // 100]))


@pytest.mark.parametrize("name", sorted(set(TEXTS) - {"cloud.csv"}))
def test_decimal_commas(seeds, write, name):
    text = re.sub(rb"(?<!V2)(?<=\d)\.(?=\d)", b",", re.sub(rb"(?m)^1 2 3,$", b"1.0 2.0 3.0,", seeds[name]))
    assert_seed(read_as(write(name, text), Scan), name)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"PK\3\4" + bytes(26) + b"head.usdc", "USDZ"),
        (b'#usda 1.0\ndef Points "head" { point3f[] points = [(1, 2, 3)] }', "USD"),
        (b"Kaydara FBX Binary  \0", "FBX"),
        (b'{"asset": {"version": "2.0"}, "accessors": []}', "glTF"),
        (b'<?xml version="1.0"?>\n<COLLADA version="1.4.1">', "COLLADA"),
        (b"ASTM-E57\1\0", "E57"),
    ],
)
def test_a_scan_format_that_is_not_read_is_named(write, cause, content, name):
    assert re.search(f" {name} .* PLY, OBJ or GLB", cause(write("blob", content)))


def test_a_ply_header_that_repeats_an_element(seeds, write, cause):
    assert "twice" in cause(write("twice.ply", seeds["text.ply"].replace(b"element face", b"element vertex")))


def test_missing_points_are_dropped_with_their_triangles():
    points = np.vstack([[np.nan, 1, 1], POINTS[:3], [0, 0, 0], [0, 0, 0], [1, np.inf, 1], [3e38, 0, 0], POINTS[4]])
    scan = media.read(Scan(points, "mm", np.array([[0, 1, 2], [1, 2, 3], [1, 4, 2], [1, 2, 8], [6, 7, 1]])))
    np.testing.assert_array_equal(scan.points, POINTS[[0, 1, 2, 4]])
    np.testing.assert_array_equal(scan.points[scan.triangles], CORNERS[[0, 2]])
    assert scan.unit == "mm"


def test_one_point_at_the_origin_among_the_others_is_not_filler():
    assert len(media.read(Scan(POINTS - POINTS[0])).points) == 5
    assert len(media.read(Scan(np.vstack([POINTS, [0, 0, 0]]))).points) == 5


def test_points_far_from_the_origin_keep_their_precision(write):
    np.testing.assert_array_equal(
        read_as(write("far.xyz", "665187.522077 5648349.895035 241.767693\n" * 3), Scan).points[0],
        [665187.522077, 5648349.895035, 241.767693],
    )


@pytest.mark.parametrize(
    ("scan", "expected"),
    [
        (Scan(np.ones((5, 2))), "shape (points, 3)"),
        (Scan([[1, 2, 3], [1, 2]]), "rectangular"),
        (Scan(POINTS.astype(complex)), "real numbers"),
        (Scan(POINTS, "inch"), "m, cm or mm"),
        (Scan(POINTS, None, np.array([[0, 1, 5]])), "not among the 5 points"),
        (Scan(POINTS, None, np.array([[0, 1, -1]])), "not among the 5 points"),
        (POINTS, "wrap an array"),
    ],
)
def test_faulty_arrays(cause, scan, expected):
    assert expected in cause(scan)


@pytest.mark.parametrize("array", [POINTS.T, np.hstack([POINTS, POINTS]), np.rec.fromarrays(POINTS.T, names="x,y,z")])
def test_cloud_array_shapes(write, array):
    np.testing.assert_array_equal(
        read_as(write("cloud.npy", np.tile(array, 1 + 2 * (len(array) == 3))), Scan).points[:5], POINTS
    )


def test_a_range_image_array_is_a_scan_and_pickles_are_refused(write, cause):
    assert len(read_as(write("range.npy", np.ones((120, 160, 3))), Scan).points) == 120 * 160
    assert "pickled" in cause(write("objects.npy", np.array([{}], object)))
    assert "neither a cloud" in cause(write("sound.npy", np.ones(100)))


@pytest.mark.parametrize(
    "text",
    [
        "id,z,y,x\n0,3,2,1\n1,6.5,5,4\n",
        "//X Y Z R G B\n1 2 3 9 9 9\n4 5 6.5 9 9 9\n",
        "x (mm);y (mm);z (mm)\n1;2;3\n4;5;6,5\n",
        '"1" "2" "3"\n"4" "5" "6.5"\n',
        '"1","2","3"\n"4","5","6.5"\n',
        "1,2,3,\n4,5,6.5,\n",
        "1 2 3;\n4 5 6.5;\n",
        "1 2 3,\n4 5 6.5,\n",
        "1; 2; 3;\n4; 5; 6,5;\n",
        "2\n1 2 3 255 0 0\n4 5 6.5 255 0 0\n",
    ],
)
def test_table_columns(write, text):
    np.testing.assert_array_equal(read_as(write("cloud.txt", text), Scan).points, [[1, 2, 3], [4, 5, 6.5]])


def test_a_table_is_not_guessed_at(write, cause):
    assert "head them" in cause(write("indexed.csv", "".join(f"{row},1,2,3\n" for row in range(9))))
    assert "not x, y and z" in cause(write("manifest.csv", "path,person,session,role\na.wav,ada,1,enroll\n"))
    for header in ("", "x,y,z\n"):
        assert "mark its decimals" in cause(write("commas.csv", header + "1,05,-2,25,3,50\n" * 3))
    assert "line 3" in cause(write("typo.xyz", "1 2 3\n1 2 3\n1 two 3\n1 2 3\n"))


def test_vrml_shapes_are_joined_and_texture_coordinates_ignored(write):
    shape = """IndexedFaceSet { texCoord TextureCoordinate { point [ 0 0, 1 1, 1 0 ] } texCoordIndex [ 2 2 2 -1 ]
        coordIndex [ 0 1 2 ] # point [ 9 9 9 ]
        coord DEF a Coordinate { point [ 1 0 %d 0 1 %d 1 1 %d ] } }"""
    scan = read_as(write("two.wrl", "#VRML V2.0 utf8\n" + shape % (1, 1, 1) + shape % (2, 2, 2)), Scan)
    assert scan.points[scan.triangles][..., 2].tolist() == [[1, 1, 1], [2, 2, 2]]


def test_glb_nodes_place_their_meshes(write):
    scene = trimesh.Scene()
    moved = trimesh.transformations.scale_and_translate(2, [10, 0, 0])
    scene.add_geometry(trimesh.Trimesh(POINTS, [[0, 1, 4]], process=False), transform=moved)
    np.testing.assert_allclose(
        read_as(write("moved.glb", scene.export(file_type="glb")), Scan).points, 2 * POINTS + [10, 0, 0]
    )


@pytest.mark.parametrize(
    ("accessor", "expected"), [({"normalized": True}, "KHR_mesh_quantization"), ({"sparse": {"count": 1}}, "sparse")]
)
def test_glb_that_would_be_misread_is_refused_by_name(seeds, write, cause, accessor, expected):
    end = 20 + int.from_bytes(seeds["mesh.glb"][12:16], "little")
    contents, body = json.loads(seeds["mesh.glb"][20:end]), seeds["mesh.glb"][end:]
    contents["accessors"][contents["meshes"][0]["primitives"][0]["attributes"]["POSITION"]] |= accessor
    text = json.dumps(contents).encode()
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(body), len(text), b"JSON")
    assert expected in cause(write("mesh.glb", header + text + body))


def test_glb_never_opens_a_buffer_that_it_names(write, cause, server):
    contents = json.dumps({"asset": {"version": "2.0"}, "buffers": [{"uri": server.url, "byteLength": 4}]}).encode()
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(contents), len(contents), b"JSON")
    assert "another file" in cause(write("linked.glb", header + contents))
    assert server.connections == 0


def png(pixels):
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG")
    return content.getvalue()


@pytest.mark.parametrize(
    ("camera", "z", "unit"),
    [
        ({"fx": 500, "fy": 400, "cx": 1, "cy": 2, "depth_unit": "mm"}, 4000, "mm"),
        ({"fx": 500, "fy": 400, "cx": 1, "cy": 2, "depth_scale": 8000}, 500, "mm"),
        ({"fx": 500, "fy": 400, "ppx": 1, "ppy": 2, "depth_units": 0.00025}, 1000, "mm"),
        ({"Fx": "500", "Fy": "400", "Cx": "1", "Cy": "2", "depthUnit": "0.0001"}, 400, "mm"),
        ({"width": 4, "height": 2, "intrinsic_matrix": [500, 0, 0, 0, 400, 0, 1, 2, 1]}, 4000, None),
    ],
)
def test_depth_image(write, camera, z, unit):
    write("depth.json", json.dumps(camera))
    scan = read_as(write("depth.png", png(np.array([[0, 0, 0, 0], [0, 0, 0, 4000]], np.uint16))), Scan)
    np.testing.assert_allclose(scan.points, [[2 * z / 500, -z / 400, z]])
    assert scan.unit == unit


@pytest.mark.parametrize(
    ("camera", "expected"),
    [
        (None, "depth.json beside it"),
        ("{", "not valid JSON"),
        ("[]", "one JSON object"),
        ('{"fx": 500}', "needs fx, fy, cx and cy"),
        ('{"intrinsic_matrix": [500, 0, 1, 0, 400, 2, 0, 0, 1]}', "column-major"),
        ('{"fx": 0, "fy": "a", "cx": NaN, "cy": 1}', "numbers of pixels"),
        ('{"fx": 5, "fy": 5, "cx": 1, "cy": 1, "depth_scale": 0.001}', "units a metre"),
        ('{"fx": 5, "fy": 5, "cx": 1, "cy": 1, "depth_unit": "ft"}', "mm, cm or m"),
        ('{"fx": 5, "fy": 5, "cx": 1, "cy": 1, "depthUnits": 1000}', "fraction of a metre"),
        ('{"fx": 5, "fy": 5, "cx": 1, "cy": 1, "width": 640, "height": 480}', "640 x 480"),
    ],
)
def test_faulty_intrinsics(seeds, write, cause, camera, expected):
    if camera:
        write("depth.json", camera)
    assert expected in cause(write("depth.png", seeds["depth.png"]))


def test_an_8_bit_picture_is_not_depth(seeds, write, cause):
    write("grey.json", seeds["depth.json"])
    assert "8-bit" in cause(write("grey.png", png(np.ones((4, 4), np.uint8))))


def test_gzip_holds_only_scans(seeds, write, cause):
    assert_seed(read_as(write("mesh.ply.gz", gzip.compress(seeds["binary.ply"])), Scan), "binary.ply")
    assert "unpack it" in cause(write("sound.wav.gz", gzip.compress(seeds["sound.wav"])))


def test_another_medium_than_the_one_asked_for(seeds, write):
    with pytest.raises(InputError, match="holds no 3D scan"):
        read_as(write("sound.wav", seeds["sound.wav"]), Scan)


@pytest.mark.parametrize("name", ["lps.obj", "lps.off", "lps.stl", "lps.wrl", "lps_ascii.ply", "lps_binary.ply"])
def test_a_real_head_agrees_with_trimesh(shared, name):
    folder = shared / "data/formats/scans/lee_perry_smith"
    scan, oracle = read_as(folder / name, Scan), trimesh.load_mesh(folder / "lps_binary.ply", process=False)
    np.testing.assert_allclose(scan.points[scan.triangles], oracle.triangles, atol=1e-3)


def test_range_formats_agree(shared):
    folder = shared / "data/formats/scans"
    head = [read_as(folder / f"lee_perry_smith/lps_made.{suffix}", Scan).points for suffix in ("abs", "bnt")]
    assert KDTree(head[0] - head[0].mean(axis=0)).query(head[1] - head[1].mean(axis=0))[0].max() < 0.01
    scene = [read_as(folder / "pcl" / name, Scan).points for name in ("person.pcd", "person_depth16.png")]
    np.testing.assert_allclose(scene[0] * 1000, scene[1], atol=6)  # the cloud's own centre is half a pixel away


def test_every_sample_scan_is_read_or_refused_with_its_cause(shared, cause):
    refusals = {"empty": "no points", "LICENSE": "no scan", "credits": "no scan", ".mtl": "materials", "json": "JSON"}
    for path in (shared / "data/formats/scans").glob("*/*"):
        expected = [why for part, why in refusals.items() if path.name.startswith(part) or path.name.endswith(part)]
        if expected:
            assert expected[0] in cause(path)
        else:
            assert len(read_as(path, Scan).points) >= 2
