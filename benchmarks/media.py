"""Reading files and tracking video on one core, beside the usual libraries."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import trimesh
from ai_edge_litert.interpreter import Interpreter
from clips import frames_of, on_canvas, write_video
from timing import SHARED, report, seconds

from visavox.core import Scan
from visavox.media import read_as
from visavox.media.tracks import read_track
from visavox.media.video.networks import LANDMARKER

GRID = SHARED / "data/video/grid"


def scans(folder):
    trimesh.PointCloud(np.random.default_rng(0).normal(size=(15_000, 3))).export(folder / "15000 points.ply")
    head = SHARED / "data/formats/scans/lee_perry_smith"
    for path in (folder / "15000 points.ply", *(head / name for name in ("lps_ascii.ply", "lps.obj", "lps.off"))):
        ours, peer = seconds(lambda p=path: read_as(p, Scan)), seconds(lambda p=path: trimesh.load(p, process=False))
        report(f"Read {path.name}", ours, "trimesh", peer)
    ours = cold("from visavox.media import read; read(path)", folder / "15000 points.ply")
    report(
        "Import, and read one PLY",
        ours,
        "trimesh",
        cold("from trimesh import load; load(path)", folder / "15000 points.ply"),
    )


def cold(statement, path):
    script = f"import sys, time, numpy; path = sys.argv[1]; start = time.process_time(); {statement}"
    return min(float(printed(f"{script}; print(time.process_time() - start)", path)) for _ in range(3))


def printed(script, path):
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True).stdout


def network_alone():
    graph = zipfile.ZipFile(LANDMARKER.find()).read("face_landmarks_detector.tflite")
    interpreter = Interpreter(model_content=graph, num_threads=1)
    interpreter.allocate_tensors()
    return seconds(interpreter.invoke, repeats=50)


def tracking(folder):
    images = frames_of(GRID / "s1/bbaf2n.mpg")
    close = (on_canvas((1920, 1080), (image.resize((1350, 1080)), (285, 0))) for image in images)
    far = (on_canvas((1920, 1080), (image, (1100, 400))) for image in images)
    videos = {
        "GRID, MPEG-1": GRID / "s1/bbaf2n.mpg",
        "GRID, VP9": GRID / "s2/sgii1n.webm",
        "1080p H.264, large face": write_video(folder / "close.mp4", close),
        "1080p H.264, small face": write_video(folder / "far.mp4", far),
    }
    for name, path in videos.items():
        each = seconds(lambda p=path: read_track(p), repeats=3) / len(read_track(path).points)
        report(f"Track a frame of {name} ({1 / each:.0f} a second)", each, "the network alone", network_alone())


def memory(folder):
    script = "import sys, visavox.media.tracks as tracks; tracks.read_track(sys.argv[1])"
    images = frames_of(GRID / "s1/bbaf2n.mpg")
    for repeats in (1, 20):
        path = write_video(folder / "long.mp4", images * repeats)
        peak = printed(f"{script}; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])", path)
        print(f"Peak memory to track {len(images) * repeats} frames: {int(peak) / 1024:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (scans, tracking, memory):
            part(Path(scratch))
