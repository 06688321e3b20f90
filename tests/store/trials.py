"""Several servers on one PostgreSQL gallery, under load and under kills. The tests run these briefly."""

import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import httpx

from visavox import Gallery
from visavox.demo import lips
from visavox.media.tracks import write_track


def upload(person):
    with tempfile.TemporaryDirectory() as folder:
        write_track(path := Path(folder, "track.npz"), lips.track(100 + person))
        return {"files": (path.name, path.read_bytes())}


@contextmanager
def clients_of(urls, token, statuses):
    hooks, headers = (
        {"response": [lambda answer: statuses.append(answer.status_code)]},
        {"Authorization": f"Bearer {token}"},
    )
    connect = partial(httpx.Client, headers=headers, timeout=120, event_hooks=hooks, trust_env=False)
    with connect(base_url=urls[0]) as first, connect(base_url=urls[1]) as second:
        yield first, second


def come_and_go(urls, token, clients, duration_s):
    """Each client enrols a person on one server, asks the other, removes them, and asks both. Gives the counts."""
    statuses, uploads = [], [upload(person) for person in range(clients)]

    def visit(person):
        files = uploads[person]
        for turn in count():
            name, (here, there) = f"client{person} turn{turn}", servers[:: 1 if (person + turn) % 2 else -1]
            here.post(f"/v1/people/{name}", files=files).raise_for_status()
            assert there.post("/v1/identify", files=files).json()["candidates"][0]["person"] == name
            here.delete(f"/v1/people/{name}").raise_for_status()
            for server in servers:
                assert name not in server.post("/v1/identify", files=files).raise_for_status().text
            answer = {"files": files, "data": {"challenge": here.post("/v1/challenges").json()["id"]}}
            twice = [racing.submit(server.post, "/v1/identify", **answer) for server in servers]
            assert sorted(each.result().status_code for each in twice) == [200, 422]
            if time.monotonic() > end:
                break
        return turn + 1

    with (
        clients_of(urls, token, statuses) as servers,
        ThreadPoolExecutor(clients) as threads,
        ThreadPoolExecutor(2 * clients) as racing,
    ):
        end = time.monotonic() + duration_s
        return sum(threads.map(visit, range(clients))), Counter(statuses)


def through_kills(urls, token, cluster, address, clients, kills):
    """Clients enrol and remove, and a listener follows the log, while PostgreSQL is killed. Gives the counts."""
    statuses, stop, enrolled, removed, heard = [], threading.Event(), set(), set(), []
    files = upload(0)

    def write(client):
        for turn in count():
            name, server = f"client{client} turn{turn}", servers[turn % 2]
            if stop.is_set():
                return
            if not server.post(f"/v1/people/{name}", files=files).is_success:
                time.sleep(0.05)
            elif turn % 3:
                enrolled.add(name)
            elif server.delete(f"/v1/people/{name}").is_success:
                removed.add(name)

    def listen():
        for turn in count():
            last = all(each.done() for each in writers)
            answer = servers[turn % 2].get("/v1/events", params={"after": heard[-1] if heard else 0, "wait": 1})
            heard.extend(entry["id"] for entry in answer.json()) if answer.is_success else time.sleep(0.05)
            if last and answer.json() == []:
                return

    def await_more():
        before, deadline = len(enrolled), time.monotonic() + 120
        while len(enrolled) < before + clients:
            assert time.monotonic() < deadline, "the servers did not heal"
            time.sleep(0.01)

    with clients_of(urls, token, statuses) as servers, ThreadPoolExecutor(clients + 1) as threads:
        writers = [threads.submit(write, client) for client in range(clients)]
        listener = threads.submit(listen)
        try:
            for _ in range(kills):
                await_more()
                cluster.kill()
                cluster.start()
            await_more()
        finally:
            stop.set()
        for each in (*writers, listener):
            each.result()
    with Gallery(address) as gallery:
        assert enrolled <= set(gallery.people()) and removed.isdisjoint(gallery.people())
        assert heard == [entry.id for entry in gallery.audit(10**9)]
    return len(enrolled) + 2 * len(removed), len(heard), Counter(statuses)
