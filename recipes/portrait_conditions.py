"""Random settings in which a portrait may be taken: poor cameras, poor light, filters, and things before the face.

A setting treats every picture alike, as one camera would. Pictures come with the eyes level and `EYES` pixels apart.
"""

import io
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

EYES, SIDE = 50, 240  # pixels
CENTRE = complex(SIDE / 2, SIDE / 2 - 14)  # between the eyes


def setting(kinds, seed):
    """A function of (image, random numbers for noise). Its strength and shape come from `seed`."""

    def treat(image, noise):
        pick = np.random.default_rng(seed)
        for kind in kinds:
            image = kind(image, pick, noise)
        return image

    return treat


def _scaled(image, factor, resample=Image.Resampling.BILINEAR):
    return image.resize([max(round(side * factor), 1) for side in image.size], resample)


def _jpeg(image, quality):
    image.save(file := io.BytesIO(), "JPEG", quality=int(quality))
    return Image.open(file).convert("RGB")


def _lit(image, gain, grain=0.0, noise=None, gamma=1.0):
    pixels = 255 * (np.asarray(image, np.float32) / 255) ** gamma * gain
    if grain:
        pixels = pixels + grain * noise.standard_normal(pixels.shape, np.float32)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _box(left, top, right, bottom):
    """From eye distances about the point between the eyes, to pixels."""
    return [
        CENTRE.real + EYES * left,
        CENTRE.imag + EYES * top,
        CENTRE.real + EYES * right,
        CENTRE.imag + EYES * bottom,
    ]


def _pen(image):
    return (copy := image.copy()), ImageDraw.Draw(copy, "RGBA")


def _colour(pick):
    usual = [(15, 15, 15), (240, 240, 240), (140, 190, 225), tuple(pick.integers(256, size=3).tolist())]
    return usual[pick.integers(len(usual))]


def webcam(image, pick, noise):
    image = _scaled(image, pick.uniform(0.4, 1)).filter(ImageFilter.GaussianBlur(pick.uniform(0.3, 1.2)))
    cast = pick.uniform(0.5, 1.2) * pick.uniform(0.8, 1.15, 3)
    return _jpeg(_lit(image, cast, pick.uniform(1, 8), noise, pick.uniform(0.7, 1.4)), pick.uniform(25, 80))


def blur(image, pick, noise):
    sideways = pick.choice([1, 0.2])
    radius = pick.uniform(1.5, 6)
    return image.filter(
        ImageFilter.GaussianBlur([(radius, radius * sideways), (radius * sideways, radius)][pick.integers(2)])
    )


def dim(image, pick, noise):
    return _jpeg(_lit(image, pick.uniform(0.1, 0.45), pick.uniform(1, 6), noise, pick.uniform(1, 1.6)), 80)


def compressed(image, pick, noise):
    return _jpeg(_scaled(image, pick.uniform(0.5, 1)), pick.uniform(3, 18))


def small(image, pick, noise):
    return _jpeg(_scaled(image, pick.uniform(0.18, 0.45)), 85)


def pixelated(image, pick, noise):
    coarse = _scaled(image, 1 / pick.uniform(2.5, 9), Image.Resampling.BOX)
    return coarse.resize(image.size, Image.Resampling.NEAREST)


def grainy(image, pick, noise):
    return _lit(image, 1, pick.uniform(12, 45), noise)


def recoloured(image, pick, noise):
    dark, light = (tuple(pick.integers(*ends, size=3).tolist()) for ends in ((0, 70), (130, 256)))
    tinted = ImageOps.colorize(image.convert("L"), dark, light)
    return [image.convert("L").convert("RGB"), tinted, _lit(image, pick.uniform(0.3, 1.5, 3))][pick.integers(3)]


def filtered(image, pick, noise):
    return [
        lambda: ImageOps.posterize(image, int(pick.integers(1, 4))),
        lambda: image.convert("L").point(lambda grey: 255 * (grey > 120)).convert("RGB"),
        lambda: image.filter(ImageFilter.UnsharpMask(pick.uniform(2, 6), 600, 0)),
        lambda: image.filter(ImageFilter.MedianFilter(int(pick.choice([7, 9])))),
        lambda: ImageOps.solarize(image, int(pick.integers(120, 220))),
        lambda: image.resize((round(SIDE * pick.choice([0.65, 1.5])), SIDE)),
    ][pick.integers(6)]()


def harsh_light(image, pick, noise):
    y, x = (np.indices((SIDE, SIDE)) - SIDE / 2) / EYES
    along = np.real((x + 1j * y) * np.exp(2j * np.pi * pick.random()))
    shade = [np.tanh(along * pick.uniform(1, 10)), np.sin(along * pick.uniform(4, 14)), np.ones_like(x)]
    return _lit(image, pick.uniform(1, 2.4) * (0.55 + 0.45 * shade[pick.integers(3)])[..., None])


def mask(image, pick, noise):
    image, pen = _pen(image)
    box = _box(-1, pick.uniform(0.25, 0.85), 1, 1.95)
    pen.rounded_rectangle(box, EYES * pick.uniform(0.1, 0.55), _colour(pick))
    return image


def glasses(image, pick, noise):
    image, pen = _pen(image)
    wide, high, shade = pick.uniform(0.36, 0.5), pick.uniform(0.22, 0.4), int(pick.choice([255, 255, 200, 30]))
    for x in (-0.52, 0.52):
        box = _box(x - wide, -high, x + wide, high)
        pen.rounded_rectangle(box, EYES * high * 0.8, (15, 15, 20, shade), (10, 10, 10), 3)
    pen.rectangle(_box(-0.15, -0.12, 0.15, -0.04), (10, 10, 10))
    return image


def patch(image, pick, noise):
    """A hat, a bar over the eyes, a beard, a hand or a sticker."""
    image, pen = _pen(image)
    x, y, half = pick.uniform(-0.7, 0.7), pick.uniform(-0.5, 1.3), pick.uniform(0.25, 0.55)
    boxes = [
        (-1.2, -2, 1.2, -0.2),
        (-1.1, -0.22, 1.1, 0.22),
        (-0.7, 0.8, 0.7, 1.9),
        (x - half, y - half, x + half, y + half),
    ]
    pen.rounded_rectangle(_box(*boxes[min(pick.integers(5), 3)]), EYES * pick.uniform(0, 0.2), _colour(pick))
    return image


def overlay(image, pick, noise):
    """Lettering, or the lines of a screen or a grille."""
    image, pen = _pen(image)
    ink = (*_colour(pick), int(pick.integers(90, 256)))
    if pick.random() < 0.3:
        slant = pick.choice([0, SIDE])
        for y in range(-SIDE, SIDE, int(pick.integers(5, 25))):
            pen.line([0, y, SIDE, y + slant], ink, 2)
        return image
    size, text = int(pick.integers(14, 44)), "".join(pick.choice(list("ABEHKMORSW02468 "), 30))
    for y in range(int(pick.integers(70, 150)) % (gap := int(size * pick.uniform(1.2, 4))), SIDE, gap):
        pen.text((0, y), text, ink, ImageFont.load_default(size))
    return image


def streamed(image, pick, noise):
    """One frame of a video that has too few bits."""
    side = 2 * int(SIDE * pick.uniform(0.25, 0.5))
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.thread_count = side, side, "yuv420p", 1
    encoder.time_base, encoder.options = Fraction(1, 25), {"qp": str(pick.integers(36, 50)), "preset": "veryfast"}
    packets = encoder.encode(av.VideoFrame.from_image(image.resize((side, side)))) + encoder.encode(None)
    decoder = av.CodecContext.create("h264", "r")
    return next(frame for packet in [*packets, None] for frame in decoder.decode(packet)).to_image()


def stylised(image, pick, noise):
    grey = image.convert("L")
    return [
        lambda: ImageOps.invert(image),
        lambda: ImageOps.solarize(image, int(pick.integers(90, 200))),
        lambda: grey.filter(ImageFilter.CONTOUR),
        lambda: ImageOps.autocontrast(grey.filter(ImageFilter.EMBOSS), 1),
        lambda: grey.convert("1"),
        lambda: ImageOps.equalize(image),
        lambda: image.filter(ImageFilter.ModeFilter(7)).quantize(int(pick.integers(4, 12))),
        lambda: image.filter(ImageFilter.GaussianBlur(pick.uniform(2, 6))),
    ][pick.integers(8)]().convert("RGB")


def warped(image, pick, noise):
    """A wide lens close up, or a slimming or a funny filter."""
    y, x = np.indices((image.height, image.width))
    middle = complex(image.width, image.height) / 2
    offset = x + 1j * y - middle
    bend = complex(pick.uniform(-0.5, 0.5), pick.choice([0, 0.4]))
    source = middle + offset * (1 + bend * np.exp(-((np.abs(offset) / EYES / pick.uniform(0.8, 1.6)) ** 2)))
    rows, columns = source.imag.round().clip(0, image.height - 1), source.real.round().clip(0, image.width - 1)
    return Image.fromarray(np.asarray(image)[rows.astype(int), columns.astype(int)])


def slanted(image, pick, noise):
    """A camera that looks up, down or from the side, or pixels that are not square."""
    stretch, taper, shear, swing = pick.normal(0, [0.2, 0.3, 0.08, 0.1]) * (pick.random(4) < 0.65)
    x, y = np.array([-1, -1, 1, 1]), np.array([-1, 1, 1, -1])
    corners = np.column_stack([x * (1 + stretch + taper * y) + shear * y, y * (1 + swing * x)])
    return image.transform(
        image.size, Image.Transform.QUAD, ((corners + 1) * SIDE / 2).ravel(), Image.Resampling.BILINEAR
    )


def through_glass(image, pick, noise):
    """A reflection of blotches or of a room's straight lines, or a second, shifted image."""
    blotches = Image.fromarray(pick.integers(256, size=(*pick.integers(3, 40, 2), 3), dtype=np.uint8))
    other = blotches.resize(image.size, pick.choice([Image.Resampling.NEAREST, Image.Resampling.BICUBIC]))
    if pick.random() < 0.4:
        other = ImageChops.offset(image, *pick.integers(-14, 15, 2).tolist())
    return Image.blend(image, other, pick.uniform(0.2, 0.5))


def doubled(image, pick, noise):
    """Another photo showing through, or colours out of register."""
    if pick.random() < 0.25:
        return Image.merge(
            "RGB", [ImageChops.offset(band, *pick.integers(-5, 6, 2).tolist()) for band in image.split()]
        )
    other = image.rotate(pick.uniform(30, 330), translate=pick.integers(-25, 26, 2).tolist())
    return Image.blend(image, other, pick.uniform(0.2, 0.5))


CAMERAS = (webcam, blur, dim, compressed, small, pixelated, grainy)
SCENES = (recoloured, filtered, harsh_light, mask, glasses, patch, overlay)
