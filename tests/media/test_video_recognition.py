"""Real video through a gallery: a small version of benchmarks/video.py."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from visavox import Gallery
from visavox.core import Modality

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(scope="module")
def bench(shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        return SimpleNamespace(**runpy.run_path(str(BENCHMARKS / "video.py")))


@pytest.fixture(scope="module")
def gallery(bench, tmp_path_factory):
    with Gallery(tmp_path_factory.mktemp("grid") / "people.db") as gallery:
        for speaker in bench.SPEAKERS:
            assert gallery.enroll(speaker, bench.clips_of(speaker)[:1]).added == {"portrait": 1, "voice": 1, "lips": 1}
        yield gallery


@pytest.mark.parametrize("turn", range(5))
def test_the_face_carries_a_degraded_clip(bench, gallery, tmp_path, turn):
    speaker, degrade = bench.SPEAKERS[turn % 4], list(bench.CONDITIONS.values())[turn]
    (extraction,) = gallery.extract(degrade(bench.clips_of(speaker)[-1], tmp_path / "probe.mp4"))
    tally = bench.judge(gallery, speaker, extraction)
    assert tally["both", "first"] and tally["portrait", "matched"] and not tally["both", "wrong"]


def test_a_photograph_held_in_the_hand_gives_no_lips(bench, gallery, clips, tmp_path):
    clip = bench.clips_of("s2")[-1]
    photograph = clips.frames_of(clip)[30]
    shaken = [photograph.rotate(6 * np.sin(i / 7), Image.BICUBIC, translate=(12 * np.sin(i / 5), 0)) for i in range(40)]
    video = clips.write_video(tmp_path / "photograph.mp4", shaken, clips.sound_of(clip))
    decision = gallery.identify(gallery.extract(video, enrolling=True))
    assert [each.modality for each in decision.set_aside] == [Modality.LIPS]
    assert "move" in decision.set_aside[0].reason and Modality.LIPS not in decision.candidates[0].evidence
