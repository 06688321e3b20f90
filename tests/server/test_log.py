"""The audit log and its listeners."""

import csv
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from visavox import Gallery

DOCS = Path(__file__).parents[2] / "docs"


def test_filters_and_csv(admin, synthetic):
    kiosk = admin.new_key("attended")
    admin.send_files("people/=dev", synthetic["dev", "enroll"]).raise_for_status()
    for claim in ("=dev", "ben"):
        kiosk.send_files(f"verify/{claim}", synthetic["dev", "visit"]).raise_for_status()

    def found(**filters):
        entries = admin.get("/v1/audit", params={"key": kiosk.name} | filters).json()
        return [(each["outcome"], each["person"], each["claimed"]) for each in entries]

    match, failure = ("match", "=dev", None), ("no_match", None, "ben")
    assert (found(), found(person="ben"), found(outcome="match")) == ([match, failure], [failure], [match])
    assert (found(since="2999-01-01"), found(until="2001-01-01"), found(latest=1)) == ([], [], [failure])
    text = admin.get("/v1/audit", params={"key": kiosk.name, "format": "csv"}).content.decode("utf-8-sig")
    assert [row["person"] for row in csv.DictReader(text.splitlines())] == ["'=dev", ""]


def test_listeners_miss_nothing_and_see_nothing_twice(admin, synthetic, served):
    """More listeners than the service has threads, while it and another program write."""
    start, listener = admin.last_event()["id"], admin.new_key("events")

    def listen(_):
        seen = [start]
        while len(seen) <= 8:
            events = listener.get("/v1/events", params={"after": seen[-1], "wait": 60}, headers={"Connection": "close"})
            seen += [each["id"] for each in events.json()]
        return seen[1:]

    with ThreadPoolExecutor(50) as threads, Gallery(served / "people.db") as gallery:
        heard = threads.map(listen, range(50))
        gallery.enroll("dev", synthetic["dev", "enroll"][:1])
        for number in range(3):
            admin.send_files("identify", synthetic["ada", "visit"][:1]).raise_for_status()
            gallery.update("dev", identifier=str(number))
        gallery.remove("dev")
        assert list(heard) == [[each.id for each in gallery.audit(after=start)]] * 50


def test_a_listener_revoked_while_it_waits_hears_no_more(admin, synthetic):
    listener = admin.new_key("events")
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(listener.get, f"/v1/events?after={admin.last_event()['id']}&wait=60")
        assert listener.get("/v1/events?after=1000000&wait=0.3").json() == []
        admin.delete(f"/v1/keys/{listener.name}").raise_for_status()
        admin.send_files("identify", synthetic["ada", "visit"][:1]).raise_for_status()
        assert waiting.result().status_code == 401


def test_the_guides_door_listener(admin, service, synthetic, tmp_path):
    (tmp_path / "door.py").write_text(re.search(r"```py\n(.*?)```", (DOCS / "door.md").read_text(), re.DOTALL)[1])
    front, back = admin.new_key("attended"), admin.new_key("attended")
    variables = os.environ | {"DOOR_TOKEN": admin.new_key("events").token}
    command = [sys.executable, "door.py", service.url, front.name]

    def visit(kiosk, who, claim):
        kiosk.send_files(f"verify/{claim}", synthetic[who, "visit"]).raise_for_status()

    for who in ("ada", "ben"):
        visit(front, "cleo", "cleo")  # while no listener runs, so the visitor has gone
        with subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, text=True) as listener:
            try:
                assert listener.stdout.readline().startswith("Listening")
                visit(back, "cleo", "cleo")
                visit(front, "stranger", "cleo")
                visit(front, who, who)
                assert listener.stdout.readline() == f"Opening for {who}\n"
            finally:
                listener.terminate()


def test_the_manuals_nginx_keeps_no_name_and_outwaits_a_listener(program, admin, service, synthetic, tmp_path):
    site = re.search(r"```nginx\n(.*?)```", (DOCS / "service.md").read_text(), re.DOTALL)[1]
    assert int(re.search(r"proxy_read_timeout (\d+)s", site)[1]) > 300
    site = re.sub(r"\n *ssl_.*", "", site.replace("443 ssl", f"unix:{tmp_path}/socket"))
    folders = "".join(f"{each}_temp_path {tmp_path};" for each in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    top = f"daemon off; master_process off; pid {tmp_path}/pid; error_log {tmp_path}/error.log info; events {{}}"
    (tmp_path / "nginx.conf").write_text(
        f"{top} http {{ {folders} {site.replace('http://127.0.0.1:8000', service.url)} }}"
    )
    transport = httpx.HTTPTransport(uds=f"{tmp_path}/socket", retries=10)
    with (
        subprocess.Popen([program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as nginx,
        httpx.Client(transport=transport, base_url="http://localhost", headers=admin.headers, timeout=60) as proxied,
    ):
        try:
            files = {"files": synthetic["dev", "enroll"][0].read_bytes()}
            assert proxied.post("/v1/people/Devorah", files=files).json()["person"] == "Devorah"
            with socket.socket(socket.AF_UNIX) as raw:
                raw.connect(f"{tmp_path}/socket")
                raw.sendall(b"POST /v1/people/Devorah HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n")
                assert b"413" in raw.recv(100)
        finally:
            nginx.terminate()
    assert "Devorah" not in (tmp_path / "error.log").read_text()


def test_two_servers_share_keys_challenges_lock_outs_and_events(serving, on_postgres, synthetic, connect):
    with serving(on_postgres) as one, serving(on_postgres) as two, ThreadPoolExecutor() as threads:
        admin = connect(one)
        kiosks = [kiosk := admin.new_key("attended"), connect(two, kiosk.token)]
        listener, start = connect(two, admin.new_key("events").token), admin.last_event()["id"]
        waiting = threads.submit(listener.get, f"/v1/events?after={start}&wait=60")
        scan, challenge = synthetic["stranger", "visit"][:1], kiosk.post("/v1/challenges").json()["id"]
        spent = threads.map(lambda each: each.send_files("identify", scan, challenge=challenge).status_code, kiosks)
        assert sorted(spent) == [200, 422]
        assert waiting.result().json()[0]["key"] == kiosk.name
        tries = threads.map(lambda each: each.send_files("verify/ada", scan).status_code, kiosks * 4)
        assert sorted(tries) == [200] * 5 + [429] * 3
        assert len(listener.get(f"/v1/events?after={start}").json()) == 10
        admin.delete(f"/v1/keys/{kiosk.name}").raise_for_status()
        assert kiosks[1].get("/v1/role").status_code == 401
