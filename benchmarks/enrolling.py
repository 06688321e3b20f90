"""`enroll --from` for 10,000 and 100,000 people, without the reading of files.

Reading takes the same time for each person, and far more than the rest, so it can only bring the ratio nearer to 10.
"""

import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from crowd import populations, real_gallery

from visavox import Gallery
from visavox.engine.extraction import Extraction
from visavox.gallery import batch


def enrol(people, folder):
    """CPU seconds, and the bytes that a person takes."""
    portraits = populations()[0]
    like, vectors = portraits.everyone(people)

    def drawn(_, job):
        person = int(job[0].name)
        return Extraction("", {portraits.family: portraits.template(like[person], vectors[person])})

    with Gallery(real_gallery()) as real:
        models = real.recogniser.models.values()
    with Gallery(path := folder / f"{people}.db", models=models) as gallery, patch.object(batch, "_extract_new", drawn):
        empty, start = path.stat().st_size, time.process_time()
        assert len(batch.enroll_many(gallery, {f"p{each}": [str(each)] for each in range(people)}).enrolled) == people
        return time.process_time() - start, (path.stat().st_size - empty) / people


def main(most=100_000):
    with tempfile.TemporaryDirectory() as folder:
        for people in (most // 10, most):
            cpu_s, size = enrol(people, Path(folder))
            print(f"{people:,} portraits: {cpu_s:.0f} s, and {size / 1000:.1f} KB each", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
