"""One thread a task: workers do not fight over cores, and sums do not depend on the core count."""

from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> ThreadpoolController:
    # The controller sees only libraries that are already loaded.
    import_module("surrogate_core.estimation.fitting")
    return ThreadpoolController()
