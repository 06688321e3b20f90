"""Looking after people over HTTP."""

from datetime import UTC, datetime, timedelta

from visavox import Gallery, disclose


def test_details_are_kept_changed_and_carried(admin, synthetic, served):
    admin.send_files(
        "people/Dev O'Neil", synthetic["dev", "enroll"], identifier="E-7", consent="Signed", expires="2999-01-01"
    )
    changed = admin.patch("/v1/people/dev  o\u2019neil", json={"identifier": "E-8", "expires": None}).json()
    assert (changed["identifier"], changed["consent"], changed["expires"]) == ("E-8", "Signed", None)
    assert admin.new_key("attended").send_files("identify", synthetic["dev", "visit"]).json()["identifier"] == "E-8"
    assert admin.last_event()["identifier"] == "E-8"
    with Gallery(served / "people.db") as gallery:
        assert admin.get("/v1/people/Dev O'Neil").json() == gallery.person("Dev O'Neil").to_json()
        assert admin.get("/v1/disclose/Dev O'Neil").json() == disclose(gallery, "Dev O'Neil")


def test_renaming_and_merging(admin, synthetic):
    admin.send_files("people/José", synthetic["dev", "enroll"]).raise_for_status()
    doubt = admin.send_files("people/jose", synthetic["dev", "visit"])
    assert (doubt.status_code, doubt.json()["existing"], doubt.json()["forceable"]) == (422, "José", True)
    admin.send_files("people/jose", synthetic["dev", "visit"], force="true").raise_for_status()
    assert admin.post("/v1/rename/jose", json={"to": "a/b"}).json()["name"] == "a/b"
    assert admin.post("/v1/rename/a%2Fb", json={"to": "ada"}).status_code == 422
    assert admin.post("/v1/rename/a%2Fb", json={"to": "ada", "merge": True}).json()["forceable"]
    merged = admin.post("/v1/rename/a%2Fb", json={"to": "José", "merge": True}).json()
    assert (merged["name"], len(merged["samples"]), admin.get("/v1/people/a%2Fb").status_code) == ("José", 6, 404)
    sample = f"/v1/people/José?sample={merged['samples'][0]['id']}"
    assert [admin.delete(sample).status_code for _ in range(2)] == [200, 404]
    assert len(admin.get("/v1/people/José").json()["samples"]) == 5


def test_the_service_erases_whoever_expires(admin, synthetic):
    expires = (datetime.now(UTC) + timedelta(seconds=3)).isoformat()
    admin.send_files("people/dev", synthetic["dev", "enroll"][:1]).raise_for_status()
    admin.patch("/v1/people/dev", json={"expires": expires}).raise_for_status()
    events = admin.get("/v1/events", params={"after": admin.last_event()["id"], "wait": 60}).json()
    assert [(each["action"], each["person"]) for each in events] == [("expire", None)]
