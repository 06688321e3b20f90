"""Each feature through the library, HTTP and a cold command line, small and large. CPU time, in ms.

HTTP is the server's time. The library and HTTP take turns, so that drift in the machine's speed touches both alike.
"""

import itertools
import shutil
import tempfile
import time
from pathlib import Path

from inputs import command, gallery_file, photo_file, scan_file, served, speech_file, track_file, uploads
from timing import SHARED, cpu_of, in_turn

from visavox import Gallery, Modality, export_people
from visavox.gallery.transfer import disclose

VIDEO, ITS_WORDS = SHARED / "data/video/grid/s1/bbaf2n.mpg", "bin blue at f two now"
COLUMNS = "library", "http", "cold"
names = (f"new{number}" for number in itertools.count())


class Table:
    def __init__(self, gallery, client, server):
        self.gallery, self._client, self._size = gallery, client, len(gallery.people())
        self._server_cpu, self._client_s = cpu_of(server.pid), 0.0

    def row(self, job, label, library, request, arguments):
        """Each of the last three is a function, or None where the interface lacks the feature."""
        calls = {"library": library, "http": request and (lambda: self._send(*request()))}
        calls = {name: call for name, call in calls.items() if call}
        start = time.process_time()
        library and library()
        repeats = 3 if time.process_time() - start > 0.3 else 11
        times = dict(zip(calls, in_turn(*calls.values(), repeats=repeats, clock=self._clock), strict=True))
        if arguments:
            times["cold"] = min(command(*arguments(), "--gallery", self.gallery.database.name)[0] for _ in range(2))
        cells = [f"{1e3 * times[each]:,.{int(times[each] < 0.1)}f}" if each in times else "" for each in COLUMNS]
        print(f"| {' | '.join([job, label, f'{self._size:,}', *cells])} |", flush=True)

    def query(self, job, label, files, phrase=None):
        person = {"enroll": lambda: [next(names)], "verify": lambda: ["p0"], "identify": list}[job]
        route, options = "people" if job == "enroll" else job, {"phrase": phrase} if phrase else {}
        self.row(
            f"`{job}`",
            label,
            lambda: getattr(self.gallery, job)(*person(), files, **options),
            lambda: ("POST", "/".join([route, *person()]), {"files": uploads(files), "data": options}),
            lambda: (job, *person(), *files, *(["--phrase", phrase] if phrase else [])),
        )

    def _send(self, method, route, options=None):
        start = time.process_time()
        self._client.request(method, f"/v1/{route}", **options or {}).raise_for_status()
        self._client_s += time.process_time() - start

    def _clock(self):
        return time.process_time() - self._client_s + self._server_cpu()


def recognition(table, small):
    photo, voice, face, lips = photo_file(), speech_file(3), scan_file(15_000), track_file()
    usual = {"photo": [photo], "voice": [voice], "face": [face], "lips": [lips], "all four": [photo, voice, face, lips]}
    large = {
        "12-megapixel photo": [photo_file(4000)],
        "10 min of speech": [speech_file(600)],
        "500,000 points": [scan_file(500_000)],
        "video": [VIDEO],
    }
    for label, files in usual.items():
        table.query("identify", label, files)
    for label, files in (large if small else {"all four": usual["all four"]}).items():
        table.query("verify", label, files)
    if small:
        table.query("verify", "video with a phrase", [VIDEO], ITS_WORDS)
    for label in ("photo", "voice", "video") if small else ("all four",):
        table.query("enroll", label, (usual | large)[label])


def upkeep(table, folder):
    gallery, called = table.gallery, ["p1"]

    def renaming():
        called.append(next(names))
        return called[-2:]

    def rename_request():
        old, new = renaming()
        return "POST", f"rename/{old}", {"json": {"to": new}}

    def out():
        return folder / f"{next(names)}.db"

    captures = gallery.extract(track_file())
    leaving = [gallery.enroll(next(names), captures).person for _ in range(30)]
    table.row("`people`", "", gallery.people, lambda: ("GET", "people"), lambda: ["people"])
    table.row("`samples`", "", lambda: gallery.person("p0"), lambda: ("GET", "people/p0"), lambda: ["samples", "p0"])
    table.row("`rename`", "", lambda: gallery.rename(*renaming()), rename_request, lambda: ["rename", *renaming()])
    removal = lambda: gallery.remove(leaving.pop()), lambda: ("DELETE", f"people/{leaving.pop()}")
    table.row("`remove`", "", *removal, lambda: ["remove", leaving.pop()])
    table.row("`audit`", "", gallery.audit, lambda: ("GET", "audit"), lambda: ["audit"])
    disclosure = lambda: disclose(gallery, "p0"), lambda: ("GET", "disclose/p0")
    table.row("`disclose`", "", *disclosure, lambda: ["disclose", "p0"])
    table.row(
        "`keys add`",
        "",
        None,
        lambda: ("POST", "keys", {"json": {"name": next(names)}}),
        lambda: ["keys", "add", next(names)],
    )
    table.row("a challenge", "", None, lambda: ("POST", "challenges"), None)
    table.row("events", "", None, lambda: ("GET", "events?after=0"), None)
    table.row(
        "`export`",
        "one person",
        lambda: export_people(gallery, ["p0"], out()),
        None,
        lambda: ["export", "p0", "--out", out()],
    )
    table.row("`backup`", "", None, None, lambda: ["backup", out()])


def main():
    print("| Job | Input | People | Library | HTTP | Cold command |\n|---|---|--:|--:|--:|--:|")
    for people in (10, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            path = shutil.copy(gallery_file(people, tuple(Modality)), folder)
            with Gallery(path) as gallery, served(path) as (client, server):
                recognition(table := Table(gallery, client, server), small=people == 10)
                upkeep(table, Path(folder))
    print(f"| `--help` | | | | | {1e3 * command('--help')[0]:.0f} |")


if __name__ == "__main__":
    main()
