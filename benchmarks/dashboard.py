"""Time the dashboard in Chromium, and watch its memory: `python -m benchmarks.dashboard`."""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event, Thread

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Browser, expect

import surrogate_core as sc
from benchmarks.harness import show
from tests.browser.driver import Server, Visitor, running_browser, running_server

SESSION_SECONDS = 8
WARM_UP_SECONDS = 8
VISITORS = 5
# The clock runs in the page, from the next click or key until the watched element changes.
STOPWATCH = """selector => {
    const text = () => document.querySelector(selector)?.textContent;
    const before = text();
    let started;
    for (const kind of ["pointerdown", "keydown"])
        document.addEventListener(kind, event => started ??= event.timeStamp, {once: true, capture: true});
    window.stopwatch = new Promise(resolve => {
        const observer = new MutationObserver(() => {
            if (text() && text() !== before) {
                observer.disconnect();
                resolve((performance.now() - started) / 1000);
            }
        });
        observer.observe(document.body, {subtree: true, childList: true, characterData: true});
    });
}"""


@contextmanager
def until_new_verdict(visitor: Visitor, seconds: list[float]) -> Iterator[None]:
    visitor.page.evaluate(STOPWATCH, ".st-key-verdict h4")
    yield
    seconds.append(visitor.page.evaluate("window.stopwatch"))
    visitor.settle()


def cold_start(browser: Browser, folder: Path) -> tuple[float, float]:
    """Seconds until the server answers, and from then until the first page shows."""
    launched = time.perf_counter()
    with running_server(folder / "cold.log") as server:
        answering = time.perf_counter()
        visitor = Visitor(browser, server)
        visitor.button("See results on a sample").wait_for()
        shown = visitor.page.evaluate("performance.now()") / 1000
        visitor.leave()
    return answering - launched, shown


def default_analyses(browser: Browser, server: Server, repeats: int) -> list[float]:
    seconds: list[float] = []
    for seed in range(repeats):
        visitor = Visitor(browser, server, "data")
        visitor.simulate("sparse", seed=seed)
        with until_new_verdict(visitor, seconds):
            visitor.press("Run the analysis")
        visitor.leave()
    return seconds


def margin_changes(browser: Browser, server: Server, customers: int, repeats: int) -> list[float]:
    visitor, seconds = Visitor(browser, server, "data"), list[float]()
    visitor.simulate("one-segment", customers)
    visitor.analyse()
    visitor.type("Cost per treated customer", 0.5)
    visitor.go("What-if on money")
    visitor.settle()
    for _ in range(repeats):
        with until_new_verdict(visitor, seconds):
            visitor.slider("Margin").press("ArrowLeft")
    visitor.leave()
    return seconds


def megabytes(server: Server) -> np.ndarray:
    """Resident memory of the server, and of its workers together."""
    workers = 0
    for worker in server.workers():
        with suppress(psutil.NoSuchProcess):
            workers += worker.memory_info().rss
    return np.array([server.process.memory_info().rss, workers]) / 1e6


@contextmanager
def sampling_memory(server: Server, samples: list[np.ndarray]) -> Iterator[None]:
    done = Event()

    def sample() -> None:
        while not done.wait(0.1):
            samples.append(megabytes(server))

    sampler = Thread(target=sample, daemon=True)
    sampler.start()
    yield
    done.set()
    sampler.join()


def crowd(browser: Browser, server: Server, customers: int, folder: Path) -> float:
    """Seconds until every visitor has a verdict. Each one's audience file must equal the API's."""
    visitors = [Visitor(browser, server, "data") for _ in range(VISITORS)]
    for seed, visitor in enumerate(visitors):
        visitor.simulate("one-segment", customers, seed)
    started = time.perf_counter()
    for visitor in visitors:
        visitor.press("Run the analysis")
    for visitor in visitors:
        expect(visitor.verdict).to_be_visible()
    seconds = time.perf_counter() - started
    for seed, visitor in enumerate(visitors):
        visitor.go("Audience and report")
        downloaded = pd.read_csv(visitor.download("Download the audience", folder))
        drawn = sc.simulate("one-segment", customers=customers, seed=seed)
        pd.testing.assert_frame_equal(downloaded, sc.analyze(drawn.experiment, drawn.history).targets())
    for visitor in visitors:
        visitor.leave()
    return seconds


@contextmanager
def warm_server(browser: Browser, folder: Path) -> Iterator[Server]:
    with running_server(folder / "warm.log", f"--server.disconnectedSessionTTL={SESSION_SECONDS}") as server:
        Visitor(browser, server).leave()
        time.sleep(WARM_UP_SECONDS)
        yield server


def spread(seconds: list[float]) -> str:
    return f"{median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--customers", type=int, default=100_000, help="for the margin change")
    parser.add_argument("--crowd-customers", type=int, default=20_000, help="for each of the five visitors")
    args = parser.parse_args()
    rows: dict[str, str] = {}
    with TemporaryDirectory() as name, running_browser() as browser:
        folder = Path(name)
        starts, pages = zip(*(cold_start(browser, folder) for _ in range(args.repeats)), strict=True)
        rows["Server start"] = spread(list(starts))
        rows["First page on a cold server"] = spread(list(pages))
        with warm_server(browser, folder) as server:
            analyses = default_analyses(browser, server, args.repeats)
            rows["Default analysis, 1,853 customers, click to verdict"] = spread(analyses)
            changes = margin_changes(browser, server, args.customers, args.repeats)
            rows[f"Margin change, {args.customers:,} customers, key to verdict"] = spread(changes)
        with warm_server(browser, folder) as server:
            for visit in ("First", "Second"):
                samples = [megabytes(server)]
                with sampling_memory(server, samples):
                    seconds = crowd(browser, server, args.crowd_customers, folder)
                time.sleep(SESSION_SECONDS + 2)
                label = f"{visit} {VISITORS} visitors at once, {args.crowd_customers:,} customers each"
                rows[label] = f"{seconds:.1f} s, all equal to the API"
                stages = np.array([samples[0], np.max(samples, axis=0), megabytes(server)])
                for part, sizes in zip(["Server", "Workers"], stages.T, strict=True):
                    label = f"{part} before, at peak and after the {visit.lower()} {VISITORS}"
                    rows[label] = ", ".join(f"{size:,.0f}" for size in sizes) + " MB"
    table = pd.Series(rows, name="Median (range)").rename_axis("Work").to_frame()
    show(f"The dashboard in Chromium, on {psutil.cpu_count()} cores", table)


if __name__ == "__main__":
    main()
