import json
import shlex
from pathlib import Path

import pytest

from surrogate_core.cli import main


@pytest.fixture
def surrogate(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder, and give what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        try:
            result = main(shlex.split(command))
        except SystemExit as stop:
            result = stop.code
        printed = capsys.readouterr()
        assert result == status, printed.err
        return printed.err if status else printed.out

    return run


@pytest.fixture
def summarize(surrogate):
    def run(options):
        surrogate(f"analyze {options} --out out")
        return json.loads(Path("out/summary.json").read_text())

    return run


@pytest.fixture
def campaign(surrogate):
    """The options that read a small simulated campaign."""
    surrogate(
        "simulate --out . --scenario one-segment --strength 4 "
        "--customers 600 --history-customers 300 --horizon 4"
    )
    return "--experiment experiment.csv --history history.csv"
