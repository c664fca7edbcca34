"""A dashboard server on loopback, and a visitor who uses it in Chromium. The benchmark shares them."""

import os
import re
import shutil
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Browser, Locator, Route, expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
CHROMIUM = shutil.which("chromium")
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
PATIENCE_MS = int(os.environ.get("SURROGATE_PATIENCE_MS", 180_000))
# Each page, and words that it shows only once it has been drawn with results.
RESULT_PAGES = {
    "Start": "Continue with your campaign",
    "Data": "See the results",
    "Method": "What the names mean",
    "Results": "TOC curve: how far",
    "What-if": "The advice at every margin and cost",
    "Send": "Download the report",
}
# Plain `streamlit run app.py`, so that the project's own configuration is what gets tested.
STREAMLIT = ("-m", "streamlit", "run", "app.py", "--server.headless=true", "--server.port")
expect.set_options(timeout=PATIENCE_MS)


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process
    log: Path
    site: str = "http://127.0.0.1"

    @property
    def url(self) -> str:
        return f"{self.site}:{self.port}"

    def workers(self) -> list[psutil.Process]:
        return [child for child in self.process.children() if "popen_loky" in " ".join(child.cmdline())]


@contextmanager
def running_server(
    log: Path, *options: str, port: int | None = None, command: Sequence[str] = STREAMLIT
) -> Iterator[Server]:
    """Its store lies beside its log."""
    port = port or free_port()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STREAMLIT_")}
    environment["SURROGATE_STORE"] = str(log.parent)
    with log.open("w") as output:
        process = psutil.Popen(
            [sys.executable, *command, str(port), *options],
            cwd=ROOT,
            env=environment,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _answers(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The dashboard did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield Server(port, process, log)
    finally:
        if process.poll() is None:
            family = [process, *process.children(recursive=True)]
            process.terminate()
            for survivor in psutil.wait_procs(family, timeout=10)[1]:
                survivor.kill()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _answers(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@contextmanager
def running_browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()


class Visitor:
    """Requests for anywhere but the server are recorded in `strays` and never sent."""

    def __init__(
        self, browser: Browser, server: Server, path: str = "", dark: bool = False, **options: Any
    ) -> None:
        self.context = browser.new_context(
            viewport={"width": 1280, "height": 900}, color_scheme="dark" if dark else "light", **options
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.strays: list[str] = []
        self.context.route(re.compile(f"^(?!{re.escape(server.url)}/)"), self._refuse)
        self._open(server, path)

    def second_tab(self, server: Server, path: str = "") -> "Visitor":
        tab = copy(self)
        tab._open(server, path)
        return tab

    def _open(self, server: Server, path: str) -> None:
        self.page, self.port = self.context.new_page(), server.port
        self.page.on("websocket", lambda channel: self._check_socket(channel.url, server))
        self.main = self.page.get_by_test_id("stMain")
        self.verdict = self.main.locator(".st-key-verdict h4")
        self.page.goto(f"{server.url}/{path}")
        expect(self.main.locator("h1")).to_be_visible()

    def _refuse(self, route: Route) -> None:
        self.strays.append(route.request.url)
        route.abort()

    def _check_socket(self, url: str, server: Server) -> None:
        if not url.startswith(f"{server.url.replace('http', 'ws', 1)}/"):
            self.strays.append(url)

    def settle(self) -> None:
        """Wait until no job runs and the page has been drawn in full."""
        self.page.wait_for_function(
            """() => {
                const busy = document.querySelector('[data-testid=stProgress], [data-stale=true]')
                    || document.querySelector('[data-testid=stApp]').dataset.testScriptState !== 'notRunning';
                window.calm = busy ? 0 : (window.calm || 0) + 1;
                return window.calm > 4 && !(window.calm = 0);
            }""",
            polling=50,
        )

    def go(self, title: str) -> None:
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        heading = "Surrogate Targeting" if title == "Start" else title
        expect(self.main.locator("h1")).to_have_text(heading)

    def open_tab(self, label: str) -> None:
        self.settle()
        self.main.get_by_role("tab", name=label).click()
        self.settle()

    def button(self, name: str) -> Locator:
        return self.main.get_by_role("button", name=name)

    def press(self, name: str) -> None:
        self.button(name).click()

    def pick(self, label: str) -> None:
        """One of a row of alternatives."""
        self.main.get_by_role("radio", name=label).click()
        self.settle()

    def upload(self, label: str, file: Path) -> None:
        field = self.main.get_by_test_id("stFileUploader").filter(has_text=label)
        with self.page.expect_response(lambda response: response.request.method == "PUT"):
            field.locator("input[type=file]").set_input_files(file)
        self.settle()

    def select(self, label: str, option: str) -> None:
        field = self.main.get_by_role("combobox", name=label).first
        field.click()
        field.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def type(self, label: str, value: float) -> None:
        field = self.main.get_by_role("spinbutton", name=label)
        field.fill(str(value))
        field.press("Enter")
        self.settle()

    def slider(self, label: str) -> Locator:
        return self.main.get_by_role("slider", name=label)

    def figure(self, label: str) -> Locator:
        metrics = self.main.get_by_test_id("stMetric")
        named = metrics.filter(has=self.page.get_by_test_id("stMetricLabel").filter(has_text=label))
        return named.get_by_test_id("stMetricValue")

    def count(self, label: str) -> int:
        return int((self.figure(label).text_content() or "").replace(",", ""))

    def clipped(self) -> list[str]:
        """Labels and figures that do not fit their box."""
        return self.main.locator(
            "h1, h2, h3, h4, label p, button p, [data-testid=stMetric] :is(p, div)"
        ).evaluate_all(
            "all => all.filter(one => one.clientWidth > 1 && one.scrollWidth > one.clientWidth + 1)"
            ".map(one => one.innerText)"
        )

    def unfold(self, title: str) -> None:
        # In mid-redraw, the page may still hold the section that this one replaces.
        self.settle()
        self.main.get_by_text(title).click()
        self.settle()

    def answer(self, choice: str) -> None:
        """Give the one open question the first answer that begins with these words."""
        box = self.main.locator("[class*=st-key-questions-]")
        expect(box.locator("[role=radiogroup], [role=combobox]").first).to_be_visible()
        self.settle()
        answers = box.locator("[role=radiogroup] label")
        if answers.count():
            shown = [text.replace("\u2060", "").strip() for text in answers.all_inner_texts()]
            answers.nth([text.startswith(choice) for text in shown].index(True)).click()
        else:
            self.select("Your answer", choice)
        self.press("Continue")

    def statement_form(self, topic: str) -> Locator:
        """Open the form behind one sentence of the confirmation, which may be folded away."""
        self.settle()
        statement = self.main.locator(f".st-key-statement-{topic}")
        if not statement.is_visible():
            self.unfold("Everything else about how the data was read")
        statement.get_by_role("button", name="Change").click()
        return self.page.get_by_test_id("stPopoverBody")

    def change(self, topic: str, label: str, option: str) -> None:
        """Correct one sentence of the confirmation."""
        form = self.statement_form(topic)
        form.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()
        form.get_by_role("button", name="Apply").click()
        self.settle()

    def sees(self, text: str) -> None:
        expect(self.main).to_contain_text(text)

    def download(self, name: str, folder: Path, within: Locator | None = None) -> Path:
        self.settle()
        for folded in ("Scores, not for sending", "Other files"):
            if not (within or self.button(name).count()) and self.main.get_by_text(folded).count():
                self.unfold(folded)
        with self.page.expect_download() as started:
            (within or self.main).get_by_role("button", name=name).click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def download_audience(self, folder: Path, name: str = "All scores (not for the CRM)") -> Path:
        """On Send, where a list that could be sent must be recorded first."""
        record = self.button("Record this send")
        expect(self.button("Download the report")).to_be_visible()
        self.settle()
        if record.count():
            record.click()
            expect(record).to_have_count(0)
        return self.download(name, folder)

    def read_tables(self, experiment: Path, history: Path | None = None) -> None:
        self.pick("Customer table")
        self.upload("Campaign test", experiment)
        if history is not None:
            self.upload("Past customers", history)
        self.press("Read the files")

    def simulate(
        self, scenario: str, customers: int | None = None, seed: int = 0, observed: int | None = None
    ) -> None:
        self.pick("Simulate")
        self.select("Scenario", f"{scenario}:")
        if customers is not None:
            self.type("Customers in the test", customers)
        if observed is not None:
            self.type("Weeks observed so far", observed)
        if seed:
            self.type("Seed", seed)
        self.press("Simulate the campaign")
        self.sees(f"Loaded: Simulated experiment ({scenario})")
        self.settle()

    def analyse(self) -> None:
        self.press("Run the analysis")
        expect(self.verdict).to_be_visible()
        self.settle()

    def leave(self) -> None:
        self.context.close()
