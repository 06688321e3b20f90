"""Coverage-guided fuzzing of the readers: any content must end in a capture or an `InputError`.

pip install atheris; python tests/fuzz/readers.py -max_total_time=60
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris
from seeds import seed_files

with atheris.instrument_imports(include=["visavox"]):
    import visavox.media.arrays
    import visavox.media.landmarks.frames
    import visavox.media.landmarks.openface
    import visavox.media.recordings
    import visavox.media.scans.depth
    import visavox.media.scans.parsing
    import visavox.media.scans.pcd
    from visavox.core import InputError


def main(folder):
    (folder / "corpus").mkdir()
    files = seed_files()
    for name, content in files.items():
        (folder / "corpus" / name).write_bytes(content)
    (folder / "input.json").write_bytes(files["depth.json"])

    def read(content):
        (folder / "input").write_bytes(content)
        try:
            visavox.media.read(folder / "input")
        except InputError as error:
            assert error.cause.isprintable()

    warnings.simplefilter("error", RuntimeWarning)
    atheris.Setup([*sys.argv, "-timeout=5", "-rss_limit_mb=2000", str(folder / "corpus")], read)
    atheris.Fuzz()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
