import json
import os
import re
import shutil
from dataclasses import replace
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from visavox import Gallery
from visavox.core import LipTrack
from visavox.demo.story import write_wav
from visavox.media import read_as
from visavox.media.tracks import write_track

ODD_NAME = "<img src=x onerror=alert(1)>/Zoë"


@pytest.fixture(scope="module")
def browser(chromium):
    with chromium() as opened:
        yield opened


@pytest.fixture
def desk(page, admin):
    page.goto(f"{admin.service.url}/#token={admin.token}")
    expect(page.locator("#identify")).to_be_visible()
    return page


def go(page, view):
    page.get_by_role("navigation").get_by_role("button", name=view).press("Enter")


def shown(page, selector):
    return page.locator(f".view:visible {selector}")


def choose(page, choice):
    page.get_by_role("dialog").get_by_role("button", name=choice).press("Enter")


def send(page, files, headline=None, name=None):
    if name:
        shown(page, "[name=person]").fill(name)
    shown(page, "[type=file]").set_input_files(files)
    shown(page, ".send").press("Enter")
    if headline:
        expect(shown(page, ".banner h2")).to_have_text(headline)


def hold(page, pattern):
    """The next such request waits until the returned function is called."""
    held = []
    page.route(re.compile(pattern), lambda route: held.append(route), times=1)

    def release():
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()

    return release


def test_answers_and_their_evidence(desk, look, synthetic, tmp_path):
    def bar():
        return shown(desk, ".share").last.locator(".bar span").evaluate("(bar) => [bar.className, bar.style.width]")

    send(desk, synthetic["ada", "visit"], "Match")
    expect(shown(desk, "figure")).to_have_count(2)
    assert (bar()[0], float(bar()[1][:-1]) > 30) == ("for", True)
    look("match")
    send(desk, synthetic["stranger", "visit"], "No match")
    expect(shown(desk, ".for")).to_have_count(0)
    look("stranger", axe=False)
    write_wav(tmp_path / "silence.wav", [0.0] * 32_000, 16_000)
    send(desk, tmp_path / "silence.wav", "Inconclusive")
    look("inconclusive", axe=False)
    for name in ("one.ply", "two.ply"):
        (tmp_path / name).write_text("ply\n")
    send(desk, [tmp_path / "one.ply", tmp_path / "two.ply"], "That did not work")
    expect(shown(desk, ".remark")).to_have_text([re.compile("^one.ply: "), re.compile("^two.ply: ")])
    look("failure", axe=False)
    go(desk, "Verify")
    send(desk, synthetic["ada", "visit"], "That did not work", "..")
    expect(shown(desk, ".banner")).to_contain_text("cannot be . or ..")


def test_a_wrong_file_is_caught_and_if_forced_can_be_taken_back(desk, look, admin, synthetic):
    stranger = synthetic["stranger", "visit"][:1]
    admin.send_files("people/Devi", synthetic["dev", "enroll"]).raise_for_status()
    go(desk, "Enrol")
    send(desk, stranger, name="Devi")
    expect(desk.get_by_role("dialog")).to_contain_text(re.compile(r"Devi\?\s*visit.ply: .* enrolled as Devi"))
    look("doubt")
    desk.keyboard.press("Escape")
    expect(shown(desk, ".banner")).to_contain_text("nothing was stored")
    assert len(admin.get("/v1/people/Devi").json()["samples"]) == 3
    shown(desk, ".send").press("Enter")
    choose(desk, "Enrol anyway")
    expect(shown(desk, ".banner h2")).to_have_text("Enrolled")
    assert admin.send_files("verify/Devi", stranger).json()["outcome"] == "match"
    desk.get_by_role("button", name="Show samples").press("Enter")
    expect(desk.locator("#person-name")).to_be_focused()
    for key in ("Tab", "Enter", "Tab", "Enter"):  # the newest sample's Remove, and then the dialog's
        desk.keyboard.press(key)
    expect(desk.locator("#samples tbody tr")).to_have_count(3)
    assert admin.send_files("verify/Devi", stranger).json()["outcome"] == "no_match"


def test_names_details_and_history(desk, look, admin, synthetic):
    go(desk, "Enrol")
    desk.get_by_text("Identifier, consent and expiry").press("Enter")
    shown(desk, "[name=consent]").fill("Signed the form")
    look("enrol")
    send(desk, synthetic["dev", "enroll"][:1], "Enrolled", "José Núñez")
    send(desk, synthetic["dev", "enroll"][1:2], name="jose nunez")
    choose(desk, "Add to José Núñez")
    expect(shown(desk, ".banner")).to_contain_text("can be recognised by face and voice")
    send(desk, synthetic["dev", "visit"], "Enrolled", "Pepe")
    desk.get_by_role("button", name="Show samples").press("Enter")
    desk.get_by_label("New name").fill("nunez jo")
    desk.get_by_role("group").get_by_role("button", name="José Núñez").press("Enter")
    desk.keyboard.press("Enter")
    choose(desk, "Merge")
    expect(desk.locator("#samples tbody tr")).to_have_count(5)
    expect(shown(desk, "[name=consent]")).to_have_value("Signed the form")
    desk.get_by_label("New name").fill(ODD_NAME)
    desk.keyboard.press("Enter")
    expect(desk.locator("#person-name")).to_have_text(ODD_NAME)
    shown(desk, "[name=identifier]").fill("E-7")
    desk.keyboard.press("Enter")
    expect(desk.locator("#notice")).to_contain_text("Saved")
    look("person")
    desk.reload()
    expect(shown(desk, "[name=identifier]")).to_have_value("E-7")
    assert desk.url.endswith("/#person")
    with desk.expect_download() as export:
        desk.get_by_role("button", name="Export their data").press("Enter")
    assert json.loads(export.value.path().read_text()) == admin.get(f"/v1/disclose/{quote(ODD_NAME, safe='')}").json()
    desk.get_by_role("button", name="Show history").press("Enter")
    expect(desk.locator("#entries tbody td:nth-child(2)")).to_have_text(
        ["Details changed", "Renamed", "Merged", *["Enrolled"] * 3]
    )
    look("log")
    with desk.expect_download() as export:
        desk.get_by_role("button", name="Export CSV").press("Enter")
    assert export.value.path().read_text().count("E-7") == 6


def test_someone_who_cannot_be_recognised_yet_is_not_called_enrolled(desk, look, synthetic, tmp_path):
    lips = read_as(synthetic["dev", "enroll"][2], LipTrack)
    write_track(tmp_path / "lips.npz", replace(lips, source="video"))
    go(desk, "Enrol")
    send(desk, tmp_path / "lips.npz", "Not ready:", "dev")
    expect(shown(desk, ".banner.inconclusive")).to_contain_text("cannot be recognised yet")
    look("not-ready", axe=False)


def test_nothing_is_lost_while_working_or_signed_out(page, look, admin, synthetic, tmp_path):
    key, (scan, speech, track) = admin.new_key("admin"), synthetic["dev", "enroll"]
    page.goto(admin.service.url)
    page.get_by_label("Token").fill("\u201cwröng\u201d")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That token is not valid.")
    look("sign-in")
    page.get_by_label("Token").fill(f" {admin.service.url}/#token={key.token}\u200b")
    page.keyboard.press("Enter")
    go(page, "Enrol")
    release = hold(page, "people/dev")
    send(page, scan, name="dev")
    expect(shown(page, ".result")).to_have_text("Working…")
    shown(page, "[type=file]").set_input_files(speech)
    look("working", axe=False)
    go(page, "People")
    release()
    expect(page.locator("#notice")).to_contain_text("Go back to Enrol")
    go(page, "Enrol")
    expect(shown(page, ".banner h2")).to_have_text("Enrolled")
    expect(shown(page, ".files span")).to_have_text([speech.name])

    admin.delete(f"/v1/keys/{key.name}").raise_for_status()
    shown(page, ".send").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("What you typed and recorded is kept")
    page.get_by_label("Token").fill(admin.token)
    page.keyboard.press("Enter")
    expect(shown(page, "[name=person]")).to_have_value("dev")
    hold(page, "people/dev")
    shown(page, ".send").press("Enter")
    shown(page, ".cancel").press("Enter")
    expect(shown(page, ".banner")).to_contain_text("You cancelled")

    shown(page, "[type=file]").set_input_files(copy := shutil.copy(track, tmp_path))
    os.utime(copy, (0, 10**9))
    shown(page, ".send").press("Enter")
    expect(shown(page, ".remark")).to_contain_text("enroll.npz: this file changed")


def test_a_dropped_folder_gives_its_files(desk, synthetic, tmp_path):
    (tmp_path / "ada/deeper").mkdir(parents=True)
    (tmp_path / "ada/.DS_Store").write_bytes(b"clutter")
    for file, folder in zip(synthetic["ada", "visit"], ("ada", "ada", "ada/deeper"), strict=True):
        shutil.copy(file, tmp_path / folder)
    devtools, data = desk.context.new_cdp_session(desk), {"items": [], "files": [str(tmp_path / "ada")]}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send(
            "Input.dispatchDragEvent", {"type": step, "x": 900, "y": 200, "data": data | {"dragOperationsMask": 1}}
        )
    expect(shown(desk, ".files li")).to_have_count(3)
    shown(desk, ".send").press("Enter")
    expect(shown(desk, ".banner strong")).to_have_text("ada")


def test_ten_thousand_people(page, look, serving, tmp_path):
    with Gallery(tmp_path / "many.db") as gallery, gallery.writing() as transaction:
        for name in ("Søren Ågård", "Émile Zola", "Zed", "Zuzu", *(f"Person {number}" for number in range(9996))):
            transaction.people.add(name)
    with serving(tmp_path / "many.db") as service, Gallery(tmp_path / "many.db") as gallery:
        page.goto(f"{service.url}/#token={service.token}")
        go(page, "People")
        names = page.locator("#people-list .link")
        expect(page.locator("#people-count")).to_have_text("10,000")
        expect(names.first).to_have_text("Émile Zola")
        page.get_by_label("Part of the list").press("End")
        expect(names.last).to_have_text("Zuzu")
        gallery.remove("Zuzu")
        for name, notice in (("Zuzu", "removed or renamed already"), ("Person 9990", "Removed Person 9990.")):
            page.get_by_role("button", name=f"Remove {name}").press("Enter")
            scrolled = page.evaluate("scrollY")
            choose(page, "Remove")
            expect(page.locator("#notice")).to_contain_text(notice)
            expect(names.filter(has_text=name)).to_have_count(0)
            assert abs(page.evaluate("scrollY") - scrolled) < 60 < scrolled
        for typed in ("soren", "agard SØREN"):
            page.get_by_label("Search").fill(typed)
            expect(names).to_have_text(["Søren Ågård"])
        page.get_by_label("Search").fill("person 99")
        look("people", axe=False)
        go(page, "Verify")
        shown(page, "[name=person]").fill("9995")
        expect(shown(page, ".suggestions button")).to_have_text(["Person 9995"])

        page.get_by_role("button", name="Sign out").press("Enter")
        expect(page.locator("#sign-in")).to_be_visible()
        assert "Person" not in page.locator("#people-list").text_content()
        page.goto(f"{service.url}/#token={service.token}")  # as the browser's history has it
        expect(page.get_by_role("alert")).to_contain_text("used already")


def test_a_kiosks_link_leaves_nothing_of_the_administrator(desk, look, admin):
    go(desk, "Keys")
    desk.get_by_label("Key name").fill("Front door")
    desk.keyboard.press("Enter")
    link = desk.locator("#new-token code").last.text_content()
    expect(desk.get_by_role("button", name="Revoke Front door")).to_be_visible()
    look("keys", axe=False)
    desk.goto(link.replace("kiosk#", "#"))
    expect(desk.get_by_role("button", name="Start")).to_be_visible()
    assert desk.evaluate("sessionStorage.length") == 0
    desk.go_back()
    expect(desk.locator("#sign-in")).to_be_visible()
    desk.get_by_label("Token").fill(admin.token)
    desk.keyboard.press("Enter")
    go(desk, "Keys")
    desk.get_by_role("button", name="Revoke Front door").press("Enter")
    choose(desk, "Revoke")
    expect(desk.locator("#notice")).to_contain_text("Revoked Front door.")
    assert "Front door" not in admin.get("/v1/keys").text


def test_every_view_on_a_phone_in_the_dark(desk, look, admin, synthetic):
    name = "Wolfeschlegelsteinhausen Featherstonehaugh"
    admin.send_files(f"people/{name}", synthetic["dev", "enroll"]).raise_for_status()
    admin.new_key("kiosk")
    desk.set_viewport_size({"width": 390, "height": 664})
    desk.emulate_media(color_scheme="dark")
    send(desk, synthetic["dev", "visit"], "Match")
    lines = "(name) => Math.round(name.clientHeight / parseFloat(getComputedStyle(name).lineHeight))"
    assert shown(desk, ".banner strong").evaluate(lines) == 2
    look("phone-match")
    for view, last in (("Log", "tbody"), ("Keys", "tbody"), ("Gallery", "tbody"), ("Enrol", ".send"), ("People", "li")):
        go(desk, view)
        expect(shown(desk, last).first).to_be_visible()
        look(f"phone-{view.lower()}")
    desk.get_by_role("button", name=name, exact=True).press("Enter")
    expect(desk.locator("#person-name")).to_be_focused()
    look("phone-person")
    desk.goto(f"{admin.service.url}/docs")
    for text in ("curl -X POST", '"outcome": "match" | "no_match" | "inconclusive"', '"phrase": string'):
        expect(desk.locator("#routes")).to_contain_text(text)
    look("phone-docs")
