"""Who may do what, what a kiosk is told, and the challenge."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from visavox import Gallery
from visavox.core import LipTrack
from visavox.demo.story import write_wav
from visavox.media import read_as
from visavox.media.tracks import write_track

ASKING = {"/v1/identify", "/v1/verify/{name}", "/v1/challenges", "/v1/role", "/metrics"}


def test_every_route_against_every_kind_of_key(admin, service, connect):
    routes = [(method, path) for path, each in admin.get("/openapi.json").json()["paths"].items() for method in each]
    routes.remove(("get", "/healthz"))
    revoked = admin.new_key("admin")
    admin.delete(f"/v1/keys/{revoked.name}").raise_for_status()
    reach = {
        admin.new_key("admin"): {path for _, path in routes},
        admin.new_key("kiosk"): ASKING,
        connect(service, service.kiosk_token): ASKING,
        admin.new_key("attended"): ASKING,
        admin.new_key("events"): {"/v1/events"},
    }
    assert len(routes) >= 20
    for method, path in routes:
        for client, paths in reach.items():
            status = client.request(method, path).status_code
            assert status in ((200, 404, 422) if path in paths else (403,)), (client.name, method, path)
        for client in (revoked, connect(service, "wrong"), connect(service, "vvx_wrong")):
            assert client.request(method, path).status_code == 401
        assert httpx.request(method, service.url + path, verify=False).status_code == 401


def test_keys_from_the_command_line_work_and_stop_at_once(cli, admin, service, served, synthetic, connect, tmp_path):
    where = "--gallery", served / "people.db"
    key = cli("keys", "add", "Side door", "--attended", "--json", *where).json
    kiosk = connect(service, key["token"])
    assert kiosk.send_files("identify", synthetic["ada", "visit"]).json()["person"] == "ada"
    assert (admin.last_event()["key"], admin.last_event()["outcome"]) == ("Side door", "match")
    listed = cli("keys", "list", "--json", *where)
    assert (listed.json, key["token"] in listed.out) == (admin.get("/v1/keys").json(), False)
    assert key["token"][4:].encode() not in (served / "people.db").read_bytes()
    for wrong in (
        ["add", "side  DOOR"],
        ["add", "VISAVOX_TOKEN"],
        ["add", "x", "--admin", "--events"],
        ["revoke", "x"],
    ):
        assert cli("keys", *wrong, *where).status == 2
    assert cli("export", "ada", "--out", tmp_path / "ada.db", *where).status == 0
    assert cli("keys", "list", "--json", "--gallery", tmp_path / "ada.db").json == []
    assert cli("keys", "revoke", "side door", *where).out == "Revoked Side door.\n"
    assert kiosk.get("/v1/role").status_code == 401


def test_a_key_revoked_during_its_upload_gets_no_answer(admin, synthetic):
    kiosk = admin.new_key("attended")

    def body():
        yield b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.ply"\r\n\r\n'
        threading.Event().wait(0.5)
        admin.delete(f"/v1/keys/{kiosk.name}").raise_for_status()
        yield synthetic["ada", "visit"][0].read_bytes() + b"\r\n--x--\r\n"

    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert kiosk.post("/v1/identify", content=body(), headers=headers).status_code == 401


def test_an_unattended_key_gets_no_match_without_a_challenge(admin, service, synthetic, connect):
    for kiosk in (admin.new_key("kiosk"), connect(service, service.kiosk_token)):
        for fields in ({}, {"phrase": "words of my own"}):
            answer = kiosk.send_files("identify", synthetic["ada", "visit"], **fields).json()
            assert (answer["outcome"], answer["person"], "challenge" in answer["reason"]) == (
                "inconclusive",
                None,
                True,
            )
        unchecked = kiosk.send_files("identify", synthetic["ada", "visit"], challenge=challenge(kiosk)).json()
        assert unchecked["outcome"] == "inconclusive"  # this service has no speech recogniser


def test_a_kiosk_learns_nothing_of_who_is_enrolled(admin, synthetic, tmp_path):
    scan, speech, track = synthetic["stranger", "visit"]
    write_wav(muted := tmp_path / "muted.wav", np.zeros(48_000), 16_000)
    lips = read_as(track, LipTrack)
    write_track(still := tmp_path / "still.npz", LipTrack(lips.points[[0] * len(lips.points)], lips.times))
    reasons = []
    for files in ([scan], [speech], [muted], [still], [scan, muted], [synthetic["ben", "visit"][0], speech]):
        kiosk = admin.new_key("attended")
        known, unknown = (kiosk.send_files(f"verify/{name}?pictures=true", files) for name in ("ben", "zed"))
        assert (known.status_code, known.json()) == (unknown.status_code, unknown.json())
        assert {field for field, value in known.json().items() if value} == {"outcome", "reason"}
        reasons.append(known.json()["reason"])
    assert reasons[0] == reasons[1] == reasons[5] == "No match was found."
    assert reasons[2] == reasons[4] == "No speech, only silence. Speak clearly, close to the microphone."
    match = kiosk.send_files("identify?pictures=true", synthetic["ada", "visit"]).json()
    assert {k: v for k, v in match.items() if v} == {
        "outcome": "match",
        "person": "ada",
        "reason": "You are recognised.",
    }


@pytest.mark.parametrize("route", ["verify/ada", "verify/zed", "identify"])
def test_failures_lock_out_that_kiosk_alone_and_are_all_logged(admin, synthetic, route):
    kiosk, other, own = admin.new_key("attended"), admin.new_key("attended"), synthetic["ada", "visit"]
    with ThreadPoolExecutor(8) as threads:
        tries = [*threads.map(lambda _: kiosk.send_files(route, synthetic["stranger", "visit"][:1]), range(30))]
    allowed = 10 if route == "identify" else 5
    assert sorted(each.status_code for each in tries) == [200] * allowed + [429] * (30 - allowed)
    locked = kiosk.send_files(route, own)
    assert (locked.status_code, 0 < int(locked.headers["Retry-After"]) <= 15) == (429, True)
    logged = [each["outcome"] for each in admin.get("/v1/audit", params={"key": kiosk.name}).json()]
    assert logged == ["no_match"] * allowed + ["refused"] * (31 - allowed)
    assert [each.send_files("verify/ada", own).json()["person"] for each in (other, admin)] == ["ada", "ada"]
    admin.post(f"/v1/unlock/{kiosk.name}").raise_for_status()
    assert kiosk.send_files("verify/ada", own).json()["person"] == "ada"


def challenge(kiosk):
    return kiosk.post("/v1/challenges").raise_for_status().json()["id"]


def test_a_real_visit_matches_once_and_only_with_its_own_challenge(door, shared, connect):
    admin, clip = connect(door), [shared / "data/video/grid/s4/swbb9p.webm"]
    kiosk, other = admin.new_key("kiosk"), admin.new_key("kiosk")
    with Gallery(door.gallery) as gallery, gallery.database.writing() as transaction:
        transaction.access.add_challenge("said", kiosk.name, "set white by b nine please")
    assert other.send_files("identify", clip, challenge="said").status_code == 422
    assert kiosk.send_files("identify", clip, challenge="said").json()["person"] == "Ann Lee"
    assert kiosk.send_files("identify", clip, challenge="said").status_code == 422
    replayed = kiosk.send_files("verify/Ann Lee", clip, challenge=challenge(kiosk)).json()
    assert (replayed["outcome"], replayed["reason"].partition(".")[0]) == ("inconclusive", "The phrase was not said")
    logged = [(each["outcome"], each["person"]) for each in admin.get(f"/v1/audit?key={kiosk.name}").json()]
    assert logged == [("match", "Ann Lee"), ("refused", None), ("inconclusive", None)]
