"""A real server, and a visitor who drives it through a real browser."""

import copy
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_data"
PATIENCE = 90  # seconds: only a failing test waits this long
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]

expect.set_options(timeout=PATIENCE * 1000)


class Server:
    """The app on a free loopback port, with `home` as its data folder. The port is kept across restarts."""

    def __init__(self, home, command=("-m", "streamlit", "run", str(ROOT / "app.py"), "--server.port"), **environment):
        self.home, self.log = Path(home), Path(home) / "server.log"
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [sys.executable, *command, str(self.port)]
        self._environment = os.environ | {"WEAKCORE_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"} | environment

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self._command, cwd=self.home, env=self._environment, stdout=log, stderr=log)
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class SlowLine:
    """Stands between a tab and the server, to force an order of events. Make it before the tab opens the app."""

    def __init__(self, page):
        self.requests, self._page, self._is_holding, self._held = 0, page, False, []
        page.route_web_socket("**/stream", self._connect)

    def _connect(self, tab):
        self._tab, self._server = tab, tab.connect_to_server()
        tab.on_message(self._to_server)
        self._server.on_message(self._to_tab)

    def _to_server(self, message):
        self.requests += 1
        self._server.send(message)

    def _to_tab(self, message):
        if self._is_holding and (self._held or ForwardMsg.FromString(message).HasField("script_finished")):
            self._held.append(message)
        else:
            self._tab.send(message)

    @contextmanager
    def holding_the_end_of_the_run(self):
        """The tab draws the next run, but still sends the values of the widgets that have gone. Counts `requests`."""
        self.requests, self._is_holding = 0, True
        yield
        while self._held:
            self._tab.send(self._held.pop(0))
        self._is_holding = False

    def wait_for_the_end(self):
        """Until the server has finished the run whose end is being held."""
        self._wait_until(lambda: self._held)

    def drop(self):
        """Cut the connection, and wait for the tab to make another."""
        tab = self._tab
        self._server.close()
        tab.close()
        self._wait_until(lambda: self._tab is not tab)

    def _wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            self._page.wait_for_timeout(50)  # Playwright hands over messages only while it is called


class Visitor:
    """One browser profile with one tab, `page`. Each action returns once the app has stopped running."""

    def __init__(self, browser, url, **options):
        self.url, self.requests = url, []
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        self.context.set_default_timeout(PATIENCE * 1000)
        self.context.on("request", lambda request: self.requests.append(request.url))
        self._open_tab()

    def _open_tab(self):
        self.page = self.context.new_page()
        self.main = self.page.get_by_test_id("stMain")
        return self

    def new_tab(self):
        """The same visitor, in a second tab."""
        return copy.copy(self)._open_tab()

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        expect(self.main.get_by_role("heading").first).to_be_visible()
        return self.settle()

    def settle(self):
        """Wait until the script has been idle, and every widget drawn, for a tenth of a second.

        A widget's code loads late, behind a placeholder of another height. Until it has, what is below it may move.
        """
        self.page.evaluate("window.lastBusy = performance.now()")
        self.page.wait_for_function(
            """() => {
                const idle = document.querySelector('[data-testid=stApp]')?.dataset.testScriptState === 'notRunning'
                const loading = document.querySelector('[data-testid=stSkeleton]')
                if (!idle || loading || !window.lastBusy) window.lastBusy = performance.now()
                return performance.now() - window.lastBusy > 100
            }"""
        )
        expect(self.page.get_by_test_id("stException")).to_have_count(0, timeout=1)
        expect(self.page.get_by_text("met a fault of its own")).to_have_count(0, timeout=1)
        return self

    def go(self, title):
        """Follow a link in the sidebar."""
        link = self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=re.compile(f"{title}$"))
        link.click()
        expect(self.page).to_have_title(re.compile(f"^{title}"))
        return self.settle()

    def click(self, name, role="button"):
        """`name` is the whole label, apart from an icon."""
        self.page.get_by_role(role, name=re.compile(f"^([a-z_]+ (icon )?)?{re.escape(name)}( [a-z_]+)*$")).first.click()
        return self.settle()

    def choose(self, label, option):
        """Pick from a select box, or add to a multiselect."""
        box = self.main.get_by_role("combobox", name=label)
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        box.blur()
        return self.settle()

    def fill(self, label, value):
        box = self.page.get_by_label(label, exact=True)
        box.fill(str(value))
        box.press("Enter")
        return self.settle()

    def upload(self, path, key="upload"):
        self.main.locator(f"[class*=st-key-{key}] input[type=file]").set_input_files(path)
        return self

    def download(self, name):
        with self.page.expect_download() as started:
            self.settle().click(name)
        return Path(started.value.path())

    def sees(self, text):
        expect(self.main.get_by_text(text).filter(visible=True).first).to_be_visible()
        return self

    def chart(self, key):
        """The Plotly element, whose `data` and `layout` a test can `evaluate`."""
        plot = self.page.locator(f".st-key-{key} .js-plotly-plot")
        expect(plot).to_be_visible()
        return plot

    def sample(self, name):
        """Open a sample such as "pu_spam" from the gallery, which leads to the Train page."""
        self.open("data").main.locator(f".st-key-sample-{name} button").click()
        expect(self.page).to_have_title(re.compile("^Train"))
        return self.settle()

    def train(self, preset="Quick"):
        """On the Train page: train, and wait for the end."""
        return self.click(preset, "radio").click("Train").sees("Training finished")
