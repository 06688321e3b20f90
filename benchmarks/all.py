"""Runs every benchmark, each in its own process and with one thread for the numeric libraries."""

import os
import subprocess
import sys
from pathlib import Path

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
SPEED = ["face", "portrait", "voice", "lips", "media", "metrics", "scale", "interfaces", "batches", "service"]
SPEED += ["million", "enrolling", "stores"]
ACCURACY = [
    "accuracy",
    "portrait_accuracy",
    "artefacts_face",
    "artefacts_portrait",
    "video",
    "challenge",
    "voice_strangers",
    "voice_checks",
    "artefacts_voice",
    "one_person",
]

for name in SPEED + ACCURACY:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], env=os.environ | ONE_THREAD, check=True)
