"""Random drawn faces, as on an avatar, a doll or a sign. The detector finds many of them, and they are nobody."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIDE = 300


def drawing(seed):
    pick = np.random.default_rng(seed)
    image = Image.new("RGB", (SIDE, SIDE), _near(pick, (180, 180, 180), 75))
    pen = ImageDraw.Draw(image)
    skin = _near(pick, pick.choice([(230, 185, 155), (150, 105, 75), (250, 210, 60), (215, 215, 215)]), 25)
    hair, ink, line = _near(pick, (60, 45, 35), 45), _near(pick, (40, 25, 20), 30), int(pick.integers(1, 6))
    wide, high, apart, eye = pick.uniform([62, 80, 24, 7], [90, 105, 38, 17])

    def box(x, y, half_width, half_height):
        return [150 + x - half_width, 150 + y - half_height, 150 + x + half_width, 150 + y + half_height]

    pen.ellipse(box(0, 170, 120, 70), _near(pick, (128, 128, 128), 127))
    pen.ellipse(box(0, 0, wide, high), skin, ink, line * (pick.random() < 0.5))
    if pick.random() < 0.7:
        pen.chord(box(0, -high / 2, wide, high * 0.6), 180, 0, hair)
    level, lid, whites, brows = pick.uniform(-28, -10), pick.uniform(0.45, 1), *(pick.random(2) < 0.7)
    for x in (-apart, apart):
        pen.ellipse(box(x, level, eye, eye * lid), "white" if whites else ink, ink)
        pen.ellipse(box(x, level, eye * lid * 0.7, eye * lid * 0.7), hair)
        if brows:
            pen.arc(box(x, level - 13, eye + 5, 7), 190, 350, hair, line + 1)
    shadow, mouth = (
        tuple(int(each * 0.7) for each in skin),
        box(0, level + pick.uniform(55, 75), *pick.uniform([16, 4], [38, 15])),
    )
    nose = [(150, 155 + level), (141, 190 + level), (157, 191 + level)]
    [
        lambda: pen.line(nose, ink, line),
        lambda: pen.polygon(nose, shadow),
        lambda: pen.ellipse(box(0, level + 36, 9, 7), shadow),
    ][pick.integers(3)]()
    lips = _near(pick, (160, 60, 60), 50)
    [
        lambda: pen.ellipse(mouth, lips),
        lambda: pen.arc(mouth, 0, 180, lips, line + 1),
        lambda: pen.chord(mouth, 0, 180, "white", lips, line),
    ][pick.integers(3)]()
    return _finished(image, pick)


def _finished(image, pick):
    y, x = np.indices((SIDE, SIDE)) / SIDE - 0.5
    shading = 1 - pick.choice([0, 2, 4]) * ((x - pick.normal(0, 0.08)) ** 2 + y**2 / 2)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(float(pick.choice([0.5, 1, 2, 3]))))) * shading[..., None]
    return Image.fromarray(
        (pixels + pick.normal(0, pick.choice([0, 0, 4]), pixels.shape)).clip(0, 255).astype(np.uint8)
    )


def _near(pick, colour, spread):
    return tuple(np.clip(colour + pick.integers(-spread, spread + 1, 3), 0, 255).tolist())
