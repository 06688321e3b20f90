"""Rebuild the shipped lip model and the demo's mouth from simulated people. Needs 5 GB of temporary disk."""

import argparse
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from visavox.cli.output import progress_bar
from visavox.core.model import SHIPPED
from visavox.datasets.manifest import rows_for
from visavox.datasets.workers import Workers
from visavox.training.lips.fit import train

SHARED = Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parent.parent.parent / "shared"))
sys.path.insert(0, str(SHARED / "tools"))
sys.dont_write_bytecode = True

from make_lips import Lips, write_person  # noqa: E402

SEED = 7001  # seed 0 is test data
SENTENCES = 9


def write_demo_mouth():
    lips = Lips()
    used = lips.visemes.any(axis=0)
    arrays = {"rest": lips.neutral, "shapes": lips.identity, "gestures": lips.expression[used]}
    arrays["sounds"] = lips.visemes[:, used]
    np.savez_compressed(SHIPPED / "lips_demo.npz", **{name: array.astype(np.float16) for name, array in arrays.items()})


def write_people(folder, count, progress):
    lips, random = Lips(), np.random.default_rng(SEED)
    for person in range(count):
        # The simulator gives everyone the same few sentences. Renaming the sounds gives each person other ones.
        random.shuffle(lips.visemes)
        write_person(lips, folder / f"s{SEED}p{person:04d}", SEED, person, SENTENCES, "both")
        progress("Simulating people", person + 1, count)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=2400)
    parser.add_argument("--steps", type=int, default=6000)
    options = parser.parse_args()
    write_demo_mouth()
    with tempfile.TemporaryDirectory() as folder, Workers() as workers, progress_bar() as progress:
        write_people(Path(folder), options.people, progress)
        model = train(rows_for(folder, "train"), workers, progress, steps=options.steps)
    replace(model, calibration={**model.calibration, "name": "shipped: simulated tracks"}).save(SHIPPED / "lips.npz")


if __name__ == "__main__":
    main()
