"""Each feature through the library, a cold command line and HTTP, on small and large inputs. Wall time, in ms."""

import itertools
import shutil
import statistics
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

from inputs import command, gallery_file, scan_file, served, speech_file, track_file, uploads
from timing import SHARED, seconds

from visavox import Gallery, Modality

names = (f"new{number}" for number in itertools.count())


def command_ms(*arguments):
    return 1e3 * statistics.median(command(*arguments)[0] for _ in range(3))


def in_turn_ms(first, second, budget_s=1.5):
    """Medians of two calls made alternately, so that drift in the machine's speed touches both alike."""
    times, end = ([], []), time.perf_counter() + budget_s
    while len(times[0]) < 4 or time.perf_counter() < end:
        for function, own in zip((first, second), times, strict=True):
            start = time.perf_counter()
            function()
            own.append(1e3 * (time.perf_counter() - start))
    return [statistics.median(own[1:]) for own in times]


def poster(client, files):
    """A bare connection and a body that is encoded once: what a client spends is not the service's time."""
    request = client.build_request("POST", "/", files=uploads(files))
    body, connection = request.read(), HTTPConnection(request.url.host, request.url.port)

    def post(path):
        connection.request("POST", path, body, dict(request.headers))
        response = connection.getresponse()
        assert response.read() and response.status == 200

    return post


def measure(job, label, files, gallery, client):
    post = poster(client, files)
    person = {"enroll": lambda: [next(names)], "verify": lambda: ["p0"], "identify": list}[job]
    route = "/v1/people" if job == "enroll" else f"/v1/{job}"
    library, http = in_turn_ms(
        lambda: getattr(gallery, job)(*person(), files),
        lambda: post("/".join([route, *person()])),
    )
    cold = command_ms(job, *person(), *files, "--gallery", gallery.database.location)
    print(f"| {job} | {label} | {library:.1f} | {http:.1f} | {http / library - 1:+.0%} | {cold:.0f} |", flush=True)


def main():
    face, voice, lips = scan_file(15_000), speech_file(3), track_file()
    inputs = {
        "5,000 points": [scan_file(5_000)],
        "500,000 points": [scan_file(500_000)],
        "2 s of speech": [speech_file(2)],
        "10 min of speech": [speech_file(600)],
        "lip track": [lips],
        "3 s of video": [SHARED / "data/video/grid/s1/bbaf2n.mpg"],
    }
    usual = {"face": [face], "voice": [voice], "lips": [lips], "all three": [face, voice, lips]}
    print("| Job | Input | Library | HTTP | HTTP adds | Cold command |\n|---|---|--:|--:|--:|--:|")
    for people in (10, 1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(shutil.copy(gallery_file(people, tuple(Modality)), folder))
            with Gallery(path) as gallery, served(path) as (client, _):
                for label, files in usual.items():
                    measure("identify", f"{label}, {people:,} people", files, gallery, client)
                for job in ("verify", "enroll"):
                    for label, files in (inputs if people == 10 else {"all three": usual["all three"]}).items():
                        measure(job, f"{label}, {people:,} people", files, gallery, client)
                listing = command_ms("people", "--gallery", path)
                print(f"| people | {people:,} people | {1e3 * seconds(gallery.people):.1f} | | | {listing:.0f} |")
    print(f"| --help | | | | | {command_ms('--help'):.0f} |")


if __name__ == "__main__":
    main()
