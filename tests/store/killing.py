"""Kills a writer at random moments, and checks the gallery after each. Its own process, since it forks."""

import os
import random
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from visavox import Gallery


def write_until_killed(path, extractions, turn, pipe):
    with Gallery(path) as gallery:
        for step in range(10_000):
            people = gallery.people()
            adding = len(people) < 3 or step % 2
            name = f"{turn}-{step}" if adding else people[0]
            os.write(pipe, f"begin {name}\n".encode())
            gallery.enroll(name, extractions) if adding else gallery.remove(name)
            os.write(pipe, f"done {name}\n".encode())


def main(path, kills, *files):
    with Gallery(path) as gallery:
        extractions, expected = gallery.extract(files), set(gallery.people())
        gallery.identify(extractions)
    rng, mid_write = random.Random(1), 0
    for turn in range(int(kills)):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            write_until_killed(path, extractions, turn, writer)
            os._exit(1)
        os.close(writer)
        with os.fdopen(reader) as log:
            lines = [log.readline(), log.readline()]  # once one write is done, the writer is in its stride
            time.sleep(rng.uniform(0, 0.03))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            events = [line.split() for line in lines + log.readlines()]
        mid_write += Path(f"{path}-journal").exists()
        for event, name in events:
            expected ^= {name} if event == "done" else set()
        expected = check(path, expected, {events[-1][1]} if events[-1][0] == "begin" else set(), extractions)
    print(mid_write)


def check(path, confirmed, in_doubt, extractions):
    with Gallery(path) as gallery:
        counts = gallery.sample_counts()
        assert set(counts) ^ confirmed <= in_doubt
        assert all(own == {"face": 1, "voice": 1, "lips": 1} for own in counts.values())
        assert [len(each.evidence) for each in gallery.identify(extractions, top=99).candidates] == [3] * len(counts)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
    return set(counts)


if __name__ == "__main__":
    main(*sys.argv[1:])
