import itertools
import os
import shutil
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from visavox import Gallery
from visavox.voice.files import MOONSHINE

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TOKENS = {"VISAVOX_TOKEN": "the+admin's", "VISAVOX_KIOSK_TOKEN": "the+kiosk's"}
expect.set_options(timeout=60_000)
numbers = itertools.count()


class Client(httpx.Client):
    def __init__(self, service, token, name=None):
        super().__init__(base_url=service.url, headers={"Authorization": f"Bearer {token}"}, timeout=120, verify=False)
        self.service, self.token, self.name = service, token, name

    def send_files(self, route, paths, **fields):
        return self.post(
            f"/v1/{route}", files=[("files", (path.name, path.read_bytes())) for path in paths], data=fields
        )

    def new_key(self, role):
        key = self.post("/v1/keys", json={"name": f"{role}-{next(numbers)}", "role": role}).raise_for_status().json()
        return connections.enter_context(Client(self.service, key["token"], key["name"]))

    def last_event(self):
        return self.get("/v1/audit?latest=1").json()[0]


connections = ExitStack()


@pytest.fixture(autouse=True)
def connect():
    with connections:
        yield lambda service, token=None: connections.enter_context(Client(service, token or service.token))


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """The folder of the shared service's gallery and temporary files."""
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="session")
def service(serving, enrolled_once, served):
    shutil.copy(enrolled_once, served / "people.db")
    (served / "uploads").mkdir()
    with serving(served / "people.db", "--max-upload-mb", "8", TMPDIR=str(served / "uploads"), **TOKENS) as started:
        started.token, started.kiosk_token = TOKENS.values()
        yield started


@pytest.fixture
def admin(service, served, connect):
    """A client of the shared service, which has ada, ben and cleo, and nobody else."""
    yield connect(service)
    with Gallery(served / "people.db") as gallery:
        for name in set(gallery.people()) - {"ada", "ben", "cleo"}:
            gallery.remove(name)


@pytest.fixture(scope="session")
def door(serving, shared, all_models, tmp_path_factory):
    """A service with the pretrained models, and two real people enrolled from video."""
    if not all((all_models / file.name).exists() for file in MOONSHINE):
        pytest.skip("needs the Moonshine speech recogniser; run `visavox models --fetch`")
    path = tmp_path_factory.mktemp("door") / "people.db"
    with patch.dict(os.environ, VISAVOX_MODELS=str(all_models)), Gallery(path) as gallery:
        for name, speaker in (("Ann Lee", "s4"), ("Bo", "s29")):
            gallery.enroll(name, sorted((shared / "data/video/grid" / speaker).glob("*.webm"))[:3])
    with serving(path, VISAVOX_MODELS=str(all_models), **TOKENS) as started:
        started.token, started.kiosk_token, started.gallery = *TOKENS.values(), path
        yield started


@pytest.fixture(scope="session")
def chromium(program):
    @contextmanager
    def launched(*flags):
        devices = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=program("chromium"), args=[*QUIET, *devices, *flags])

    return launched


WATCH_DEVICES = """
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    Object.assign(window, { streams: [], live: () => streams.filter((stream) => stream.active).length });
    navigator.mediaDevices.getUserMedia = async (wanted) => {
        await window.beforeOpening?.();
        return streams[streams.push(await open(wanted)) - 1];
    };
"""


@pytest.fixture
def page(browser):
    """A fresh tab, which must raise no error and call no other host. `live()` counts its open devices."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        opened, faults = context.new_page(), []
        opened.set_default_timeout(60_000)
        opened.add_init_script(WATCH_DEVICES)
        opened.on("pageerror", lambda error: faults.append(error))
        own = ("http://127.0.0.1:", "blob:", "data:")
        opened.on("request", lambda each: each.url.startswith(own) or faults.append(each.url))
        yield opened
        assert faults == []


@pytest.fixture
def look(page):
    """Checks that a screen fits and is accessible. Set VISAVOX_SCREENSHOTS to a folder to see each."""

    def looked(state, axe=True):
        if folder := os.environ.get("VISAVOX_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{state}.png", full_page=not page.locator("dialog[open]").count())
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), state
        if axe:
            found = Axe().run(page).response["violations"]
            serious = [each for each in found if each["impact"] in ("serious", "critical")]
            assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], state

    return looked
