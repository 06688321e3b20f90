"""Any content ends in a canonical sample or an `InputError`, and what is written is what is read."""

import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from visavox import media
from visavox.core import Audio, InputError, LipTrack, Scan, Video
from visavox.media import read_as
from visavox.media.refusal import naming
from visavox.media.video.pictures import pictures

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
quick = settings(
    max_examples=40, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)

NAMES = """text.ply binary.ply ragged.ply mesh.obj mesh.off mesh.wrl mesh.glb text.stl binary.stl range.abs range.abs.gz
    range.bnt cloud.xyz cloud.csv cloud.npy cloud.npz ascii.pcd binary.pcd binary_compressed.pcd depth.png depth.json
    track.npy track.npz openface.csv sound.wav sound.flac sound.mp3 sound.m4a"""
WORDS = [b"", b"-1", b"0", b"nan", b"1e400", b"99999999999999999999", b"\n", b"\xff\xff\xff\x7f", b"\0\0\0\0"]
edits = st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 4, 10**6]), st.sampled_from(WORDS) | st.binary(max_size=4))


def assert_canonical_or_refused(source):
    try:
        sample = media.read(source)
        if isinstance(sample, Video):  # the decoder knows formats that nearly anything fits
            with naming(source):
                assert all(picture.rgba.shape[2] == 4 for picture in pictures(sample.path))
            return
    except InputError as error:
        assert error.cause.isprintable()
        return
    if isinstance(sample, Audio):
        assert (sample.rate, sample.samples.ndim, sample.samples.dtype) == (16_000, 1, np.float32)
        return
    assert np.isfinite(sample.points).all() and sample.points.shape[-1] == 3
    if isinstance(sample, LipTrack):
        assert len(sample.times) == len(sample.points) and (np.diff(sample.times) > 0).all()
    elif sample.triangles is not None:
        assert 0 <= sample.triangles.min() <= sample.triangles.max() < len(sample.points)


@pytest.mark.parametrize("name", NAMES.split())
@quick
@given(st.lists(edits, min_size=1, max_size=3))
def test_damaged_files(seeds, write, name, changes):
    content = seeds[name]
    for place, removed, inserted in changes:
        at = int(place * len(content))
        content = content[:at] + inserted + content[at + removed :]
    image = write("depth.png", seeds["depth.png"])
    write("depth.json", seeds["depth.json"])
    path = write(name, content)
    assert_canonical_or_refused(image if name == "depth.json" else path)


any_array = arrays.arrays(
    arrays.scalar_dtypes() | arrays.floating_dtypes(),
    st.sampled_from([(), (0,), (3,), (4, 3), (0, 3), (9, 2), (3, 68, 3), (0, 68, 3), (1, 68, 3)]),
)


@quick
@given(any_array, st.none() | any_array, st.integers(-1, 10**6))
def test_any_arrays(write, first, second, rate):
    for source in (Scan(first, None, second), LipTrack(first, second), Audio(first, rate), write("any.npy", first)):
        assert_canonical_or_refused(source)


@quick
@given(st.integers(0, 2**32), st.integers(3, 30), st.sampled_from(["ply", "obj", "off", "stl", "stl_ascii", "glb"]))
def test_meshes_written_by_trimesh(write, seed, count, kind):
    rng = np.random.default_rng(seed)
    mesh = trimesh.Trimesh(rng.normal(size=(count, 3)) * 100, rng.integers(count, size=(count, 3)), process=False)
    scan = read_as(write("mesh", mesh.export(file_type=kind)), Scan)
    np.testing.assert_allclose(scan.points[scan.triangles], mesh.triangles, atol=1e-4)
