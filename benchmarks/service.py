"""The service under load: work for each server CPU-second with one client and with 16, then a minute of writes."""

import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from inputs import gallery_file, scan, served, speech_file, uploads

from visavox import Modality
from visavox.demo.story import write_ply


def load(client, server, probes, clients, duration_s, meanwhile=None):
    process, end = psutil.Process(server.pid), time.monotonic() + duration_s

    def ask(person):
        answers = Counter()
        while time.monotonic() < end:
            response = client.post("/v1/identify", files=probes[person])
            crossed = response.is_success and response.json()["candidates"][0]["person"] != f"p{person}"
            answers["crossed" if crossed else response.status_code] += 1
        return answers

    before, memory_mb = sum(process.cpu_times()[:2]), []
    with ThreadPoolExecutor(clients) as threads:
        asking = [threads.submit(ask, person) for person in range(clients)]
        while time.monotonic() < end:
            memory_mb.append(process.memory_info().rss / 2**20)
            time.sleep(0.1)
            meanwhile and meanwhile()
    answers, cpu_s = sum((each.result() for each in asking), Counter()), sum(process.cpu_times()[:2]) - before
    quarters = [round(memory_mb[len(memory_mb) * quarter // 4 - 1]) for quarter in (1, 2, 3, 4)]
    print(
        f"{clients:>2} clients{', with writes' if meanwhile else ''}: {answers.total() / duration_s:.0f} a second, ",
        end="",
    )
    print(f"{answers.total() / cpu_s:.1f} a CPU-second, {cpu_s / duration_s:.2f} cores, {dict(answers)}, MB {quarters}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = shutil.copy(gallery_file(1000, (Modality.FACE,)), folder)
        scans = [Path(folder) / f"{person}.ply" for person in range(17)]
        for person, file in zip([*range(16), 20_000], scans, strict=True):
            write_ply(file, scan(person, "neutral2").points)
        *probes, newcomer = [uploads([file, speech_file(3)]) for file in scans]
        with served(path) as (client, server):

            def write():
                client.post("/v1/people/newcomer", files=newcomer[:1]).raise_for_status()
                client.delete("/v1/people/newcomer").raise_for_status()

            load(client, server, probes, 1, 10)
            load(client, server, probes, 16, 10)
            load(client, server, probes, 16, 60, write)


if __name__ == "__main__":
    main()
