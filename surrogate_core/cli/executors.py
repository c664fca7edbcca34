"""Where the fitting runs: in this process, in local workers, or on a Dask cluster."""

import argparse
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

from surrogate_core.cli.terminal import say
from surrogate_core.domain.errors import InputError, WorkerError
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.domain.version import VERSION

CONNECT_SECONDS = 10
VERSION_NAME = "surrogate_core.domain.version:VERSION"
# Starting workers takes a few seconds. A fit has a fixed cost about that of this many more customers.
FIT_OVERHEAD_ROWS = 2000
POOL_FROM_ROWS = 250_000


def add_executor_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where to run (results are the same)").add_mutually_exclusive_group()
    group.add_argument(
        "--workers", type=_workers, metavar="N", help="processes (default: all cores, unless work is small)"
    )
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://127.0.0.1:8786"
    )


@contextmanager
def executor_for(args: argparse.Namespace, customers: int, settings: Settings) -> Iterator[Executor | None]:
    from surrogate_core.analysis.execution import WorkerPool

    fits = len(settings.methods) * (settings.splits or 5)
    small = fits * (customers + FIT_OVERHEAD_ROWS) < POOL_FROM_ROWS
    if args.scheduler is not None:
        with _cluster(args.scheduler) as executor:
            yield executor
    elif args.workers is None and settings.methods == (Method(),) and settings.splits is None:
        with _threads() as executor:
            yield executor
    elif args.workers == 1 or (args.workers is None and small):
        yield None
    else:
        with WorkerPool(args.workers) as pool:
            # The workers' imports then run beside each other and beside our own.
            pool.warm_up()
            yield pool


@contextmanager
def _threads() -> Iterator[Executor]:
    """The recommended method's tasks are short and run in NumPy and LightGBM, so they can share a process.

    That saves each worker's imports and its copy of the data.
    """
    from surrogate_core.analysis.execution import ThreadPool
    from surrogate_core.estimation.threads import one_thread

    # The limit holds for the whole process, so no task may be the one that lifts it.
    with one_thread(), ThreadPool() as pool:
        yield pool


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask. Install it with: pip install 'dask[distributed]'"
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WorkerError(
            f"No Dask scheduler answers at {address!r}. Check the address (tcp://HOST:PORT) and that it runs."
        ) from error
    with client:
        _check_package(client)
        if not client.nthreads():
            say("The Dask cluster has no workers yet. Waiting for one; Ctrl-C stops.", sys.stderr)
        # Our tasks have their own cache, so Dask need not hash their data.
        yield client.get_executor(pure=False)


def _check_package(client: Any) -> None:
    """The scheduler unpacks each task, so it needs the package as much as the workers do."""
    for where, run in [("scheduler", client.run_on_scheduler), ("workers", client.run)]:
        try:
            found = run(resolve_name, VERSION_NAME)
        except ImportError:
            found = None
        if any(each != VERSION for each in (found.values() if isinstance(found, dict) else [found])):
            raise WorkerError(
                f"Surrogate Targeting {VERSION} is not installed for the Dask {where}. Install this version "
                "for the scheduler and every worker."
            )


def _workers(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 256")
    return int(text)
