import io

import av
import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile
from scipy.signal import correlate

from visavox import media
from visavox.core import Audio
from visavox.media import read_as


def chirp(rate, seconds=1):
    time = np.arange(rate * seconds) / rate
    return 0.5 * np.sin(2 * np.pi * (200 * time + 400 * time**2 / seconds))


def heard(samples, rate):
    audio = media.read(Audio(samples, rate))
    assert audio.rate == 16_000 and audio.samples.dtype == np.float32
    return audio.samples


@pytest.mark.parametrize("rate", [8_000, 11_025, 16_000, 44_100, 48_000, 192_000])
def test_any_rate_gives_the_same_signal(rate):
    np.testing.assert_allclose(heard(chirp(rate), rate)[100:-100], chirp(16_000)[100:-100], atol=2e-3)


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [("i1", 2**7, 0), ("u1", 2**7, 2**7), ("<i2", 2**15, 0), (">i4", 2**31, 0), ("f2", 1, 0)],
)
def test_integers_use_their_full_range(dtype, scale, offset):
    np.testing.assert_allclose(heard((chirp(16_000) * scale + offset).astype(dtype), 16_000), chirp(16_000), atol=0.01)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, 0, 0, 0), (1,) * 8, (0,) * 15 + (1,)])
def test_silent_and_inverted_channels_sound_as_mono(tmp_path, gains):
    mono = chirp(44_100, 5).astype(np.float32)
    wavfile.write(tmp_path / "sound.wav", 44_100, channels := np.outer(mono, gains).astype(np.float32))
    np.testing.assert_allclose(read_as(tmp_path / "sound.wav", Audio).samples, heard(mono, 44_100), atol=1e-5)
    np.testing.assert_array_equal(read_as(tmp_path / "sound.wav", Audio).samples, heard(channels, 44_100))


def test_useless_sound_is_left_to_the_voice_gate(tmp_path):
    wavfile.write(tmp_path / "none.wav", 16_000, np.zeros(0, np.int16))
    assert len(read_as(tmp_path / "none.wav", Audio).samples) == len(heard(np.zeros((0, 2)), 8_000)) == 0
    assert not heard(np.zeros((800, 2)), 8_000).any()
    assert np.isnan(heard(np.where(np.arange(800)[:, None] == 9, np.nan, [0.1, 0.2]), 8_000)).any()


@pytest.mark.parametrize(
    ("audio", "expected"),
    [
        (Audio(np.zeros((2, 16_000)), 16_000), "(samples, channels)"),
        (Audio(np.zeros(10), 16), "too low"),
        (Audio(np.zeros(10), None), "needs its rate"),
        (Audio(np.array(["a"]), 16_000), "real numbers"),
    ],
)
def test_faulty_arrays(cause, audio, expected):
    assert expected in cause(audio)


@pytest.mark.parametrize("name", ["sound.wav", "sound.flac", "sound.mp3", "sound.m4a"])
def test_content_decides_the_format(seeds, write, name):
    expected = read_as(write(name, seeds[name]), Audio).samples
    for called in ("blob", "wrong.ply", "wrong.stl", "wrong.txt", "WRONG.OGG", "http:%d.jpg"):
        np.testing.assert_array_equal(read_as(write(called, seeds[name]), Audio).samples, expected)


def test_a_stream_may_change_its_rate(write):
    def piece(rate, layout):
        with av.open(content := io.BytesIO(), "w", format="mp2") as container:
            stream = container.add_stream("mp2", rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(chirp(rate).astype(np.float32)[None], "flt", "mono")
            frame.sample_rate, frame.pts = rate, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return content.getvalue()

    joined = read_as(write("joined.mp2", piece(32_000, "mono") + piece(48_000, "stereo")), Audio)
    assert len(joined.samples) == pytest.approx(32_000, rel=0.05)


def test_cover_art_is_not_video(seeds, write):
    Image.new("RGB", (32, 32)).save(cover := io.BytesIO(), "JPEG")

    def sized(content):  # ID3 sizes have seven bits a byte
        return bytes(len(content) >> shift & 127 for shift in (21, 14, 7, 0))

    picture = b"\0image/jpeg\0\3\0" + cover.getvalue()
    tag = b"APIC" + sized(picture) + b"\0\0" + picture
    path = write("song.mp3", b"ID3\4\0\0" + sized(tag) + tag + seeds["sound.mp3"])
    with av.open(path) as container:
        assert container.streams.video
    assert isinstance(media.read(path), Audio)


def encoded(muxer, codec, *tracks, **options):
    with av.open(content := io.BytesIO(), "w", format=muxer, options=options) as container:
        for stream, samples in [(container.add_stream(codec, 16_000, layout="mono"), each) for each in tracks]:
            for start in range(0, len(samples), 8_000):
                frame = av.AudioFrame.from_ndarray(samples[None, start : start + 8_000].astype("f4"), "flt", "mono")
                frame.sample_rate, frame.pts = 16_000, start
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return content.getvalue()


SPOKEN = chirp(16_000, 3) * np.sin(np.arange(48_000) / 2_000)
STEADY = {
    "silence": np.zeros(48_000),
    "hiss": np.random.default_rng(0).normal(0, 0.02, 48_000),
    "hum": 0.5 * np.sin(2 * np.pi * 50 * np.arange(48_000) / 16_000),
}


@pytest.mark.parametrize("first", STEADY)
def test_the_microphone_may_be_on_a_later_track(write, first):
    path = write("screen.mkv", encoded("matroska", "pcm_f32le", STEADY[first], SPOKEN, STEADY[first]))
    np.testing.assert_allclose(read_as(path, Audio).samples, SPOKEN, atol=1e-6)


def test_of_two_live_tracks_the_first_is_used(write):
    path = write("dubbed.mkv", encoded("matroska", "pcm_f32le", SPOKEN / 3, SPOKEN[::-1]))
    np.testing.assert_allclose(read_as(path, Audio).samples, SPOKEN / 3, atol=1e-6)


@pytest.mark.parametrize(
    ("muxer", "options", "marker", "offset"),
    [
        *(("webm", {"live": "1", "cluster_time_limit": "300"}, b"\x1f\x43\xb6\x75", at) for at in (0, -500)),
        ("mp4", {"movflags": "empty_moov", "frag_duration": "300000"}, b"moof", -4),
        ("ogg", {}, b"OggS", 0),
    ],
)
def test_a_later_piece_of_a_browsers_recording(write, cause, muxer, options, marker, offset):
    content = encoded(muxer, "libopus", SPOKEN, **options)
    assert "start of the recording is missing" in cause(write("blob", content[content.rindex(marker) + offset :]))


def test_tags_need_not_be_utf8(seeds, write):
    tags = b"INFOINAM" + (6).to_bytes(4, "little") + "Søren\0".encode("latin-1")
    wav = seeds["sound.wav"]
    path = write("tagged.wav", wav[:36] + b"LIST" + len(tags).to_bytes(4, "little") + tags + wav[wav.index(b"data") :])
    assert len(read_as(path, Audio).samples) == 1600


@pytest.mark.parametrize(
    "name", ["original_1688-142285-0004.flac", "speech_s32_16k.wav", "speech_aac_48k.m4a", "speech_opus_48k.webm"]
)
def test_a_cut_recording_says_so(shared, write, cause, name):
    content = (shared / "data/formats/audio/one_speaker" / name).read_bytes()
    for kept in (30, len(content) // 2):
        assert "cut short" in cause(write(name, content[:kept]))


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_streamed_wav_has_no_true_size(seeds, write, size):
    content = bytearray(seeds["sound.wav"])
    content[4:8] = content[(at := content.index(b"data") + 4) : at + 4] = size.to_bytes(4, "little")
    assert len(read_as(write("streamed.wav", bytes(content)), Audio).samples) == 1600


def test_every_encoding_of_one_recording_gives_its_signal(shared):
    folder = shared / "data/formats/audio/one_speaker"
    original = read_as(next(folder.glob("original*")), Audio).samples
    for path in folder.iterdir():
        samples = read_as(path, Audio).samples
        assert correlate(samples, original).max() > 0.9 * np.linalg.norm(samples) * np.linalg.norm(original), path


def test_every_sample_recording_is_read_or_refused_with_its_cause(shared, cause):
    for path in (shared / "data/formats/audio").glob("*/*"):
        if "-be-" in path.name:
            assert "big-endian" in cause(path)
        elif path.name == "video.mp4":
            assert media.read(path).sound is None
        else:
            assert read_as(path, Audio).samples.any()
