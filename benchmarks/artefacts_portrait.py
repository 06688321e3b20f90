"""One artefact on both sides: do strangers who share it match? Real studio photos (London), altered here.

They are written apart from those that the model was fitted on. The last four had no part in any choice.
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from clips import frames_of, write_video
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps
from timing import SHARED

from visavox import Photo
from visavox.engine.recogniser import Recogniser
from visavox.engine.roster import Roster
from visavox.engine.settings import Settings
from visavox.scoring.policy import threshold

LONDON = SHARED / "data/portraits/london"
SIZE = (480, 480)  # the eyes are near (206, 224) and (274, 224), and the mouth near (240, 298)
X, Y = np.meshgrid(np.arange(480), np.arange(480))


def jpeg(image, side, quality):
    image.resize((side, side)).save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def codec(image):
    with tempfile.TemporaryDirectory() as folder:
        return frames_of(write_video(Path(folder, "clip.mp4"), [image.resize((256, 256))], crf=42))[0]


def lit(image, gain, grain=0):
    noise = np.random.default_rng(image.getpixel((240, 240))).normal(0, grain, (*SIZE, 3))
    return Image.fromarray((np.asarray(image) * np.asarray(gain)[..., None] + noise).clip(0, 255).astype(np.uint8))


def drawn(*strokes):
    def draw(image):
        pen = ImageDraw.Draw(image, "RGBA")
        for shape, *arguments in strokes:
            getattr(pen, shape)(*arguments)
        return image

    return draw


def ghost(image):
    return Image.blend(image, Image.open(LONDON / "001/neutral.jpg").rotate(180), 0.35)


FONT = ImageFont.load_default(46)
ARTEFACTS = {
    "none": lambda image: image,
    "blur": lambda image: image.filter(ImageFilter.GaussianBlur(4)),
    "heavy blur": lambda image: image.filter(ImageFilter.GaussianBlur(7)),
    "shake": lambda image: image.resize((36, 480), Image.Resampling.BOX).resize(SIZE, Image.Resampling.BICUBIC),
    "pixelation": lambda image: image.resize((48, 48), Image.Resampling.BOX).resize(SIZE, Image.Resampling.NEAREST),
    "small": lambda image: jpeg(image, 110, 75),
    "JPEG": lambda image: jpeg(image, 240, 6),
    "video codec": codec,
    "poor webcam": lambda image: jpeg(lit(image.filter(ImageFilter.GaussianBlur(2)), 0.5, 14), 200, 35),
    "low light": lambda image: lit(image, 0.18, 6),
    "harsh light": lambda image: lit(image, np.interp(X, [200, 270], [1.7, 0.15])),
    "glare": lambda image: ImageEnhance.Brightness(image).enhance(1.6),
    "grey": ImageOps.grayscale,
    "posterised": lambda image: ImageOps.posterize(image, 2),
    "watermark": drawn(*[("text", (120, y), "SPECIMEN", (255, 255, 255, 170), FONT) for y in (170, 225, 280)]),
    "mask": drawn(("polygon", [(168, 250), (240, 240), (312, 250), (300, 325), (240, 356), (180, 325)], "#a8d0e6")),
    "sunglasses": drawn(*[("ellipse", (x - 32, 200, x + 32, 250), "black") for x in (205, 275)]),
    "mask and cap": drawn(("rectangle", (165, 255, 315, 350), "white"), ("chord", (145, 90, 335, 320), 180, 0, "navy")),
    "negative": ImageOps.invert,
    "face paint": drawn(("ellipse", (222, 245, 258, 281), "red"), ("arc", (195, 255, 285, 320), 10, 170, "red", 12)),
    "moustache": drawn(("chord", (200, 274, 280, 304), 180, 0, "#201008"), ("line", (185, 204, 295, 204), "black", 9)),
    "reflection": ghost,
    "screen": lambda image: lit(image, 0.8 + 0.25 * np.sin(np.hypot(X - 40, Y + 90) / 2.2)),
    "colour fringes": lambda image: Image.merge(
        "RGB", [ImageChops.offset(band, shift, 0) for band, shift in zip(image.split(), (-7, 0, 7), strict=True)]
    ),
    "keystone": lambda image: image.transform(SIZE, Image.Transform.QUAD, (-150, 0, 110, 480, 370, 480, 630, 0), 2),
    "fringe of hair": drawn(*[("line", (x, 120, x + 12, 226), "#2a1a10", 4) for x in range(165, 310, 7)]),
    "eye patch": drawn(("ellipse", (248, 200, 304, 252), "black"), ("line", (165, 170, 320, 235), "black", 5)),
    "steamed lens": lambda image: Image.blend(image.filter(ImageFilter.BoxBlur(14)), image, 0.3),
    "dashes": lambda image: lit(image, np.where((X // 9 + Y // 5) % 4, 1, 0.55)),
}


def evidence(recogniser, folders, artefact):
    """Of each usable photo against each: (own pairs, strangers' pairs, the share of photos used)."""
    photos = [path for folder in folders for path in sorted(folder.glob("*.jpg"))]
    made = {path: recogniser.extract(Photo(artefact(Image.open(path)))).templates for path in photos}
    if not (usable := {str(path): templates for path, templates in made.items() if templates}):
        return np.empty(0), np.empty(0), 0
    roster = Roster.of(usable)
    table = np.array([recogniser.evidence(usable[name], roster)["portrait"].trusted for name in roster.names])
    people = np.array([Path(name).parent.name for name in roster.names])
    same, once = people[:, None] == people, np.triu(np.ones(table.shape, bool), 1)
    return table[same & once], table[~same & once], len(usable) / len(photos)


def main(people=102):
    recogniser, folders, settings = Recogniser(), sorted(LONDON.glob("[0-9]*"))[1:][:people], Settings()
    claim, among_40 = threshold(settings.verify_rate), threshold(settings.identify_rate / 40)
    print(f"Stated for strangers: {settings.verify_rate:.1%} of claims, and {settings.identify_rate:.0%} among 40.")
    print("| Artefact | Photos used | Own claims | Strangers' claims | Strangers among 40 |\n|---|--:|--:|--:|--:|")
    for name, artefact in ARTEFACTS.items():
        own, others, used = evidence(recogniser, folders, artefact)
        named = 1 - (1 - np.sum(others >= among_40) / max(len(others), 1)) ** 40
        cells = f"{np.sum(own >= claim)} of {len(folders)}", f"{np.sum(others >= claim)} of {len(others):,}"
        print("", name, f"{used:.0%}", *cells, f"{named:.1%}", "", sep=" | ", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
