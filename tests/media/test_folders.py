import os

import numpy as np
import pytest
from PIL import Image

from visavox import media
from visavox.core import InputError, Scan


def test_captures_are_told_from_litter(seeds, write, tmp_path):
    captures = {name: seeds[name] for name in seeds if name != "depth.json"}
    captures |= {"blob": seeds["sound.wav"], "SCAN.TXT": seeds["cloud.xyz"], "damaged.flac": b"", "cut.PLY": b"ply"}
    litter = {"depth.json": seeds["depth.json"], "._mesh.obj": b"\0\5", "Thumbs.db": b"\xd0\xcf\x11\xe0\0"}
    litter |= {"skin.mtl": b"Ka 1 1 1\n", "face.lm3": seeds["cloud.xyz"], "lip_indices.txt": b"1 2 3\n4 5 6\n"}
    litter |= {
        "manifest.csv": b"path,person,session\na.wav,1,2\n",
        "notes.txt": b"Hello",
        "all.zip": seeds["cloud.npz"],
    }
    for name, content in (captures | litter).items():
        write(name, content)
    for name in ("skin.png", "skin.jpg", "skin.bmp"):
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    write("sentence/frame_000.csv", seeds["cloud.csv"])
    write("others/cloud.csv", seeds["cloud.csv"])
    assert {path.name for path in tmp_path.iterdir() if media.is_media(path)} == {*captures, "sentence"}


def test_content_files(seeds, write):
    image, camera = write("depth.png", seeds["depth.png"]), write("depth.json", seeds["depth.json"])
    assert media.content_files(image) == [image, camera]
    assert media.content_files(mesh := write("depth.obj", seeds["mesh.obj"])) == [mesh]


def test_companions_given_with_a_capture_are_passed_over(seeds, write):
    captures = [write(name, seeds[name]) for name in ("mesh.obj", "depth.png", "sound.wav")]
    captures += [write("photo.jpg", b""), Scan(np.ones((1, 3)))]
    companions = [write("skin.mtl", "newmtl skin\nmap_Kd -s 1 1 1 Skin Colour.JPG\nbump maps\\bump.tga\n")]
    companions += [write(name, b"") for name in ("skin colour.jpg", "maps/bump.tga", "depth.json")]
    assert media.without_companions(companions + captures) == captures
    for alone in companions:
        assert media.without_companions([alone]) == [alone]


def test_what_is_not_a_file(write, cause, tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    assert "not a regular file" in cause(tmp_path / "pipe.wav")
    assert "no such file" in cause(tmp_path / "absent.wav")
    assert "empty" in cause(write("empty.wav", b""))
    assert "a folder" in cause(tmp_path)
    assert "not a file name" in cause("a\0b")
    assert "not WAV" in cause(write("noise.wav", bytes(range(256)) * 8))
    with pytest.raises(InputError, match="not a regular file"):
        media.content_files(tmp_path / "pipe.wav")
