"""Rebuild the shipped voice model from real speech. Takes about an hour on one core, and 2 GB of memory."""

import os
from dataclasses import replace
from pathlib import Path

from visavox.cli.output import progress_bar
from visavox.core.model import SHIPPED
from visavox.datasets.manifest import rows_for
from visavox.datasets.workers import Workers
from visavox.training.voice.fit import train

SHARED = Path(os.environ.get("VISAVOX_SHARED", Path(__file__).parent.parent.parent / "shared"))


def main():
    rows = rows_for(SHARED / "data" / "speech" / "train" / "manifest.csv", "train")
    # The AN4 speakers share one room, microphone and vocabulary, as the users of a kiosk do.
    rows = [replace(row, extras={"studio": "AN4"}) if row.person.startswith("an4") else row for row in rows]
    with Workers() as workers, progress_bar() as progress:
        model = train(rows, workers, progress)
    calibration = {**model.calibration, "name": f"shipped: {model.calibration['name']}"}
    replace(model, calibration=calibration).save(SHIPPED / "voice.npz")


if __name__ == "__main__":
    main()
