import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from visavox import Gallery, InputError, Photo


def test_people_are_matched_and_strangers_are_not(london, photo, tmp_path):
    with Gallery(tmp_path / "people.db") as gallery:
        for person in range(6):
            gallery.enroll(f"person {person}", [london(person)])
        assert [gallery.identify([london(each, "smiling")]).person for each in range(12)] == [
            *(f"person {each}" for each in range(6)),
            *[None] * 6,
        ]
        assert gallery.verify("person 1", [Photo(np.asarray(photo(1, "smiling"))[..., ::-1], "BGR")]).person
        assert gallery.identify([london(0), london(1)]).outcome == "inconclusive"
        with pytest.raises(InputError):
            gallery.enroll("person 0", [london(7)])


SPOILT = {
    "too small": lambda image: image.resize((70, 70)),
    "too dark": lambda image: ImageEnhance.Brightness(image).enhance(0.08),
    "too bright": lambda image: ImageEnhance.Brightness(image).enhance(2.4),
    "blurred": lambda image: image.filter(ImageFilter.GaussianBlur(11)),
    "in shadow": lambda image: Image.fromarray(np.asarray(image) // np.repeat(np.uint8([1, 9]), 240)[:, None]),
    "no face": lambda image: image.crop((0, 0, 120, 120)),
}


@pytest.mark.parametrize("reason", SPOILT)
def test_a_useless_photo_says_what_to_change(extract, photo, reason):
    assert reason in extract(SPOILT[reason](photo(0)))


def test_a_poor_photo_counts_for_less_and_says_why(extract, photo, score):
    good, poor = extract(photo(0)), extract(photo(0, "smiling").filter(ImageFilter.GaussianBlur(5)))
    assert poor.quality < good.quality - 0.1 and not good.remarks
    assert "blurred" in poor.remarks[0]
    assert score(good, poor) > 0.45


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (2000, 2)])
def test_odd_sizes(extract, size):
    assert "no face" in extract(Image.new("RGB", size))


@pytest.mark.parametrize("apart", range(35, 48, 2))
def test_a_drawing_is_not_a_face(extract, apart):
    pen = ImageDraw.Draw(image := Image.new("RGB", (400, 400), "lightblue"))
    pen.ellipse((100, 70, 300, 330), (224, 180, 140), "black", 2)
    pen.chord((100, 60, 300, 200), 180, 0, "#402810")
    for x in (200 - apart, 200 + apart):
        pen.ellipse((x - 18, 166, x + 18, 184), "white", "black")
        pen.ellipse((x - 8, 167, x + 8, 183), "black")
        pen.line((x - 20, 152, x + 20, 150), "#402810", 5)
    pen.line((200, 185, 188, 232, 208, 234), "#805030", 3)
    pen.ellipse((168, 262, 232, 284), "#a03030")
    assert isinstance(extract(image.filter(ImageFilter.GaussianBlur(2))), str)


def test_several_faces(extract, photo, clips, score):
    def beside(other, corner):
        return extract(clips.on_canvas((900, 480), (other, corner), (photo(0), (0, 0))))

    assert beside(photo(1), (420, 0)) == "more than one face in view"
    large = photo(1).resize((700, 700))
    for kept in beside(photo(1).resize((290, 290)), (520, 50)), beside(photo(1), (620, 0)), beside(large, (470, -90)):
        assert score(kept, extract(photo(0))) > 0.9


def test_a_tilted_face_and_a_small_one_in_a_large_photo(extract, photo, clips, score, tmp_path):
    clips.on_canvas((4000, 3000), (photo(0).resize((240, 240)), (3000, 500))).save(tmp_path / "large.jpg")
    close = photo(0).crop((150, 130, 330, 380)).resize((900, 1250))
    for other in tmp_path / "large.jpg", close, *map(photo(0).rotate, (25, -45, 90, 180)):
        assert score(extract(other), extract(photo(0))) > 0.85


def test_pooling_ignores_order(model, extract, photo):
    captures = [extract(photo(0)), extract(photo(0, "smiling")), extract(photo(0).resize((120, 120)))]
    pool = model.matcher().pool
    assert pool(captures).vector.tobytes() == pool(captures[::-1]).vector.tobytes()
    np.testing.assert_allclose(pool(captures[:1]).vector, captures[0].vector, atol=1e-6)


def test_a_bystander_never_stands_in_for_someone_too_close(extract, photo, clips, score):
    near, far = photo(0).resize((900, 900)), photo(1).resize((240, 240))
    made = extract(clips.on_canvas((900, 480), (near, (-310, -220)), (far, (640, 100))))
    assert score(made, extract(photo(0))) > 0.7
