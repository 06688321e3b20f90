"""The commands that work through many files, at two sizes ten times apart. CPU time, and peak memory."""

import tempfile
from pathlib import Path

import numpy as np
from inputs import command, scan
from timing import SHARED

from visavox.demo.story import write_ply


def measure(label, *arguments):
    elapsed_s, peak_mb = command(*arguments)
    print(f"| {label} | {elapsed_s:.1f} | {peak_mb:.0f} |", flush=True)


def write_scans(folder, people, names):
    for person in range(people):
        (folder / f"p{person}").mkdir(parents=True)
        for name in names:
            write_ply(folder / f"p{person}" / f"{name}.ply", scan(person, name).points)
    return folder


def write_scores(path, count):
    rng = np.random.default_rng(1)
    labels = np.where(rng.random(count) < 0.01, 1, -1)
    np.savetxt(path, np.column_stack([labels, rng.normal(1.5 * labels)]), "%d %.5f")
    return path


def main():
    print("| Command | Seconds | MB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for people in (100, 1000):
            folder = write_scans(root / f"enroll{people}", people, ["neutral1"])
            arguments = "enroll", "--from", folder, "--gallery"
            measure(f"`enroll --from`, {people:,} scans", *arguments, root / f"{people}.db")
        measure("the same again, all done already", *arguments, root / "1000.db")
        measure("the same on `--cluster local`", *arguments, root / "cluster.db", "--cluster", "local")
        for people in (32, 100):
            folder = write_scans(root / f"evaluate{people}", people, ["neutral1", "smile1", "sad1"])
            measure(f"`evaluate`, {2 * people**2:,} pairs of scans", "evaluate", folder, "--out", root / f"e{people}")
        for count in (10**5, 10**6):
            measure(f"`scores`, {count:,} lines", "scores", write_scores(root / "s.txt", count), "--out", root / "s")
        measure("`track`, 3 s of video", "track", SHARED / "data/video/grid/s1/bbaf2n.mpg", "--out", root / "t.npz")


if __name__ == "__main__":
    main()
