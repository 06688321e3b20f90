"""A photo and a clip to a decision, beside OpenCV and sherpa-onnx running the same networks. One thread each."""

import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
import onnx
import sherpa_onnx
from clips import webcam_clip
from inputs import command
from PIL import Image
from timing import SHARED, report, seconds
from video import SPEAKERS, clips_of

from visavox import Gallery
from visavox.portrait.pretrained import DETECTOR, EMBEDDER
from visavox.voice.files import CAMPPLUS

LONDON = SHARED / "data/portraits/london"
PEER_FRAMES, PEER_SIDE = 5, 640


class Peers:
    def __init__(self, folder):
        cv2.setNumThreads(1)
        graph = onnx.load(EMBEDDER.find())
        del graph.graph.input[1:]  # OpenCV trips on the unused ones
        onnx.save(graph, folder / "sface.onnx")
        self.detector = cv2.FaceDetectorYN.create(str(DETECTOR.find()), "", (PEER_SIDE, PEER_SIDE), 0.6)
        self.embedder = cv2.FaceRecognizerSF.create(str(folder / "sface.onnx"), "")
        config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(CAMPPLUS.find()), num_threads=1)
        self.speaker = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def face(self, image):
        scale = PEER_SIDE / max(image.shape)
        small = cv2.resize(image, None, fx=scale, fy=scale)
        self.detector.setInputSize(small.shape[1::-1])
        return self.embedder.feature(self.embedder.alignCrop(image, self.detector.detect(small)[1][0] / scale))

    def photo(self, path):
        return self.face(cv2.imread(str(path)))

    def clip(self, path, frames):
        """Only the five frames are converted, and nothing after the last is decoded."""
        capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        wanted = {int((place + 0.5) * frames / PEER_FRAMES) for place in range(PEER_FRAMES)}
        faces = [self.face(capture.retrieve()[1]) for at in range(max(wanted) + 1) if capture.grab() and at in wanted]
        with av.open(str(path)) as container:
            resampler = av.AudioResampler("flt", "mono", 16_000)
            blocks = [part.to_ndarray()[0] for frame in container.decode(audio=0) for part in resampler.resample(frame)]
        stream = self.speaker.create_stream()
        stream.accept_waveform(16_000, np.concatenate(blocks))
        stream.input_finished()
        return faces, self.speaker.compute(stream)


def phone_photo(source, out):
    """12 megapixels, with a sensor's grain, so that the file is as large as a phone's."""
    canvas = Image.new("RGB", (4000, 3000), (200, 200, 200))
    canvas.paste(Image.open(source).resize((3000, 3000), Image.Resampling.BICUBIC), (500, 0))
    grain = np.random.default_rng(0).integers(-4, 5, (3000, 4000, 1), np.int16)
    Image.fromarray((np.asarray(canvas) + grain).clip(0, 255).astype(np.uint8)).save(out, quality=92)
    return out


def main(folder):
    peers, probe = Peers(folder), clips_of(SPEAKERS[0])[-1]
    photo = phone_photo(LONDON / "001/smiling.jpg", folder / "photo.jpg")
    clips = {
        "H.264": webcam_clip(probe, folder / "clip.mp4"),
        "VP8": webcam_clip(probe, folder / "clip.webm", live=True),
    }
    with Gallery(folder / "people.db") as gallery:
        gallery.enroll("001", [LONDON / "001/neutral.jpg"])
        for speaker in SPEAKERS:
            gallery.enroll(speaker, clips_of(speaker)[:1])

        def identify(path):
            assert gallery.identify([path]).person

        for job, path in {"A 480 x 480 photo": LONDON / "001/smiling.jpg", "A 12-megapixel photo": photo}.items():
            times = seconds(lambda path=path: identify(path)), seconds(lambda path=path: peers.photo(path))
            report(f"{job} ({path.stat().st_size / 1e6:.2f} MB)", times[0], "OpenCV", times[1])
        for codec, path in clips.items():
            times = seconds(lambda path=path: identify(path)), seconds(lambda path=path: peers.clip(path, 75))
            report(f"A 3 s, 720p clip in {codec}", times[0], "OpenCV and sherpa-onnx", times[1])
    for path in photo, clips["H.264"]:
        wall_s, peak_mb = command("identify", path, "--gallery", folder / "people.db")
        print(f"A cold command on {path.name}: {wall_s:.2f} s and {peak_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
