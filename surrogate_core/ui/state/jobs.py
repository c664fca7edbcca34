"""Long work in background threads, so that it outlives a rerun or a change of page."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from enum import Enum
from importlib import import_module
from queue import SimpleQueue
from threading import Event, Lock, Thread, Timer
from typing import Any, Generic, TypeVar

from cachetools import TTLCache, cached

from surrogate_core.analysis.execution import Progress, WorkerPool
from surrogate_core.domain.errors import OUT_OF_MEMORY, AmbiguityError, SurrogateError, lacks_memory
from surrogate_core.readers.files.memory import release_memory

Outcome = TypeVar("Outcome")

POOL = WorkerPool()
WARM_UP_DELAY_SECONDS = 1.0
# Idle workers leave after a few minutes, so a visitor who is still working calls them back.
REWARM_SECONDS = 120
_IMPORTING = Lock()
UNEXPECTED = (
    "Something unexpected went wrong. Your data is still loaded. "
    "The details are in the terminal that runs the dashboard."
)


class Work(Enum):
    """A visitor runs at most one job of each kind."""

    LOADING = "Reading the data"
    PAST = "Reading past campaigns"
    ANALYSIS = "Analysing the campaign"
    SWEEP = "Trying each decision time"
    ACCURACY = "Judging each proxy"
    SCORING = "Scoring customers"
    MODEL = "Making the model"
    WEEKLY = "Choosing recipients"
    GRADING = "Grading the sends"
    AUDIT = "Grading the earlier audience"
    PLANNING = "Planning the test"
    DEMO = "Working out the next steps"
    TUTORIAL = "Simulating campaigns"


class _CancelledError(Exception):
    pass


@dataclass(frozen=True)
class Ending:
    """Why a job stopped before it was done."""

    message: str
    cancelled: bool = False
    question: AmbiguityError | None = None


class Job(Generic[Outcome]):
    """Runs `produce` in a thread. What it yields waits until the page's own thread calls `deliver`."""

    def __init__(
        self, produce: Callable[[Progress], Iterable[Outcome]], accept: Callable[[Outcome], None]
    ) -> None:
        self.share_done, self.step = 0.0, "Starting"
        self.failure: Ending | None = None
        self._accept, self._cancelled = accept, Event()
        self._waiting: SimpleQueue[Outcome] = SimpleQueue()
        self._thread = Thread(target=self._run, args=[produce], daemon=True)
        self._thread.start()

    @property
    def finished(self) -> bool:
        return not self._thread.is_alive()

    @property
    def has_news(self) -> bool:
        return self.finished or not self._waiting.empty()

    def cancel(self) -> None:
        self._cancelled.set()

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def deliver(self) -> None:
        while not self._cancelled.is_set() and not self._waiting.empty():
            self._accept(self._waiting.get())

    def _report(self, share_done: float, step: str) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        self.share_done, self.step = share_done, step

    def _run(self, produce: Callable[[Progress], Iterable[Outcome]]) -> None:
        try:
            _import_statistics()
            for outcome in produce(self._report):
                self._report(self.share_done, self.step)
                self._waiting.put(outcome)
        except _CancelledError:
            pass
        except AmbiguityError as asked:
            self.failure = Ending(asked.message, question=copy(asked))
        except Exception as error:
            self.failure = Ending(explained(error))
        release_memory()


def explained(error: Exception) -> str:
    if lacks_memory(error):
        return OUT_OF_MEMORY
    if isinstance(error, SurrogateError):
        return str(error)
    logging.getLogger(__name__).error("Work in the background failed", exc_info=error)
    return UNEXPECTED


class Jobs:
    def __init__(self) -> None:
        self.running: dict[Work, Job[Any]] = {}
        self.endings: dict[Work, Ending] = {}
        # A rerun starts before the run that it interrupts has stopped.
        self._collecting = Lock()

    def start(
        self, work: Work, produce: Callable[[Progress], Iterable[Outcome]], accept: Callable[[Outcome], None]
    ) -> None:
        self.drop(work)
        self.running[work] = Job(produce, accept)

    def cancel(self, work: Work) -> None:
        if work in self.running:
            self.drop(work)
            self.endings[work] = Ending(f"{work.value} was cancelled.", cancelled=True)

    def drop(self, *works: Work) -> None:
        """Stop these jobs without a word; nothing that they still produce is used."""
        for work in works:
            self.endings.pop(work, None)
            if job := self.running.pop(work, None):
                job.cancel()

    def cancel_all(self) -> None:
        self.drop(*Work)

    def collect(self) -> None:
        with self._collecting:
            for work, job in list(self.running.items()):
                finished = job.finished
                job.deliver()
                if finished and self.running.get(work) is job:
                    del self.running[work]
                    if job.failure is not None:
                        self.endings[work] = job.failure


def part_of(progress: Progress, place: int, count: int, name: str) -> Progress:
    """The progress of one of `count` equal parts."""
    return lambda share, step: progress((place + share) / count, f"{name}: {step.lower()}")


def one_step(step: str, make: Callable[[], Outcome]) -> Callable[[Progress], Iterable[Outcome]]:
    """The work of a job that cannot report its own progress."""

    def produce(progress: Progress) -> Iterable[Outcome]:
        progress(0.3, step)
        yield make()

    return produce


@cached(TTLCache(1, ttl=REWARM_SECONDS), lock=Lock())
def warm_up_soon() -> None:
    """Load the statistics, here and in the workers, once the browser has had time to draw the page."""

    def warm_up() -> None:
        POOL.warm_up()
        # The first job meets the same failure, and shows it.
        with suppress(SurrogateError):
            _import_statistics()
        # It compiles its templates on import, which would hold up the first table.
        import_module("pandas.io.formats.style")

    timer = Timer(WARM_UP_DELAY_SECONDS, warm_up)
    timer.daemon = True
    timer.start()


def _import_statistics() -> None:
    # Two threads that enter scikit-learn's circular imports at different places can break each other.
    with _IMPORTING:
        import_module("surrogate_core.analysis.run")
