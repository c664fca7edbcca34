import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pytest

from surrogate_core.domain.errors import InputError
from surrogate_core.project.disk import write_files
from surrogate_core.readers.orders.database import connect
from tests.processes import is_alive, until

ROOT = Path(__file__).parents[2]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def failing_at(call, real, error):
    calls = iter(range(100))

    def stand_in(*arguments):
        if next(calls) == call:
            raise error
        return real(*arguments)

    return stand_in


def start(command, **streams):
    words = [sys.executable, "-m", "surrogate_core", *command.split()]
    return psutil.Popen(words, env=os.environ | {"PYTHONPATH": str(ROOT)}, stderr=subprocess.PIPE, **streams)


def test_a_full_disk_leaves_the_earlier_run_whole(surrogate, campaign, monkeypatch):
    surrogate(f"analyze {campaign} --out out")
    before = contents("out")
    monkeypatch.setattr(
        os, "fsync", failing_at(2, os.fsync, OSError(errno.ENOSPC, "No space left on device"))
    )
    assert "No space left" in surrogate(f"analyze {campaign} --order-value 1 --cost 1 --out out", status=2)
    assert contents("out") == before


@pytest.mark.parametrize("call", range(5))
@pytest.mark.parametrize("error", [PermissionError(errno.EACCES, "In use"), KeyboardInterrupt()])
def test_files_are_put_back_if_one_cannot_be_replaced(tmp_path, monkeypatch, call, error):
    write_files({tmp_path / name: b"old" for name in "ac"})
    monkeypatch.setattr(Path, "replace", failing_at(call, Path.replace, error))
    with pytest.raises((InputError, KeyboardInterrupt)):
        write_files({tmp_path / name: b"new" for name in "abc"})
    assert contents(tmp_path) == {"a": b"old", "c": b"old"}


@pytest.mark.slow
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_killed_run_leaves_no_workers(campaign, sent, status):
    with start(f"analyze {campaign} --splits 1000 --workers 2 --out out", stdout=subprocess.DEVNULL) as run:
        until(lambda: sum(child.cpu_times().user > 0.5 for child in run.children()) == 2)
        family = run.children(recursive=True)
        run.send_signal(sent)
        assert run.wait(120) == status
        until(lambda: not any(map(is_alive, family)))
    assert not Path("out").exists()


@pytest.mark.slow
def test_a_closed_pipe_loses_no_run(campaign):
    with start(f"analyze {campaign} --out out", stdout=subprocess.PIPE) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait(120)) == (b"", 0)
    assert {"targets.csv", "report.html"} <= set(contents("out"))


def in_numpy(*_):
    np.empty(2**58, bool)


def in_arrow(*_):
    pa.allocate_buffer(2**58)


def in_duckdb(*_):
    connect().execute("SET memory_limit = '1MB'; SELECT list(range) FROM range(10000000)").fetchall()


@pytest.mark.parametrize(
    ("place", "allocate"),
    [
        ("project.steps.read_data", in_arrow),
        ("project.steps.read_data", in_duckdb),
        ("estimation.fitting._training_set", in_numpy),
    ],
)
def test_lack_of_memory_gets_advice(surrogate, campaign, monkeypatch, place, allocate):
    monkeypatch.setattr(f"surrogate_core.{place}", allocate)
    assert "ran out of memory. Use fewer" in surrogate(f"analyze {campaign} --out out", status=2)
