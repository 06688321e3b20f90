import sys

import pytest

from visavox import Gallery


@pytest.fixture
def filmed(clips, photo, extract, tmp_path):
    """A video of (person, or several, or none; frames) in turn."""

    def picture(people):
        placed = [(photo(person).resize((200, 200)), (200 * place, 0)) for place, person in enumerate(people)]
        return clips.on_canvas((400, 200), *placed)

    def filmed(*scenes):
        images = [image for people, frames in scenes for image in [picture(people)] * frames]
        return extract(clips.write_video(tmp_path / "clip.mp4", images))

    return filmed


@pytest.mark.parametrize("start", [0, 13, 31, 45])
def test_a_cut_to_someone_else_for_a_quarter(filmed, start):
    assert filmed(([0], start), ([1], 15), ([0], 45 - start)) == "the video shows more than one person"


@pytest.mark.parametrize("intrusion", [[1], [0, 1]])
def test_a_brief_intrusion_is_left_out(filmed, extract, photo, score, intrusion):
    made = filmed(([0], 27), (intrusion, 6), ([0], 27))
    assert score(made, extract(photo(0))) > 0.85 and score(made, extract(photo(1))) < 0.3
    assert "someone else" in made.remarks[0]


def test_two_faces_and_none(filmed):
    assert filmed(([0], 10), ([0, 1], 20)) == "more than one face in view"
    assert "no face" in filmed(([], 10))


def test_a_face_that_is_there_only_briefly_is_found(filmed, extract, photo, score):
    assert score(filmed(([], 8), ([0], 8), ([], 44)), extract(photo(0))) > 0.85


def test_a_video_needs_no_extra(shared, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    grid = shared / "data/video/grid"
    with Gallery(tmp_path / "people.db") as gallery:
        gallery.enroll("ada", [grid / "s4/bbie5n.webm"])
        decision = gallery.verify("ada", [grid / "s4/pgad6s.webm"])
        assert decision.person == "ada" and decision.candidates[0].evidence["portrait"] > 8
        assert gallery.verify("ada", [grid / "s29/bgak6n.webm"]).outcome == "no_match"
