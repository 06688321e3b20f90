import json
import shutil
from pathlib import Path

import pytest

from visavox import Gallery, Model
from visavox.store.schema import FORMAT_VERSION

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_opens_and_gives_its_old_scores_whatever_ships_now(version, tmp_path, monkeypatch):
    fixture = FIXTURES / f"format-{version}"
    then, probe = json.loads((fixture / "decision.json").read_text()), sorted(fixture.glob("visit.*"))
    monkeypatch.delattr(Model, "shipped")
    with Gallery(shutil.copy(fixture / "gallery.db", tmp_path)) as gallery:
        assert gallery.people() == ["Cléo", "ada", "ben"]
        now = gallery.identify(probe)
        assert (now.person, now.threshold) == (then["person"], pytest.approx(then["threshold"]))
        for candidate, old in zip(now.candidates, then["candidates"], strict=True):
            assert candidate.person == old["person"]
            assert candidate.evidence == pytest.approx(old["evidence"], abs=0.1)  # processors round differently
        assert gallery.enroll("ada", probe).added == {"face": 1, "voice": 1, "lips": 1}
        gallery.remove("ben")


def test_a_stored_voice_calibration_gets_its_corrected_telephone_margins(tmp_path):
    with Gallery(shutil.copy(FIXTURES / "format-1" / "gallery.db", tmp_path)) as gallery:
        stored, used = (
            gallery.recogniser.models["voice"].calibration["curves"],
            gallery.recogniser.calibrations["voice"],
        )
    raised = {condition for condition, curve in used.curves.items() if curve.margin > stored[condition]["margin"]}
    assert raised == {"narrowband+wideband", "narrowband+noisy"}
