import io
import struct
import zlib

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

from visavox import Photo, media
from visavox.media.photos import in_detail
from visavox.media.video.stills import stills

pillow_heif.register_heif_opener()  # for writing

ROWS, COLUMNS = np.mgrid[:48, :64]
PIXELS = np.dstack([4 * COLUMNS, 5 * ROWS, np.full_like(ROWS, 40)]).astype(np.uint8)


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def png_of(width, height, bits, rows):
    chunks = {b"IHDR": struct.pack(">IIBB3x", width, height, bits, 2), b"IDAT": zlib.compress(rows), b"IEND": b""}
    parts = (struct.pack(">I", len(v)) + k + v + struct.pack(">I", zlib.crc32(k + v)) for k, v in chunks.items())
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def error_of(photo, expected=PIXELS):
    assert photo.pixels.dtype == np.uint8 and photo.pixels.shape == expected.shape
    return np.abs(photo.pixels - expected.astype(float)).mean()


FILES = {
    "JPEG": lambda image: saved(image, "JPEG"),
    "progressive": lambda image: saved(image, "JPEG", progressive=True),
    "CMYK": lambda image: saved(image.convert("CMYK"), "JPEG"),
    "two pictures": lambda image: saved(image, "MPO", save_all=True, append_images=[ImageOps.invert(image)]),
    "PNG": lambda image: saved(image, "PNG"),
    "palette": lambda image: saved(image.quantize(), "PNG"),
    "alpha": lambda image: saved(image.convert("RGBA"), "PNG"),
    "16-bit": lambda image: png_of(64, 48, 16, b"".join(b"\0" + row.repeat(2).tobytes() for row in PIXELS)),
    "WebP": lambda image: saved(image, "WEBP"),
    "HEIC": lambda image: saved(image, "HEIF", quality=90),
}


@pytest.mark.parametrize("kind", FILES)
def test_content_decides_and_a_cut_file_is_refused(kind, write, cause):
    content = FILES[kind](Image.fromarray(PIXELS))
    assert error_of(media.read(write("photo.wav", content))) < 4
    assert media.is_media(write("photo", content))
    assert "cut short" in cause(write("cut.jpg", content[: len(content) * 2 // 5]))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF"])
def test_every_orientation_as_pillow_shows_it(kind, write):
    for orientation in range(1, 9):
        image = Image.fromarray(PIXELS)
        (exif := image.getexif())[0x0112] = orientation
        path = write("turned", saved(image, kind, exif=exif.tobytes(), quality=90))
        assert error_of(media.read(path), np.asarray(ImageOps.exif_transpose(image))) < 4


def test_what_is_transparent_is_not_seen():
    hidden = np.dstack([PIXELS, np.zeros_like(PIXELS[..., 0])])
    assert np.ptp(media.read(Photo(hidden)).pixels) == 0


def test_arrays(cause):
    image = Image.fromarray(PIXELS)
    alike = [PIXELS / 255, PIXELS.astype(float), PIXELS.astype(np.uint16) * 257, PIXELS.tolist(), image.convert("HSV")]
    for photo in [*map(Photo, alike), Photo(PIXELS[..., ::-1], "BGR")]:
        assert error_of(media.read(photo)) < 1
    assert error_of(media.read(Photo(PIXELS[..., 0])), PIXELS[..., [0, 0, 0]]) == 0
    assert "shape" in cause(Photo(PIXELS.transpose(2, 0, 1)))
    assert "shape" in cause(Photo(np.zeros((0, 0))))
    assert "0 to 255" in cause(Photo(PIXELS * np.nan))
    assert "BGR" in cause(Photo(PIXELS, "HSV"))


def test_a_large_jpeg_is_decoded_small_until_detail_is_wanted(write):
    photo = media.read(write("large.jpg", saved(Image.new("RGB", (4000, 3000)), "JPEG")))
    assert photo.pixels.shape == (750, 1000, 3)
    assert in_detail(media.read(photo)).pixels.shape == (1500, 2000, 3)


def test_refusals(write, cause):
    assert "70,000,000 pixels" in cause(write("huge.png", png_of(60_000, 60_000, 8, b"")))
    assert "save it as JPEG" in cause(write("photo.bmp", saved(Image.fromarray(PIXELS), "BMP")))


def test_textures_are_not_photos(seeds, write, tmp_path):
    write("head.mtl", "newmtl skin\r\nmap_Kd -s 1 1 1 C:\\scans\\My Skin.JPG\r\nmap_bump maps/bumps.png\r\n")
    write("ada.ply", "ply\nformat ascii 1.0\ncomment TextureFile atlas.png\n")
    write("old.wrl", '#VRML V2.0 utf8\ntexture ImageTexture { url "old_face.jpg" }')
    textures, photos = ["my skin.jpg", "maps/bumps.png", "atlas.png", "old_face.jpg"], ["ada.jpg", "face.jpg"]
    paths = [write(name, saved(Image.fromarray(PIXELS), "JPEG")) for name in textures + photos]
    assert [path.name for path in paths if media.is_media(path)] == photos


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "h264", {}),
        ("b.mp4", "h264", {"g": "12", "x264-params": "open-gop=1:scenecut=0"}),
        ("c.webm", "libvpx", {"b": "1M"}),
        ("d.mpg", "mpeg2video", {"g": "15", "bf": "2", "qscale": "2"}),
        ("e.avi", "mpeg4", {"g": "10", "bf": "2"}),
        ("f.avi", "h264", {}),
    ],
)
def test_stills_are_spread_over_the_video(name, codec, options, tmp_path):
    with av.open(str(tmp_path / name), "w") as container:
        stream = container.add_stream(codec, rate=25, width=64, height=48, options=options)
        for number in range(100):  # each frame's brightness tells its number
            container.mux(stream.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 48), (20 + 2 * number,) * 3))))
        container.mux(stream.encode(None))
    video = media.read(tmp_path / name)
    numbers = [(np.asarray(image)[..., :3].mean() - 20) / 2 for image in stills(video, 5)]
    assert numbers == pytest.approx([10, 30, 50, 70, 90], abs=5)
    assert 20 < len(list(stills(video, 500))) <= 100


def test_stills_are_as_a_player_shows_them(clips, tmp_path):
    stored = Image.fromarray(PIXELS).transpose(Image.Transpose.ROTATE_270)
    (still,) = stills(media.read(clips.write_video(tmp_path / "turned.mp4", [stored], rotation=90)), 3)
    assert np.abs(np.asarray(still)[..., :3] - PIXELS.astype(float)).mean() < 4
