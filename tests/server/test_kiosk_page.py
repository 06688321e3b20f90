"""A real person's video, played through Chromium's fake camera and microphone."""

import re

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from visavox import Gallery
from visavox.core import Audio
from visavox.demo.story import write_wav
from visavox.media import read_as

CLIP, WORDS = "s4/lbwr1p.webm", "lay blue with r one please"
BEFORE_S, AFTER_S, FRAME_RATE = 1, 4, 25
PHONE, SCREEN = {"width": 390, "height": 664}, {"width": 1280, "height": 720}


@pytest.fixture(scope="module")
def browser(chromium, shared, tmp_path_factory):
    """The visitor waits, speaks, and waits again."""
    clip, folder = shared / "data/video/grid" / CLIP, tmp_path_factory.mktemp("devices")
    with av.open(clip) as source, av.open(folder / "camera.y4m", "w") as camera:
        frames = [frame.reformat(format="yuv420p") for frame in source.decode(video=0)]
        stream = camera.add_stream("rawvideo", rate=FRAME_RATE, width=frames[0].width, height=frames[0].height)
        for index, frame in enumerate(frames[:1] * BEFORE_S * FRAME_RATE + frames + frames[-1:] * AFTER_S * FRAME_RATE):
            frame.pts, frame.time_base = index, 1 / stream.average_rate
            camera.mux(stream.encode(frame))
    audio = read_as(clip, Audio)
    sound = np.pad(audio.samples, (BEFORE_S * audio.rate, AFTER_S * audio.rate))
    write_wav(folder / "microphone.wav", sound + np.random.default_rng(0).normal(0, 1e-3, len(sound)), audio.rate)
    files = {"video": "camera.y4m", "audio": "microphone.wav"}
    with chromium(*(f"--use-file-for-fake-{kind}-capture={folder / name}" for kind, name in files.items())) as opened:
        yield opened


@pytest.fixture
def key(door, connect):
    return connect(door).new_key("kiosk")


def ask_for_the_clips_words(page, door, key):
    """The next challenge, stored as the service would store it."""

    def issue(route):
        with Gallery(door.gallery) as gallery, gallery.database.writing() as transaction:
            transaction.access.add_challenge(key.name, key.name, WORDS)
        route.fulfill(json={"id": key.name, "phrase": WORDS, "expires_in": 60, "wait": 0})

    page.route("**/challenges", issue, times=1)


def reach(page, state):
    expect(page.locator("#kiosk")).to_have_attribute("data-state", state)


def in_view(page, *parts):
    for part in parts:
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def double_tap(page, selector):
    box = page.locator(selector).bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(120)


@pytest.mark.parametrize("size", [PHONE, SCREEN], ids=["phone", "screen"])
def test_two_visitors_in_a_row(page, look, door, key, connect, shared, size):
    """The second has only a replay of the first to offer."""
    page.set_viewport_size(size)
    page.goto(f"{door.url}/#token={key.token}")
    reach(page, "idle")
    assert (page.url, page.locator("input[type=file], nav, a").count()) == (f"{door.url}/kiosk", 0)
    look(f"kiosk-{size['width']}-idle")

    def send_the_clip_itself(route):
        route.fulfill(json=key.send_files("identify", [shared / "data/video/grid" / CLIP], challenge=key.name).json())

    for tries in (1, 2, 3):
        if tries == 3:  # on a busy machine the fake camera falls behind the fake microphone, like a dubbed video
            page.route("**/identify", send_the_clip_itself, times=1)
        ask_for_the_clips_words(page, door, key)
        double_tap(page, "#start")
        expect(page.locator("#phrase")).to_have_text(WORDS)
        expect(page.locator("#kiosk")).to_have_attribute("data-state", re.compile("welcome|refused"))
        assert page.evaluate("[streams.length, live()]") == [tries, 0]
        if (message := page.locator("#message").inner_text()).startswith("Welcome"):
            break
    assert message.startswith("Welcome, Ann Lee")
    look(f"kiosk-{size['width']}-welcome", axe=False)
    reach(page, "idle")
    assert "Ann Lee" not in page.content()

    page.keyboard.press("Enter")
    expect(page.locator("#phrase")).to_have_text(re.compile(r"^\w+( \w+){5}$"))
    in_view(page, "#preview", "#phrase", "#cancel")
    look(f"kiosk-{size['width']}-listening", axe=False)
    expect(page.locator("#advice")).to_contain_text("The phrase was not said")
    in_view(page, "#advice", "#start")
    look(f"kiosk-{size['width']}-refused")
    logged = connect(door).get("/v1/audit", params={"key": key.name}).json()
    assert [each["outcome"] for each in logged][tries - 1 :] == ["match", "inconclusive"]


def test_the_kiosk_outlasts_a_reload_an_outage_a_hang_and_a_lock_out(page, look, door, key, connect):
    page.set_viewport_size(PHONE)
    page.goto(f"{door.url}/kiosk")
    page.get_by_label("Kiosk token").fill(door.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That token is not a kiosk's.")
    look("kiosk-keyless")
    page.get_by_label("Kiosk token").fill(f"\u201c{key.token}\u201d")
    page.keyboard.press("Enter")
    reach(page, "idle")

    def start():
        page.wait_for_timeout(650)  # or it would be a double tap
        page.locator("#start").click()

    page.route("**/v1/**", lambda route: route.abort())
    page.reload()
    start()
    expect(page.locator("#headline")).to_have_text("Sorry, check-in is not available")
    look("kiosk-down", axe=False)
    page.unroute("**/v1/**")

    page.route("**/identify", lambda route: None, times=1)
    start()
    reach(page, "checking")
    look("kiosk-checking")
    page.get_by_role("button", name="Cancel").click()
    reach(page, "idle")

    for _ in range(10):
        key.post("/v1/identify", files={"files": b"x"})
    start()
    expect(page.locator("#advice")).to_have_text(re.compile(r"Please wait \d+ seconds"))
    look("kiosk-locked", axe=False)
    connect(door).delete(f"/v1/keys/{key.name}").raise_for_status()
    start()
    reach(page, "keyless")
    assert page.evaluate("live()") == 0


def test_devices_that_open_late_or_never(page, look, door, key):
    page.goto(f"{door.url}/kiosk#token={key.token}")
    page.evaluate("() => { window.beforeOpening = () => new Promise((resolve) => (window.allow = resolve)); }")
    page.locator("#start").click()
    page.wait_for_timeout(650)
    look("kiosk-opening", axe=False)
    page.get_by_role("button", name="Cancel").click()
    page.evaluate("allow()")
    page.wait_for_function("() => streams.length === 1 && live() === 0")
    page.evaluate("""() => {
        window.beforeOpening = () => Promise.reject(new DOMException("", "NotFoundError"));
        navigator.mediaDevices.enumerateDevices = async () => [{ kind: "audioinput" }];
    }""")
    page.wait_for_timeout(650)
    page.locator("#start").click()
    expect(page.locator("#advice")).to_contain_text("No camera was found")


def test_speech_ends_at_a_pause_but_not_between_slow_words(page, door):
    page.goto(f"{door.url}/kiosk")
    script = """async (spans) => {
        const { hasSpeechEnded } = await import("./page/speech.js");
        const levels = spans.flatMap(([level, seconds]) => Array(Math.round(20 * seconds)).fill(level));
        return levels.findIndex((_, at) => hasSpeechEnded(levels.slice(0, at + 1), (at + 1) / 20)) / 20;
    }"""
    slow = [[-20, 0.4], [-60, 0.9]] * 5 + [[-20, 0.4]]
    for spans, end in (
        ([[-60, 2], *slow, [-60, 9]], 2 + 6.9 + 1.2),
        ([[-100, 0.3], [-18, 2], [-35, 9]], 2.3 + 1.2),
        ([[-60, 1], [-15, 0.2], [-60, 4], [-20, 2], [-60, 9]], 7.2 + 1.2),
        ([[-40, 20]], 8),
        ([[-20, 0.3], [-50, 0.3]] * 40, 15),
    ):
        assert page.evaluate(script, spans) == pytest.approx(end, abs=0.15)


def test_guided_enrolment_by_webcam(page, look, door, connect):
    page.set_viewport_size(PHONE)
    page.goto(f"{door.url}/#token={door.token}")
    page.get_by_role("button", name="Enrol").click()
    form = page.locator("#enrol")
    form.get_by_label("Name", exact=True).fill("Annie")
    double_tap(page, "#enrol [data-record=video]")
    expect(page.locator("#elapsed")).to_have_text(re.compile(r"^([4-9]|\d\d) s"))
    for size in (PHONE, SCREEN):
        page.set_viewport_size(size)
        in_view(page, "#preview", "#sentence", "#stop")
        look(f"recording-{size['width']}", axe=False)
    page.locator("#stop").press("Enter")
    expect(form.locator(".files li")).to_have_count(1)
    assert page.evaluate("[streams.length, live()]") == [1, 0]
    form.get_by_role("button", name="Take photo").click()
    page.wait_for_timeout(650)
    page.wait_for_function("() => preview.videoWidth > 0")
    look("posing")
    page.locator("#stop").click()
    expect(form.locator(".files span")).to_have_text(["video.webm", "photo.jpg"])
    page.keyboard.press("Enter")
    expect(form.locator(".banner")).to_contain_text(
        re.compile("can be recognised by (portrait and voice|voice and por)")
    )
    expect(form.locator(".result")).to_contain_text("also match Ann Lee")
    look("enrolled-by-webcam", axe=False)
    connect(door).delete("/v1/people/Annie").raise_for_status()

    page.evaluate("() => { window.beforeOpening = () => new Promise((resolve) => (window.allow = resolve)); }")
    form.get_by_role("button", name="Record video").click()
    page.go_back()
    expect(page.locator("#recorder")).to_be_hidden()
    page.evaluate("allow()")
    page.wait_for_function("() => streams.length === 3 && live() === 0")
