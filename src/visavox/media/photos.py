"""Photos, from a file or an array, to upright 8-bit RGB."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageFile

from visavox.core import Photo
from visavox.media import limits
from visavox.media.formats import Format, detect
from visavox.media.numerals import numbers
from visavox.media.refusal import RefusalError, library_reading

_DRAFT_SIDE = 960  # a JPEG decodes at a half, a quarter or an eighth of its size while it stays this long
_DETAILED_SIDE = 2000  # likewise for every photo; a face that is too small at this size is under a fortieth of it
_BACKDROP = (128, 128, 128)  # behind what is transparent
_ORIENTATION = 0x0112  # the EXIF tag
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read_photo(path: Path, found: Format, least_side: int = _DRAFT_SIDE) -> Photo:
    with library_reading(found), _opener(found)(path) as image:  # reads only the header
        limits.PHOTO_PIXELS.check(image.width * image.height)
        full = image.size
        if found is Format.JPEG:
            image.draft(None, (max(full[0] * least_side // max(full), 1), max(full[1] * least_side // max(full), 1)))
        return Photo(_upright_rgb(image), original=path if image.size != full and least_side == _DRAFT_SIDE else None)


def in_detail(photo: Photo) -> Photo:
    """The photo again with more pixels, if it was decoded in haste."""
    return read_photo(photo.original, detect(photo.original), _DETAILED_SIDE) if photo.original else photo


def canonical_photo(photo: Photo) -> Photo:
    if photo.order not in ("RGB", "BGR"):
        raise RefusalError(f'the order of a photo\'s colours must be "RGB" or "BGR", not {photo.order!r}')
    if isinstance(photo.pixels, Image.Image):  # whose array may be of palette indices, or lie on its side
        with library_reading("picture"):
            return Photo(_upright_rgb(photo.pixels))
    pixels = numbers(photo.pixels, "a photo's pixels")
    if not pixels.size or (pixels.ndim != 2 and pixels.shape[2:] not in ((1,), (3,), (4,))):
        raise RefusalError(
            f"a photo must have the shape (rows, columns) or (rows, columns, 3 or 4), not {pixels.shape}"
        )
    limits.PHOTO_PIXELS.check(pixels.shape[0] * pixels.shape[1])
    pixels = np.atleast_3d(_eight_bit(pixels))
    if pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    elif photo.order == "BGR":
        pixels = pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    return Photo(_upright_rgb(Image.fromarray(pixels)), original=photo.original)


def _eight_bit(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    if not 0 <= pixels.min() <= pixels.max() <= (65535 if pixels.dtype == np.uint16 else 255):
        raise RefusalError("a photo's pixels must be uint16, or lie from 0 to 255, or from 0 to 1")
    white = 65535 if pixels.dtype == np.uint16 else 1 if pixels.dtype.kind == "f" and pixels.max() <= 1 else 255
    return (pixels.astype(np.float32) * (255 / white) + 0.5).astype(np.uint8)


def _upright_rgb(image: Image.Image) -> np.ndarray:
    turn = _TO_UPRIGHT.get(image.getexif().get(_ORIENTATION, 1))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    if (factor := max(image.size) // _DETAILED_SIDE) > 1:
        image = image.reduce(factor)
    if mode == "RGBA":
        image = Image.composite(image, Image.new("RGB", image.size, _BACKDROP), image)
    return np.asarray(image if turn is None else image.transpose(turn))


def _opener(found: Format) -> type[ImageFile.ImageFile]:
    """Only this format's decoder ever sees the file."""
    if found is Format.HEIC:
        from pillow_heif import HeifImageFile

        return HeifImageFile
    from PIL import JpegImagePlugin, PngImagePlugin, WebPImagePlugin

    others = {Format.PNG: PngImagePlugin.PngImageFile, Format.WEBP: WebPImagePlugin.WebPImageFile}
    return others.get(found, JpegImagePlugin.JpegImageFile)
