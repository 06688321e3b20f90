import os
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import quote

import httpx
import pytest

from visavox import Gallery


def test_http_gives_the_librarys_decision(admin, synthetic, served):
    files = synthetic["ada", "visit"]
    with Gallery(served / "people.db") as gallery:
        assert admin.send_files("identify?top=2", files).json() == gallery.identify(files, 2).to_json()
        assert admin.send_files("verify/ben", files).json() == gallery.verify("ben", files).to_json()


@pytest.mark.parametrize("name", ["a/b", "<script>'\"", "Zoë 100%", "=1+1?#"])
def test_a_person_comes_and_goes_without_trace(admin, synthetic, served, name):
    route = f"people/{quote(name, safe='')}"
    assert admin.send_files(route, synthetic["dev", "enroll"]).json()["person"] == name
    assert admin.send_files("identify", synthetic["dev", "visit"]).json()["person"] == name
    assert [each["action"] for each in admin.get("/v1/audit").json() if each["person"] == name] == ["enroll", "match"]
    admin.new_key("attended").send_files(f"verify/{quote(name, safe='')}", synthetic["ada", "visit"][:1])
    assert [admin.delete(f"/v1/{route}").status_code for _ in range(2)] == [200, 404]
    assert admin.get("/v1/people").json() == ["ada", "ben", "cleo"]
    assert name not in admin.get("/metrics").text
    assert len(name) < 6 or name.encode() not in (served / "people.db").read_bytes()
    assert name not in {each[field] for each in admin.get("/v1/audit").json() for field in ("person", "claimed")}
    assert list((served / "uploads").iterdir()) == []


def test_file_names_decide_nothing(admin, synthetic, served):
    names = ["../../escape", "blob", "blob"]
    files = [("files", (name, path.read_bytes())) for name, path in zip(names, synthetic["ada", "visit"], strict=True)]
    assert set(admin.post("/v1/identify", files=files).json()["candidates"][0]["evidence"]) == {"face", "voice", "lips"}
    assert not (served / "escape").exists()


def test_a_depth_image_is_read_with_its_json(admin, shared):
    files = sorted((shared / "data/formats/scans/pcl").glob("person_depth16.*"))
    assert admin.send_files("identify", files).json()["outcome"] == "no_match"


def test_the_command_lines_enrolments_show_without_a_restart(admin, cli, synthetic, served):
    cli("enroll", "dev", *synthetic["dev", "enroll"], "--gallery", served / "people.db")
    assert admin.send_files("identify", synthetic["dev", "visit"]).json()["person"] == "dev"
    cli("remove", "dev", "--gallery", served / "people.db")
    assert admin.send_files("identify", synthetic["dev", "visit"]).json()["outcome"] == "no_match"


def test_bad_input_gets_its_cause_and_changes_nothing(admin, synthetic):
    files = [("x.ply", b"ply\n"), ("good.ply", synthetic["dev", "enroll"][0].read_bytes()), ("y.wav", b"")]
    broken = admin.post("/v1/people/dev", files=[("files", file) for file in files])
    assert (broken.status_code, broken.json()["detail"].split(":")[0]) == (422, "x.ply")
    assert [each["source"] for each in broken.json()["files"]] == ["x.ply", "y.wav"]
    a_path = admin.post("/v1/people/dev", data={"files": str(synthetic["dev", "enroll"][0])})
    assert (a_path.status_code, "uploads" in a_path.json()["detail"]) == (422, True)
    assert admin.send_files("verify/zed", synthetic["ada", "visit"]).status_code == 404
    assert admin.send_files("identify?top=0", synthetic["ada", "visit"]).status_code == 422
    assert "cannot be . or .." in admin.send_files("people/%2E%2E", synthetic["dev", "enroll"]).json()["detail"]
    assert admin.get("/v1/people").json() == ["ada", "ben", "cleo"]


def test_no_input_is_ignored(admin, synthetic):
    scan = synthetic["dev", "enroll"][:1]
    refused = [
        admin.send_files("people/dev", scan, consnet="yes"),
        admin.send_files("people/dev?consent=yes", scan),
        admin.send_files("identify", scan, phrase=""),
        admin.send_files("identify", scan, phrase="one two", challenge="x"),
        admin.get("/v1/audit?name=ben"),
        admin.get("/v1/audit?person=ada&person=ben"),
        admin.get("/v1/audit?outcome=matched"),
        admin.patch("/v1/people/ada", json={"expiry": "2999-01-01"}),
        admin.delete("/v1/people/ada?samples=1"),
        admin.delete("/v1/people/ada?sample="),
        admin.request("DELETE", "/v1/people/ada", json={"sample": 1}),
    ]
    assert [each.status_code for each in refused] == [422] * len(refused)
    assert "consent" in refused[0].json()["detail"]
    assert admin.get("/v1/people").json() == ["ada", "ben", "cleo"]


def test_other_sites_are_refused(admin, service):
    assert admin.get("/v1/people", headers={"Origin": service.url}).status_code == 200
    assert admin.get("/v1/people", headers={"Host": "other.example"}).status_code == 400
    for origin in ("https://other.example", "http://127.0.0.1:1", "null"):
        assert admin.delete("/v1/people/ada", headers={"Origin": origin}).status_code == 403


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(admin):
    assert admin.post("/v1/identify", files=[("files", ("big", bytes(9 * 2**20)))]).status_code == 413
    chunks = [b'--x\r\nContent-Disposition: form-data; name="files"; filename="big"\r\n\r\n', *[bytes(2**20)] * 9]
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert admin.post("/v1/identify", content=iter(chunks), headers=headers).status_code == 413


@pytest.mark.parametrize("size", [2**19, 2**22], ids=["held in memory", "spooled"])
def test_a_disk_that_takes_no_upload_gives_503(admin, service, served, size):
    limits = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (2**18, limits[1]))
    try:
        answer = admin.post("/v1/people/dev", files={"files": ("big.ply", bytes(size))})
    finally:
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, limits)
    assert (answer.status_code, "temporary folder" in answer.json()["detail"]) == (503, True)
    assert list((served / "uploads").iterdir()) == []


def test_sixteen_clients_get_their_own_answers_during_writes(admin, synthetic):
    def ask(name):
        return {admin.send_files("identify", synthetic[name, "visit"]).json()["person"] for _ in range(3)}

    names, before = ["ada", "ben", "cleo", "stranger"] * 4, admin.last_event()["id"]
    with ThreadPoolExecutor(16) as threads:
        answers = [threads.submit(ask, name) for name in names]
        while not all(answer.done() for answer in answers):
            admin.send_files("people/dev", synthetic["dev", "enroll"]).raise_for_status()
            admin.delete("/v1/people/dev").raise_for_status()
    assert [answer.result() for answer in answers] == [{"ada"}, {"ben"}, {"cleo"}, {None}] * 4
    assert sum(bool(each["outcome"]) for each in admin.get(f"/v1/events?after={before}").json()) == 48
    assert 'visavox_decisions_total{outcome="match"}' in admin.get("/metrics").text


def test_one_kiosks_trickling_uploads_hold_up_nobody_else(admin, service, synthetic):
    stuck, other = admin.new_key("kiosk"), admin.new_key("attended")
    headers = {"Authorization": f"Bearer {stuck.token}", "Content-Type": "multipart/form-data; boundary=x"}
    with ExitStack() as uploads:
        for _ in range(70):
            connection = HTTPConnection(service.url.removeprefix("http://"))
            uploads.callback(connection.close)
            connection.request("POST", "/v1/identify", b"--x", headers | {"Content-Length": "1000"})
        assert any("waiting already" in stuck.get("/v1/role").text for _ in range(2000))
        for client in (admin, other):
            assert client.send_files("identify", synthetic["ada", "visit"]).json()["person"] == "ada"


def test_limits_the_printed_link_and_a_clean_stop(serving, enrolled, synthetic, connect):
    with serving(enrolled, "--max-rate", "2", "--public-host", "door.example") as service, ThreadPoolExecutor() as pool:
        link = connect(service)
        admin = connect(service, link.post("/v1/link").json()["token"])
        assert (link.get("/v1/role").status_code, admin.post("/v1/link").json()) == (401, {"token": None})
        listener, asked = admin.new_key("events"), threading.Event()
        admin.headers.update({"Host": "door.example", "Origin": "https://door.example"})
        assert admin.send_files("verify/ada", synthetic["ada", "visit"]).json()["person"] == "ada"
        trace = {"trace": lambda step, _: "receive_response" in step and asked.set()}
        waiting = pool.submit(listener.get, "/v1/events?after=1000&wait=300", extensions=trace)
        asked.wait(60)
        assert any("a second" in admin.get("/v1/role").text for _ in range(2000))
        assert connect(service, service.kiosk_token).get("/v1/role").json() == {"role": "kiosk"}
        service.process.send_signal(signal.SIGTERM)
        assert (service.process.wait(60), waiting.result().json()) == (0, [])


def test_a_read_only_gallery_answers_an_administrator_but_no_kiosk(serving, enrolled, synthetic, cli, connect):
    token = cli("keys", "add", "desk", "--attended", "--json", "--gallery", enrolled).json["token"]
    enrolled.chmod(0o400)
    unprivileged = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    with serving(enrolled, before=unprivileged) as service:
        answer = connect(service).send_files("identify", synthetic["ada", "visit"]).json()
        assert (answer["person"], "not logged" in answer["notes"][-1]) == ("ada", True)
        refused = connect(service, token).send_files("identify", synthetic["ada", "visit"])
        assert (refused.status_code, "read-only" in refused.text) == (503, True)
        assert httpx.get(f"{service.url}/healthz").json() == {"status": "ok"}


def test_schemathesis_finds_no_server_error(serving, enrolled, tmp_path):
    """It has a service of its own, as it learns the people's names and removes them."""
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    options = ["--checks", "not_a_server_error", "--max-examples", "15", "--seed", "1", "--phases", "coverage,fuzzing"]
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0\n')
    with serving(enrolled, VISAVOX_TOKEN="token") as service:
        target = [f"{service.url}/openapi.json", "--header", "Authorization: Bearer token"]
        ran = subprocess.run([*command, *target, *options], cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0, ran.stdout.decode()
