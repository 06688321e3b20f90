"""A process that renames, merges and removes samples is killed at random moments. Run as a script, since it forks."""

import itertools
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

from visavox import Gallery
from visavox.demo import lips


def test_a_hundred_kills_leave_each_change_whole_or_undone(tmp_path):
    command = [sys.executable, __file__, tmp_path / "people.db", "100"]
    kills_inside_a_write = int(subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}))
    assert kills_inside_a_write > 0


def state(gallery, probe):
    """Names, samples, scores and the log's last word, which must all move together."""
    scores = sorted((each.person, round(each.score, 3)) for each in gallery.identify(probe).candidates)
    last = gallery.audit(1)[0]
    return str((gallery.sample_counts(), scores, last.action, last.person))


def main(path, kills):
    with Gallery(path) as gallery:
        first, second, probe = gallery.extract([lips.track(0, take) for take in range(3)], enrolling=True)
        gallery.enroll("old", first)
        steps = [
            lambda opened: opened.rename("old", "new"),
            lambda opened: opened.enroll("old", second),
            lambda opened: opened.rename("new", "old", merge=True),
            lambda opened: opened.remove("old", opened.person("old").samples[0].id),
        ]
        states = [(step(gallery), state(gallery, probe))[1] for step in steps]
    rng, mid_write, at = random.Random(1), 0, len(steps) - 1
    for _ in range(int(kills)):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            with Gallery(path) as gallery:
                for turn in itertools.count(at + 1):
                    steps[turn % len(steps)](gallery)
                    os.write(writer, b".")
        os.close(writer)
        with os.fdopen(reader, "rb", buffering=0) as done:
            assert done.read(1)
            time.sleep(rng.uniform(0, 0.02))
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            confirmed = at + 1 + len(done.read())
        mid_write += Path(f"{path}-journal").exists()
        with Gallery(path) as gallery:
            at = states.index(state(gallery, probe))
        assert (at - confirmed) % len(steps) in (0, 1)
    print(mid_write)


if __name__ == "__main__":
    main(*sys.argv[1:])
