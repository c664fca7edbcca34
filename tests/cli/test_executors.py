import socket
import sys
from argparse import Namespace
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from surrogate_core.analysis.execution import ThreadPool, WorkerPool
from surrogate_core.cli import executors
from surrogate_core.domain.settings import Settings

pytestmark = pytest.mark.slow

ANY_PORT = "127.0.0.1:0"


def test_dask_and_local_workers_give_the_same_files(surrogate, campaign):
    command = f"analyze {campaign} --imputation recommended separate --order-value 1 --cost 1"
    surrogate(f"{command} --out here")
    surrogate(f"{command} --workers 2 --out pool")
    addresses = {"host": "127.0.0.1", "dashboard_address": ANY_PORT, "worker_dashboard_address": ANY_PORT}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **addresses) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        surrogate(f"{command} --scheduler {cluster.scheduler_address} --out dask")
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    for file in ("summary.json", "targets.csv"):
        assert len({Path(folder, file).read_bytes() for folder in ("here", "pool", "dask")}) == 1


def test_a_scheduler_that_does_not_answer(surrogate, campaign, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{silent.getsockname()[1]}", "nonsense://127.0.0.1"):
            assert "No Dask scheduler" in surrogate(
                f"analyze {campaign} --scheduler {address} --out out", status=2
            )


def test_a_scheduler_without_the_package_is_named(surrogate, campaign, monkeypatch):
    # It runs in this process, so the package cannot be taken away; it is asked for one that it lacks.
    monkeypatch.setattr(executors, "VERSION_NAME", "absent_package:VERSION")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=ANY_PORT) as cluster:
        said = surrogate(f"analyze {campaign} --scheduler {cluster.scheduler_address} --out out", status=2)
    assert "not installed for the Dask scheduler" in said


def test_a_scheduler_without_dask_installed(surrogate, campaign, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install" in surrogate(f"analyze {campaign} --scheduler x --out out", status=2)


def test_worker_processes_start_only_for_large_work_that_threads_do_not_suit():
    def kind(customers, settings):
        with executors.executor_for(Namespace(workers=None, scheduler=None), customers, settings) as executor:
            return executor and type(executor)

    assert kind(6000, Settings("separate")) is None
    assert kind(200_000, Settings()) is ThreadPool
    assert kind(200_000, Settings("separate")) is kind(2000, Settings("all", "all")) is WorkerPool


def test_threads_give_the_same_files_as_one_process(surrogate, campaign):
    surrogate(f"analyze {campaign} --order-value 1 --cost 1 --out threads")
    surrogate(f"analyze {campaign} --order-value 1 --cost 1 --workers 1 --out here")
    for file in ("summary.json", "targets.csv"):
        assert Path("threads", file).read_bytes() == Path("here", file).read_bytes()
