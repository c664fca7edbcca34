"""Run tasks here, in worker processes or on a cluster, with the same results."""

import os
import signal
import time
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import Pipe, connection
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Lock, Thread
from typing import Any, TypeAlias, cast

from surrogate_core.analysis.cache import Cache
from surrogate_core.domain.errors import SurrogateError, WorkerError
from surrogate_core.estimation.threads import one_thread

Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share done and the current step, several times a second. Raise in it to cancel."""

POLL_SECONDS, NOTICE_SECONDS = 0.2, 2
MAX_LOCAL_WORKERS = 8
ASSUMED_CLUSTER_WORKERS = 16
# Larger tasks are not queued ahead, since each holds a copy of its fold.
LARGE_TASK_ROWS = 100_000
LOST_WORKER = "A worker stopped before it finished, perhaps for lack of memory. Run the analysis again."


@dataclass(frozen=True)
class Task:
    key: Any
    """Names the result in the cache."""
    call: Callable[[], tuple[Any, ...]]
    """Gives a function and its arguments. It is called late, so that few folds are in memory at once."""
    several: bool = False
    """The result is a list, and `key` holds a name for each item."""

    def entries(self, result: Any) -> Iterable[tuple[Hashable, Any]]:
        return zip(self.key, result, strict=True) if self.several else [(self.key, result)]


class WorkerPool(Executor):
    """Private worker processes, which start on first use, leave when idle and are replaced if one dies."""

    def __init__(self, workers: int | None = None, idle_seconds: float = 300) -> None:
        self.workers = workers or _local_workers()
        self._idle_seconds, self._lock = idle_seconds, Lock()
        self._pool: Any = None

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        from loky import ProcessPoolExecutor

        with self._lock:
            if self._pool is not None:
                try:
                    return cast(Future[Any], self._pool.submit(fn, *args, **kwargs))
                except BrokenExecutor:
                    self._pool.shutdown(wait=False)
            threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
            self._lifeline = Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(
                self.workers,
                timeout=self._idle_seconds,
                initializer=_leave_with_parent,
                initargs=self._lifeline[:1],
                env=threads,
            )
            # loky has no public way to its workers or to their pipe.
            watched = self._pool._processes, self._pool._result_queue._writer
            Thread(target=_end_after_a_death, args=watched, daemon=True).start()
            return cast(Future[Any], self._pool.submit(fn, *args, **kwargs))

    def warm_up(self) -> None:
        """Start the workers and their imports now, without waiting for them."""
        for _ in range(self.workers):
            self.submit(_single_threaded, os.getpid)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(wait=wait, kill_workers=True)


class ThreadPool(ThreadPoolExecutor):
    def __init__(self) -> None:
        # With one more than there are cores, no core idles through the last of five folds.
        self.workers = _local_workers() + 1
        super().__init__(self.workers)


def _local_workers() -> int:
    from loky import cpu_count

    return int(min(cpu_count(), MAX_LOCAL_WORKERS))


def _end_after_a_death(workers: dict[int, BaseProcess], results: Connection) -> None:
    """A worker that dies halfway through a result leaves the pool reading until all writers close."""
    while not results.closed:
        dead = {pid for pid, worker in list(workers.items()) if connection.wait([worker.sentinel], 0)}
        # In this time the pool clears away any death that it has noticed.
        time.sleep(NOTICE_SECONDS)
        if not dead.isdisjoint(list(workers)):
            for pid in {*workers} - dead:
                with suppress(OSError):
                    os.kill(pid, signal.SIGTERM)
            results.close()


def _leave_with_parent(lifeline: Connection) -> None:
    """Only the parent holds the pipe's other end, so it closes however the parent dies."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    Thread(target=watch, daemon=True).start()


@dataclass(frozen=True)
class Runner:
    executor: Executor | None
    cache: Cache
    progress: Progress | None

    def run(self, tasks: Iterable[Task], step: str, span: tuple[float, float], rows: int) -> list[Any]:
        """Results in the tasks' order. Each task carries about `rows` customers."""
        tasks = list(tasks)
        results = [self.cache.get(task.key) for task in tasks]
        waiting = [place for place, result in enumerate(results) if result is None][::-1]
        running: dict[Future[Any], int] = {}
        workers = getattr(self.executor, "workers", ASSUMED_CLUSTER_WORKERS)
        at_once = workers if rows > LARGE_TASK_ROWS else 2 * workers
        try:
            while waiting or running:
                self.report(span[1] - (span[1] - span[0]) * (len(waiting) + len(running)) / len(tasks), step)
                if self.executor is None:
                    place = waiting.pop()
                    finished = [(place, _single_threaded(*tasks[place].call()))]
                else:
                    while waiting and len(running) < at_once:
                        place = waiting.pop()
                        running[self.executor.submit(_single_threaded, *tasks[place].call())] = place
                    done, _ = wait(running, POLL_SECONDS, FIRST_COMPLETED)
                    finished = [(running.pop(future), _result(future)) for future in done]
                for place, result in finished:
                    results[place] = result
                    for key, value in tasks[place].entries(result):
                        if not getattr(value, "may_pass", False):
                            self.cache.put(key, value)
        finally:
            for future in running:
                future.cancel()
        return results

    def report(self, done: float, step: str) -> None:
        if self.progress is not None:
            self.progress(done, step)

    def during(self, start: float, end: float) -> "Runner":
        """Return a runner whose whole work is this span of the progress."""
        return replace(self, progress=lambda done, step: self.report(start + done * (end - start), step))


def _result(future: Future[Any]) -> Any:
    try:
        return future.result()
    except SurrogateError as error:
        raise error from None
    except Exception as error:
        lost = isinstance(error, BrokenExecutor | CancelledError | MemoryError | ConnectionError)
        if lost or type(error).__name__ == "KilledWorker":
            raise WorkerError(LOST_WORKER) from error
        raise


def _single_threaded(function: Callable[..., Any], *arguments: Any) -> Any:
    with one_thread():
        return function(*arguments)
