"""PostgreSQL beside SQLite, then two servers on it: a minute of enrolments and removals, and twenty kills."""

import sys
import time
from functools import partial
from pathlib import Path

from crowd import crowd_file
from inputs import photo_file, served, speech_file
from timing import cpu_of, in_turn

from visavox import Gallery

sys.path.append(str(Path(__file__).parent.parent / "tests" / "store"))
from cluster import Cluster
from trials import come_and_go, through_kills


def cpu_with(cluster):
    """A clock of this process's CPU time and the database's."""
    clocks = [time.process_time, *map(cpu_of, cluster.processes())]

    def total():
        return sum(map(_unless_ended, clocks))

    return total


def _unless_ended(clock):
    try:
        return clock()
    except OSError:
        return 0


def beside_sqlite(cluster, people):
    with Gallery(crowd_file(people)) as file:
        file.backup(address := cluster.new_database())
        with Gallery(address) as database:
            for label, files in {"a photo": [photo_file()], "photo and voice": [photo_file(), speech_file(3)]}.items():
                for job, claim in (("identify", []), ("verify", ["p0"])):
                    ask = [partial(getattr(each, job), *claim, files) for each in (file, database)]
                    assert ask[0]() == ask[1]()
                    sqlite, postgres = in_turn(*ask, repeats=25, clock=cpu_with(cluster))
                    times = f"{sqlite * 1e3:.1f} | {postgres * 1e3:.1f} | {postgres / sqlite:.2f}"
                    print(f"| {job} | {label} | {people:,} | {times} |", flush=True)


def two_servers(cluster):
    with served(address := cluster.new_database()) as (first, _), served(address) as (second, _):
        urls = [str(client.base_url) for client in (first, second)]
        print("rounds, and statuses:", *come_and_go(urls, "t", clients=16, duration_s=60), flush=True)
        print(
            "confirmed changes, events heard, and statuses:", *through_kills(urls, "t", cluster, address, 16, kills=20)
        )


def main():
    with Cluster() as cluster:
        print("| Job | Input | People | SQLite | PostgreSQL | Ratio |\n|---|---|--:|--:|--:|--:|")
        for people in (100, 10_000, 50_000):
            beside_sqlite(cluster, people)
        two_servers(cluster)


if __name__ == "__main__":
    main()
