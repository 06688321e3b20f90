import os
import re
from contextlib import contextmanager
from pathlib import Path

import av
import pytest
from playwright.sync_api import expect, sync_playwright

from visavox import Gallery
from visavox.core import Audio
from visavox.demo.story import write_wav
from visavox.media import read_as

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=60_000)


@pytest.fixture
def browsing(program):
    @contextmanager
    def opened(service, *flags):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program("chromium"), args=[*QUIET, *flags])
            page = browser.new_page(viewport={"width": 1180, "height": 760})
            faults = []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda each: each.url.startswith((service.url, "data:")) or faults.append(each.url))
            yield page
            assert faults == []

    return opened


def picture(page, state):
    """Set VISAVOX_SCREENSHOTS to a folder to look at every state."""
    if folder := os.environ.get("VISAVOX_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{state}.png", full_page=True)


def go(page, view):
    page.get_by_role("navigation").get_by_role("button", name=view).click()


def send(page, files, headline, name=None):
    if name:
        page.get_by_label("Name", exact=True).fill(name)
    page.locator("#picker").set_input_files(files)
    page.locator("#submit").press("Enter")
    expect(page.locator(".banner h2")).to_have_text(headline)


def test_a_day_at_the_front_desk(browsing, serving, synthetic, tmp_path):
    odd_name = "<img src=x onerror=alert(1)>/Zoë"
    write_wav(tmp_path / "silence.wav", [0.0] * 32_000, 16_000)
    (tmp_path / "broken.ply").write_text("ply\n")
    with serving(tmp_path / "people.db") as service, browsing(service) as page:
        page.goto(service.url)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That token is not valid.")
        picture(page, "sign-in")
        page.goto(f"{service.url}/#token={service.token}")
        expect(page.locator("#task")).to_have_text("Enrol a person")
        assert service.token not in page.url
        picture(page, "empty")
        for name in ("ada", "ben", "cleo"):
            send(page, synthetic[name, "enroll"], "Enrolled", name)
        picture(page, "enrolled")

        go(page, "Identify")
        held = []
        page.route(re.compile("identify"), lambda route: held.append(route), times=1)
        page.locator("#picker").set_input_files(synthetic["ada", "visit"])
        with page.expect_request(re.compile("identify")):
            page.locator("#submit").click()
        expect(page.locator("#result")).to_have_text("Working…")
        expect(page.locator("#submit")).to_be_disabled()
        picture(page, "busy")
        held[0].continue_()
        expect(page.locator(".banner strong")).to_have_text("ada")
        expect(page.locator("#result figure")).to_have_count(2)
        expect(page.locator(".share")).to_have_count(3)
        picture(page, "match")
        send(page, synthetic["stranger", "visit"], "No match")
        picture(page, "stranger")
        send(page, tmp_path / "silence.wav", "Inconclusive")
        picture(page, "inconclusive")
        send(page, tmp_path / "broken.ply", "That did not work")
        expect(page.locator(".banner p")).to_contain_text("broken.ply")
        picture(page, "failure")

        go(page, "Enrol")
        send(page, synthetic["dev", "enroll"], "Enrolled", odd_name)
        page.set_viewport_size({"width": 360, "height": 740})
        go(page, "Verify")
        send(page, synthetic["dev", "visit"], "Match", odd_name)
        expect(page.locator(".banner strong")).to_have_text(odd_name)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        picture(page, "phone")
        page.set_viewport_size({"width": 1180, "height": 760})

        go(page, "People")
        expect(page.locator("#people-list li")).to_have_count(4)
        picture(page, "people")
        page.get_by_label("Search").fill("zoe")
        page.get_by_role("button", name=f"Remove {odd_name}").press("Enter")
        picture(page, "remove")
        page.get_by_role("dialog").get_by_role("button", name="Remove").press("Enter")
        expect(page.locator("#people-count")).to_have_text("3")
        go(page, "Gallery")
        expect(page.locator("#gallery")).to_contain_text("1 in 1,000 impostors")
        picture(page, "gallery")

        page.goto(f"{service.url}/#token={service.kiosk_token}")
        expect(page.get_by_role("navigation").get_by_role("button")).to_have_text(["Identify", "Verify"])
        send(page, synthetic["ben", "visit"], "Match")
        expect(page.locator("#result table")).to_have_count(0)
        picture(page, "kiosk")
        page.goto(f"{service.url}/docs")
        expect(page.locator("#routes")).to_contain_text("POST /v1/identify")
        picture(page, "docs")


def fake_devices(clip, folder):
    """Chromium's flags for a camera and a microphone that play a clip."""
    with av.open(clip) as source, av.open(folder / "camera.y4m", "w") as camera:
        stream = camera.add_stream("rawvideo", rate=25)
        stream.width, stream.height = source.streams.video[0].width, source.streams.video[0].height
        for index, frame in enumerate(source.decode(video=0)):
            frame.pts, frame.time_base = index, 1 / stream.average_rate
            camera.mux(stream.encode(frame.reformat(format="yuv420p")))
    audio = read_as(clip, Audio)
    write_wav(folder / "microphone.wav", audio.samples, audio.rate)
    return [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={folder / 'camera.y4m'}",
        f"--use-file-for-fake-audio-capture={folder / 'microphone.wav'}",
    ]


def test_a_recording_from_the_camera_and_microphone(browsing, serving, shared, tmp_path):
    clips = {name: sorted((shared / "data/video/grid" / name).glob("*.webm")) for name in ("s1", "s4")}
    with Gallery(tmp_path / "people.db") as gallery:
        for name, own in clips.items():
            gallery.enroll(name, own[:3])
    with serving(tmp_path / "people.db") as service, browsing(service, *fake_devices(clips["s4"][3], tmp_path)) as page:
        page.goto(f"{service.url}/#token={service.token}")
        page.get_by_role("button", name="Record video").click()
        expect(page.locator("#level")).to_have_attribute("value", re.compile(r"^0\.[3-9]"))
        picture(page, "recording")
        expect(page.locator("#elapsed")).to_have_text(re.compile(r"^([6-9]|\d\d) s"))
        page.get_by_role("button", name="Stop").click()
        expect(page.locator("#files")).to_contain_text("video.webm")
        page.locator("#submit").click()
        expect(page.locator("#result tbody td").first).to_have_text("s4")
        expect(page.locator(".share span:first-child").filter(has_text=re.compile("."))).to_have_text(["Voice", "Lips"])
        picture(page, "recorded")
