import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx
import pytest

from visavox import Gallery


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def service(serving, enrolled_once, folder):
    (folder / "people.db").write_bytes(enrolled_once.read_bytes())
    (folder / "uploads").mkdir()
    with serving(folder / "people.db", "--max-upload-mb", "8", TMPDIR=str(folder / "uploads")) as started:
        yield started


def client(service, token=None):
    return httpx.Client(base_url=service.url, headers={"Authorization": f"Bearer {token or service.token}"}, timeout=60)


@pytest.fixture
def admin(service):
    with client(service) as opened:
        yield opened


@pytest.fixture
def kiosk(service):
    with client(service, service.kiosk_token) as opened:
        yield opened


def uploads(paths):
    return [("files", (path.name, path.read_bytes())) for path in paths]


def test_http_gives_the_librarys_decision(admin, synthetic, folder):
    files = synthetic["ada", "visit"]
    with Gallery(folder / "people.db") as gallery:
        assert admin.post("/v1/identify?top=2", files=uploads(files)).json() == gallery.identify(files, 2).to_json()
        assert admin.post("/v1/verify/ben", files=uploads(files)).json() == gallery.verify("ben", files).to_json()


@pytest.mark.parametrize("name", ["a/b", "<script>'\"", "Zoë 100%", "=1+1?#"])
def test_a_person_comes_and_goes_without_trace(admin, synthetic, folder, name):
    path = f"/v1/people/{quote(name, safe='')}"
    assert admin.post(path, files=uploads(synthetic["dev", "enroll"])).json()["person"] == name
    assert admin.post("/v1/identify", files=uploads(synthetic["dev", "visit"])).json()["person"] == name
    assert [each["action"] for each in admin.get("/v1/audit").json() if each["person"] == name] == ["enroll", "match"]
    assert [admin.delete(path).status_code for _ in range(2)] == [200, 404]
    assert admin.get("/v1/people").json() == ["ada", "ben", "cleo"]
    assert name not in {each["person"] for each in admin.get("/v1/audit").json()}
    assert name not in admin.get("/metrics").text
    assert list((folder / "uploads").iterdir()) == []


def test_file_names_decide_nothing(admin, synthetic, folder):
    names = ["../../escape", "blob", "blob"]
    files = [("files", (name, path.read_bytes())) for name, path in zip(names, synthetic["ada", "visit"], strict=True)]
    assert set(admin.post("/v1/identify", files=files).json()["candidates"][0]["evidence"]) == {"face", "voice", "lips"}
    assert not (folder / "escape").exists()


def test_a_depth_image_is_read_with_its_json(admin, shared):
    files = sorted((shared / "data/formats/scans/pcl").glob("person_depth16.*"))
    assert admin.post("/v1/identify", files=uploads(files)).json()["outcome"] == "no_match"


def test_the_command_lines_enrolments_show_without_a_restart(admin, cli, synthetic, folder):
    cli("enroll", "dev", *synthetic["dev", "enroll"], "--gallery", folder / "people.db")
    assert admin.post("/v1/identify", files=uploads(synthetic["dev", "visit"])).json()["person"] == "dev"
    cli("remove", "dev", "--gallery", folder / "people.db")
    assert admin.post("/v1/identify", files=uploads(synthetic["dev", "visit"])).json()["outcome"] == "no_match"


def test_bad_input_gets_its_cause_and_changes_nothing(admin, synthetic):
    broken = admin.post("/v1/people/dev", files=[*uploads(synthetic["dev", "enroll"]), ("files", ("x.ply", b"ply\n"))])
    assert (broken.status_code, broken.json()["detail"].split(":")[0]) == (422, "x.ply")
    a_path = admin.post("/v1/people/dev", data={"files": str(synthetic["dev", "enroll"][0])})
    assert (a_path.status_code, "uploads" in a_path.json()["detail"]) == (422, True)
    assert admin.post("/v1/verify/zed", files=uploads(synthetic["ada", "visit"])).status_code == 404
    assert admin.post("/v1/identify?top=0", files=uploads(synthetic["ada", "visit"])).status_code == 422
    assert admin.get("/v1/people").json() == ["ada", "ben", "cleo"]


def test_every_route_but_health_needs_a_token(service):
    assert httpx.get(f"{service.url}/healthz").json() == {"status": "ok"}
    with client(service, "wrong") as stranger:
        for path, methods in stranger.get("/openapi.json").json()["paths"].items():
            for method in methods if path != "/healthz" else ():
                assert stranger.request(method, path).status_code == 401
                assert httpx.request(method, service.url + path).status_code == 401


def test_a_kiosk_can_only_ask_and_learns_only_the_outcome(kiosk, synthetic):
    files = uploads(synthetic["ada", "visit"])
    answer = kiosk.post("/v1/identify?pictures=true", files=files).json()
    assert (answer["person"], answer["candidates"], answer["threshold"], "pictures" in answer) == (
        "ada",
        [],
        None,
        False,
    )
    assert kiosk.post("/v1/verify/ben", files=files).json() == kiosk.post("/v1/verify/zed", files=files).json()
    refused = [kiosk.get(path) for path in ("/v1/people", "/v1/gallery", "/v1/audit")]
    refused += [kiosk.post("/v1/people/eve", files=files), kiosk.delete("/v1/people/ada")]
    assert {response.status_code for response in refused} == {403}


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


def test_sixteen_clients_get_their_own_answers_during_writes(service, admin, synthetic):
    def ask(name):
        with client(service) as own:
            return {
                own.post("/v1/identify", files=uploads(synthetic[name, "visit"])).json()["person"] for _ in range(4)
            }

    names = ["ada", "ben", "cleo", "stranger"] * 4
    with ThreadPoolExecutor(16) as threads:
        answers = [threads.submit(ask, name) for name in names]
        while not all(answer.done() for answer in answers):
            admin.post("/v1/people/dev", files=uploads(synthetic["dev", "enroll"])).raise_for_status()
            admin.delete("/v1/people/dev").raise_for_status()
    assert [answer.result() for answer in answers] == [{"ada"}, {"ben"}, {"cleo"}, {None}] * 4
    assert 'visavox_decisions_total{outcome="match"}' in admin.get("/metrics").text


def test_limits_a_set_token_and_a_clean_stop(serving, enrolled, synthetic):
    options = "--max-rate", "2", "--max-queue", "1", "--public-host", "door.example"
    with serving(enrolled, *options, VISAVOX_TOKEN="chosen") as service, client(service, "chosen") as admin:
        assert service.token is None
        begun, release = threading.Event(), threading.Event()

        def slow_body():
            yield b"-"
            begun.set()
            release.wait(60)

        with ThreadPoolExecutor() as threads, client(service, service.kiosk_token) as kiosk:
            headers = {"Content-Type": "multipart/form-data; boundary=x"}
            slow = threads.submit(kiosk.post, "/v1/identify", content=slow_body(), headers=headers)
            begun.wait(60)
            assert any("waiting already" in kiosk.get("/v1/role").text for _ in range(2000))
            release.set()
            assert slow.result().is_client_error
        proxied = {"Host": "door.example", "Origin": "https://door.example"}
        assert admin.post("/v1/verify/ada", files=uploads(synthetic["ada", "visit"]), headers=proxied).json()["person"]
        assert any("a second" in admin.get("/v1/role").text for _ in range(2000))
        service.process.send_signal(signal.SIGTERM)
        assert service.process.wait(60) == 0
    with Gallery(enrolled) as gallery:
        assert gallery.audit()[-1][1:3] == ("match", "ada")


def test_schemathesis_finds_no_server_error(service, tmp_path):
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    options = ["--checks", "not_a_server_error", "--max-examples", "25", "--seed", "1", "--phases", "coverage,fuzzing"]
    token = ["--header", f"Authorization: Bearer {service.token}"]
    ran = subprocess.run([*command, f"{service.url}/openapi.json", *options, *token], cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0, ran.stdout.decode()
