"""Starting the real server, and driving it with Chromium. The benchmarks use this too."""

import os
import re
import shutil
import socket
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

LES = Path(sys.executable).with_name("les")
CHROMIUM = (
    os.environ.get("LES_CHROMIUM")
    or shutil.which("chromium-headless-shell")
    or shutil.which("chromium")
)
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
IDLE = "[data-testid=stApp][data-test-script-state=notRunning], form[method=post]"
PATIENCE_MS = int(os.environ.get("LES_TEST_PATIENCE", 90)) * 1000

expect.set_options(timeout=PATIENCE_MS)


@dataclass
class Server:
    process: psutil.Popen
    port: int
    log: Path
    shared: bool = False  # with a class or the public
    address: str = ""  # where it is not reached directly

    @property
    def url(self):
        return self.address or f"http://127.0.0.1:{self.port}"

    @property
    def owner_link(self):
        return re.findall(r"http\S+owner=\w+", self.log.read_text())[-1]

    def code(self, kind):
        return re.search(rf"{kind} code: +(\w+)", self.log.read_text())[1]

    def kill(self):
        """With its workers, as a power cut would."""
        with suppress(psutil.NoSuchProcess):
            for process in (*self.process.children(recursive=True), self.process):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


def free_port():
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


def wait_for_port(port, process, log, printed=""):
    for _ in range(3000):
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0 and printed in log.read_text():
                return
        time.sleep(0.02)


@contextmanager
def serving(home, *flags, les=LES, port=None, **environment):
    port = port or free_port()
    home.mkdir(parents=True, exist_ok=True)
    if (shared := os.environ.get("LES_TEST_CACHE")) and not (home / "cache").exists():
        (home / "cache").symlink_to(shared)
    with (home / "server.log").open("w") as log:
        process = psutil.Popen(
            [les, "app", "--no-browser", "--port", str(port), *flags],
            env=os.environ | {"LES_HOME": str(home)} | environment,
            cwd=home,
            stdout=log,
            stderr=log,
        )
    server = Server(
        process, port, home / "server.log", bool({"--classroom", "--public"} & {*flags})
    )
    try:
        wait_for_port(port, process, server.log, "owner=")
        yield server
    finally:
        server.kill()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


class Visitor:
    """A browser profile that notes console errors, and requests that leave the server.

    On a private server it has the owner's cookie, unless it is a stranger's.
    """

    def __init__(
        self,
        browser,
        server,
        viewport=LAPTOP,
        scheme="light",
        stranger=False,
        also_at="",
        **profile,
    ):
        self.also_at = also_at or "data:"
        self.page = browser.new_context(
            viewport=viewport, color_scheme=scheme, **profile
        ).new_page()
        self.stranger, self.faults = stranger, []
        self.server = server
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("console", self._note_message)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._note_request)

    @property
    def server(self):
        return self._server

    @server.setter
    def server(self, server):
        self._server = server
        if server and not (server.shared or self.stranger):
            self.page.context.request.get(server.owner_link)

    def open(self, path=""):
        self.page.goto(f"{self.server.url}/{path}")
        self.page.locator("h1").first.wait_for()
        self.settle()

    def join(self, code, name="", path=""):
        self.open(path)
        self.type_code(code, name)

    def type_code(self, code, name=""):
        """At the door."""
        self.page.locator("input[name=code]").fill(code)
        if name:
            self.page.get_by_label("Your name").fill(name)
        with self.page.expect_navigation():
            self.page.locator("form button").click()
        self.page.locator("h1").first.wait_for()
        self.settle()

    def go(self, name):
        self.page.locator(".st-key-navigation").get_by_role("link", name=name).click()
        expect(self.page.locator(".st-key-current-page")).to_have_text([name])
        self.settle()

    def button(self, name):
        named = self.page.get_by_text(name, exact=True)
        return self.page.locator("button:visible").filter(has=named).first

    def press(self, name):
        self.button(name).click()
        self.settle()

    def click_twice(self, control, pause_ms):
        """On the same spot, whatever has come to lie there meanwhile."""
        control.hover()
        for pause in (pause_ms, 0):
            self.page.mouse.down()
            self.page.mouse.up()
            self.page.wait_for_timeout(pause)
        self.settle()

    def pick(self, label, option):
        self.page.get_by_role("combobox", name=re.compile(rf"{label}$")).first.click()
        self.page.keyboard.press("Control+A")
        self.page.keyboard.type(option)
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def expand(self, label):
        """To the end of its animation, since a menu closes when the page scrolls under it."""
        self.page.get_by_text(label, exact=True).click()
        self.page.wait_for_timeout(600)
        self.page.locator("details[open] input").last.scroll_into_view_if_needed()
        self.settle()

    def use_few_pairs(self):
        self.expand("Advanced")
        self.page.get_by_role("spinbutton", name="Training pairs").fill("300")
        self.page.keyboard.press("Enter")
        self.settle()

    def upload(self, *paths):
        self.page.locator("input[type=file]").first.set_input_files(paths)
        self.page.wait_for_timeout(500)
        self.settle()

    def download(self, name, path):
        link, button = (self.page.get_by_role(role, name=name) for role in ("link", "button"))
        with self.page.expect_download() as arriving:
            link.or_(button).first.click()
        arriving.value.save_as(path)
        return path

    def shows_k(self, k):
        """On every K control of the page, and in its address."""
        sliders = self.page.get_by_role("slider", name="K =", exact=True)
        expect(sliders.first).to_have_attribute("aria-valuetext", k)
        expect(sliders.last).to_have_attribute("aria-valuetext", k)
        expect(self.page).to_have_url(re.compile(f"[?&]k={k}(&|$)"))

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def settle(self):
        self.page.wait_for_timeout(250)
        self.page.wait_for_selector(IDLE)
        assert not self.page.get_by_test_id("stException").count(), self.server.log.read_text()

    def _note_message(self, message):
        # On a link straight to a page, Streamlit first looks for its server under that page.
        probing = re.search(r"/\w+/_stcore/(health|host-config)$", message.location["url"])
        if message.type == "error" and not probing:
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith((self.server.url, self.also_at, "data:", "blob:", "file:")):
            self.faults.append(request.url)
