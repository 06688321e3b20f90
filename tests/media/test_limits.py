"""A small file, or a lying header, must not cost much; and a file must not reach any other."""

import gzip
import io
import json
import struct
import tracemalloc
import zipfile
import zlib
from dataclasses import replace

import av
import numpy as np
import pytest

from visavox import media
from visavox.core import Audio, InputError, Scan
from visavox.media import limits
from visavox.media.tracks import read_track


def npy_header(shape):
    np.lib.format.write_array_header_1_0(
        content := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return content.getvalue()


def zipped(content):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("points.npy", content)
    return archive.getvalue()


def png_of_size(png, side):
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def glb_of_count(glb, count):
    contents = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])
    contents["accessors"] = [{**accessor, "count": count} for accessor in contents["accessors"]]
    text = json.dumps(contents).encode()
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text


LIES = {
    "binary.ply": lambda seed: seed.replace(b"vertex 5", b"vertex 4000000000"),
    "text.ply": lambda seed: seed.replace(b"face 2", b"face 4000000000"),
    "mesh.off": lambda seed: seed.replace(b"5 2 0", b"900000000 2 0"),
    "binary.stl": lambda seed: seed[:80] + struct.pack("<I", 16_000_000) + seed[84:],
    "binary.pcd": lambda seed: seed.replace(b"POINTS 100", b"POINTS 900000000"),
    "binary_compressed.pcd": lambda seed: seed[: (at := seed.index(b"ssed\n") + 9)] + b"\xff" * 4 + seed[at + 4 :],
    "range.abs": lambda seed: seed.replace(b"2 rows", b"900000000 rows"),
    "range.bnt": lambda seed: struct.pack("<HHdHI", 20_000, 20_000, 0, 0, 2_000_000_000),
    "cloud.npy": lambda seed: npy_header((10**10, 3)),
    "track.npz": lambda seed: zipped(npy_header((10**8, 68, 3))),
    "depth.png": lambda seed: png_of_size(seed, 60_000),
    "mesh.glb": lambda seed: glb_of_count(seed, 10**9),
}


@pytest.mark.parametrize("name", LIES)
def test_a_header_past_a_limit_is_refused_before_anything_is_allocated(seeds, write, cause, name):
    path = write(name, LIES[name](seeds[name]))
    assert "over the limit" in cause(path)  # also imports the reader
    tracemalloc.start()
    cause(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6


@pytest.mark.parametrize(("name", "size"), [("binary.ply", 200_000_001), ("sound.wav", 2_000_000_001)])
def test_file_size(seeds, write, cause, name, size):
    with (path := write(name, seeds[name])).open("r+b") as file:
        file.truncate(size)  # sparse
    assert f"limit of {size - 1:,} bytes" in cause(path)


def test_unpacked_size(seeds, write, cause, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", replace(limits.FILE_BYTES, most=100_000))
    assert "limit of 100,000 bytes" in cause(write("bomb.abs.gz", gzip.compress(seeds["range.abs"] + b" " * 200_000)))


def test_points_that_no_header_counts(write, cause):
    assert "2,000,000 points" in cause(write("many.xyz", b"1 2 3\n" * 2_100_000))
    assert "2,000,000 points" in cause(write("many.obj", b"v 1 2 3\n" * 2_100_000))
    assert "one point a line" in cause(write("endless.xyz", b"1 2 3 " * 100_000))
    assert "2,000,000 points" in cause(Scan(np.broadcast_to(1.0, (10**9, 3))))


@pytest.mark.parametrize("stated", [0, 8_000, 1801 * 8_000], ids=["unknown", "understated", "true"])
def test_duration_whatever_the_header_says(write, cause, stated):
    with av.open(content := io.BytesIO(), "w", format="flac") as container:
        stream = container.add_stream("flac", 8_000, layout="mono", options={"frame_size": "16000"})
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 1801 * 8_000), np.int16), "s16", "mono")
        frame.sample_rate, frame.pts = 8_000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    flac = content.getvalue()
    assert "1,800 seconds" in cause(write("long.flac", flac[:22] + struct.pack(">I", stated) + flac[26:]))


def test_real_use_is_within_the_limits(cause):
    assert len(media.read(Audio(np.zeros(600 * 16_000, np.int16), 16_000)).samples) == 600 * 16_000
    assert len(media.read(Scan(np.ones((500_000, 3)))).points) == 500_000
    assert "1,800 seconds" in cause(Audio(np.broadcast_to(0.0, 10**9), 16_000))


@pytest.mark.parametrize("size", [(5_000, 2_000), (7_000, 6_000)])
def test_frame_size(write, landmark_model, size):
    header = b"YUV4MPEG2 W%d H%d F25:1 Cmono\nFRAME\n" % size
    with (path := write("large.y4m", header)).open("r+b") as file:
        file.truncate(len(header) + size[0] * size[1])
    with pytest.raises(InputError, match="pixels in a frame"):
        read_track(path)


PLAYLISTS = {
    "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
    "list.ffconcat": "ffconcat version 1.0\nfile '{}'\n",
}


@pytest.mark.parametrize("name", PLAYLISTS)
def test_a_playlist_opens_nothing(seeds, write, cause, server, name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    server.files["/other.mp3"] = write("other.mp3", seeds["sound.mp3"]).read_bytes()
    with av.open(write(name, PLAYLISTS[name].format("other.mp3"))) as unguarded:
        assert unguarded.streams.audio
    for target in ("other.mp3", f"{server.url}/other.mp3"):
        text = PLAYLISTS[name].format(target)
        assert "playlist" in cause(write(name, text))
        cause(write(name, text + "#\1\n"))  # no longer plain text, so it reaches the decoder
    assert server.connections == 0


def test_a_url_is_only_a_file_name(cause, server):
    assert "no such file" in cause(f"{server.url}/sound.wav")
    assert server.connections == 0
