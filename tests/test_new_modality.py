"""A modality is one folder and one line: this adds one to a copy of the package, and uses it in every way."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np

import visavox
from visavox.demo.story import write_wav

TOY = '''
"""Each person whistles a note of their own."""

import numpy as np

from visavox.core import Audio, Declaration, Modality, Model, Template
from visavox.scoring.calibration import Calibration, Curve

DECLARATION = Declaration(takes={Audio: None}, kinds={"note": "visavox.toy:Matcher"}, pretrained="visavox.toy:model")


def model():
    curve = Curve([0, 1], [1, 1], [10, 10], 10_000, 100_000)
    return Model(Modality.TOY, "note", {}, {}, Calibration("by ear", "", {"any": curve}).to_json())


class Matcher:
    def __init__(self, model):
        pass

    def extract(self, audio):
        hertz = np.abs(np.fft.rfft(audio.samples)).argmax() * audio.rate / len(audio.samples)
        return Template(np.float32([hertz]), 1.0, "any")

    def pool(self, templates):
        return Template(np.mean([each.vector for each in templates], axis=0), 1.0, "any")

    def score(self, probe, vectors, details=None):
        return -np.abs(vectors[:, 0] - probe.vector[0])
'''


def test_a_toy_modality_enrols_identifies_evaluates_and_serves(tmp_path, serving):
    package = Path(shutil.copytree(Path(visavox.__file__).parent, tmp_path / "site" / "visavox"))
    (package / "toy").mkdir()
    (package / "toy" / "__init__.py").write_text(TOY)
    table = package / "core" / "modality.py"
    table.write_text(table.read_text().replace('    LIPS = "lips"\n', '    LIPS = "lips"\n    TOY = "toy"\n'))
    for name, hertz in {"ada": 500, "ben": 700, "cleo": 900}.items():
        (folder := tmp_path / "people" / name).mkdir(parents=True)
        for session, off in {"enroll": 0, "visit": 2}.items():
            write_wav(folder / f"{session}.wav", np.sin(np.arange(16_000) * np.pi * (hertz + off) / 8000) / 2, 16_000)

    def run(*arguments):
        command, site = [sys.executable, "-m", "visavox", *arguments, "--json"], {"PYTHONPATH": str(package.parent)}
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=os.environ | site))

    for name in ("ada", "ben"):
        assert run("enroll", name, f"people/{name}/enroll.wav")["added"] == {"toy": 1}
    decision = run("identify", "people/ben/visit.wav")
    assert (decision["person"], decision["candidates"][0]["evidence"]) == ("ben", {"toy": 8})
    assert run("evaluate", "people", "--out", "report")["metrics"]["toy"]["rank1"] == 1
    with serving(tmp_path / "people.db", PYTHONPATH=str(package.parent)) as service:
        files = {"files": ("visit.wav", (tmp_path / "people/ben/visit.wav").read_bytes())}
        headers = {"Authorization": f"Bearer {service.token}"}
        assert httpx.post(f"{service.url}/v1/identify", files=files, headers=headers, timeout=60).json() == decision
