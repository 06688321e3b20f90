import numpy as np
import pytest

from visavox.core import Scan
from visavox.demo import faces
from visavox.face import paper, picture


def red_and_grey(image):
    red, green, blue = np.asarray(image, int).transpose(2, 0, 1)
    return red - green > 90, (red == green) & (green == blue)


@pytest.mark.parametrize("p_rate", [0.5, 0.9, 1.0])
def test_the_discarded_share_is_red(template, p_rate):
    red, grey = red_and_grey(picture.template_image(template(0, 1, True), template(0), p_rate))
    assert red.sum() / (red.sum() + grey.sum()) == pytest.approx(1 - p_rate, abs=0.05)


def test_a_swelling_is_dark_where_it_is():
    points = faces.scan(0, 1).points
    swollen = points + np.outer(np.exp(-((points[:, 0] - 25) ** 2 + (points[:, 1] - 55) ** 2) / 200), [0, 0, 3])
    image = picture.deformation_image(paper.prepare(Scan(swollen)), paper.prepare(faces.scan(0)), 1.0)
    shade = np.asarray(image.convert("L").reduce(40))
    row, column = np.unravel_index(shade.argmin(), shade.shape)
    assert (row, column) in {(r, c) for r in (1, 2, 3) for c in (5, 6, 7)}  # up and to the right, of 11 by 10


def test_of_several_captures_the_closest_is_drawn(matcher, template):
    several = matcher.pool([template(0, 1, True), template(0, 2)])
    assert picture.template_image(template(0), several) == picture.template_image(template(0), template(0, 2))
