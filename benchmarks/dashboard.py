"""Time the dashboard in Chromium, and watch its memory: `python -m benchmarks.dashboard`."""

import argparse
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import TypeAlias

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Browser, expect

import surrogate_core as sc
from benchmarks.harness import keep_bytecode, show, spread
from benchmarks.order_log import write_log
from tests.browser.driver import RESULT_PAGES, Server, Visitor, running_browser, running_server

Rows: TypeAlias = Iterator[tuple[str, str]]

SESSION_SECONDS = 8
WARM_UP_SECONDS = 8
VISITORS = 5
# The clock runs in the page, from the next click or key until the watched element changes and has the words.
STOPWATCH = """([selector, words]) => {
    const text = () => document.querySelector(selector)?.textContent;
    const before = text();
    let started;
    for (const kind of ["pointerdown", "keydown"])
        document.addEventListener(kind, event => started ??= event.timeStamp, {once: true, capture: true});
    window.stopwatch = new Promise(resolve => {
        const observer = new MutationObserver(() => {
            if (text()?.includes(words) && text() !== before) {
                observer.disconnect();
                resolve((performance.now() - started) / 1000);
            }
        });
        observer.observe(document.body, {subtree: true, childList: true, characterData: true});
    });
}"""


@contextmanager
def until_new_verdict(visitor: Visitor, seconds: list[float]) -> Iterator[None]:
    visitor.page.evaluate(STOPWATCH, [".st-key-verdict h4", " "])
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


def margin_changes(visitor: Visitor, repeats: int) -> list[float]:
    seconds: list[float] = []
    visitor.go("What-if")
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
        visitor.go("Send")
        downloaded = pd.read_csv(visitor.download_audience(folder))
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


def cpu_seconds(server: Server) -> float:
    return float(sum(server.process.cpu_times()[:2]))


def in_megabytes(sizes: Iterable[float]) -> str:
    return ", ".join(f"{size:,.0f}" for size in sizes) + " MB"


def start_rows(browser: Browser, folder: Path, args: argparse.Namespace) -> Rows:
    cold_start(browser, folder)
    starts, pages = zip(*(cold_start(browser, folder) for _ in range(args.repeats)), strict=True)
    yield "Server start", spread(list(starts))
    yield "First page on a cold server", spread(list(pages))


def analysis_rows(browser: Browser, folder: Path, args: argparse.Namespace) -> Rows:
    with warm_server(browser, folder) as server:
        seconds = default_analyses(browser, server, args.repeats)
    yield "Default analysis, 1,853 customers, click to verdict", spread(seconds)


def page_rows(browser: Browser, folder: Path, args: argparse.Namespace) -> Rows:
    """A page's CPU seconds include the charts that it draws last, once the user rests."""
    with warm_server(browser, folder) as server:
        visitor = Visitor(browser, server, "data")
        visitor.simulate("one-segment", args.customers, observed=args.observed)
        visitor.analyse()
        visitor.type("Order value", 1)
        visitor.type("Cost per recipient", 0.5)
        views: dict[str, list[str]] = {title: [] for title in RESULT_PAGES}
        for title in 2 * list(RESULT_PAGES):
            before = cpu_seconds(server)
            visitor.page.evaluate(STOPWATCH, ["[data-testid=stMain]", RESULT_PAGES[title]])
            visitor.go(title)
            seconds = visitor.page.evaluate("window.stopwatch")
            visitor.settle()
            views[title].append(f"{seconds:.2f} s ({cpu_seconds(server) - before:.2f} CPU s)")
        yield from ((f"{title}, first and second view", ", ".join(each)) for title, each in views.items())
        changes = margin_changes(visitor, args.repeats)
        yield f"Margin change, {args.customers:,} customers, key to verdict", spread(changes)


def log_rows(browser: Browser, folder: Path, args: argparse.Namespace) -> Rows:
    """Each visitor uploads the log, has it read, and leaves."""
    write_log(folder, args.lines)
    orders, peaks, idle = folder / "orders.csv", [], []
    with warm_server(browser, folder) as server:
        for _ in range(args.visits):
            samples = [megabytes(server)]
            with sampling_memory(server, samples):
                visitor = Visitor(browser, server, "data")
                visitor.upload("Orders", orders)
                visitor.upload("Who was in which group", folder / "assignments.csv")
                visitor.press("Read the files")
                visitor.sees("Loaded: ")
                visitor.settle()
                visitor.leave()
            time.sleep(SESSION_SECONDS + 2)
            peaks.append(np.max(samples, axis=0))
            idle.append(megabytes(server)[0])
    size, (own, workers) = orders.stat().st_size / 1e6, np.max(peaks, axis=0)
    yield f"A {size:.0f} MB order log, peak", f"{own:,.0f} MB, and {workers:,.0f} MB in idle workers"
    yield "Server's peak in each visit", in_megabytes(peak[0] for peak in peaks)
    yield "Server after each visit", in_megabytes(idle)


def crowd_rows(browser: Browser, folder: Path, args: argparse.Namespace) -> Rows:
    with warm_server(browser, folder) as server:
        for visit in ("First", "Second"):
            samples = [megabytes(server)]
            with sampling_memory(server, samples):
                seconds = crowd(browser, server, args.crowd_customers, folder)
            time.sleep(SESSION_SECONDS + 2)
            label = f"{visit} {VISITORS} visitors at once, {args.crowd_customers:,} customers each"
            yield label, f"{seconds:.1f} s, all equal to the API"
            stages = np.array([samples[0], np.max(samples, axis=0), megabytes(server)])
            for part, sizes in zip(["Server", "Workers"], stages.T, strict=True):
                yield f"{part} before, at peak and after the {visit.lower()} {VISITORS}", in_megabytes(sizes)


def main() -> None:
    parts = {
        "start": start_rows,
        "analysis": analysis_rows,
        "pages": page_rows,
        "log": log_rows,
        "crowd": crowd_rows,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--customers", type=int, default=100_000, help="for the pages")
    parser.add_argument("--observed", type=int, help="weeks of the ten, for the pages of a projection")
    parser.add_argument("--lines", type=int, default=6_170_000, help="rows of the order log")
    parser.add_argument("--visits", type=int, default=20, help="with the order log")
    parser.add_argument("--crowd-customers", type=int, default=20_000, help="for each of the five visitors")
    args = parser.parse_args()
    with TemporaryDirectory() as name, running_browser() as browser:
        keep_bytecode(Path(name))
        rows = dict(row for part in args.parts for row in parts[part](browser, Path(name), args))
    table = pd.Series(rows, name="Median (range)").rename_axis("Work").to_frame()
    show(f"The dashboard in Chromium, on {psutil.cpu_count()} cores", table)


if __name__ == "__main__":
    main()
