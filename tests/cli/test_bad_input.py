import re
import shutil
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def nothing_is_fitted(monkeypatch):
    monkeypatch.setattr("surrogate_core.analysis.run.analyze", lambda *_, **__: pytest.fail("work began"))


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda frame: frame.assign(treatment=1), "", "experiment.csv.*one (arm|label|value)"),
        (lambda frame: frame.replace({"C0000002": "C0000001"}), "", "experiment.csv.*rows 2.*duplicate"),
        (
            lambda frame: frame.assign(period_2=frame["period_2"].astype(str).mask(frame.index == 3, "many")),
            "",
            "experiment.csv, column 'period_2', row 5.*not a number",
        ),
        (lambda frame: frame, "--t0 9", "T0 is 9"),
        (lambda frame: frame.rename(columns={"x1": "age"}), "", "history.csv.*missing.*'age'"),
        (
            lambda frame: frame.replace({"treatment": {0: "red", 1: "blue"}}),
            "",
            "'blue'.*'red'|'red'.*'blue'",
        ),
    ],
)
def test_bad_data_exits_2_and_writes_nothing(surrogate, campaign, spoil, options, message):
    spoil(pd.read_csv("experiment.csv")).to_csv("experiment.csv", index=False)
    assert re.search(message, surrogate(f"analyze {campaign} {options} --out out", status=2))
    assert not Path("out").exists()


@pytest.mark.usefixtures("nothing_is_fitted")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--margin 40", "40% is 0.4"),
        ("--cost nan", "zero or more"),
        ("--cost 1e308", "up to 1e+15"),
        ("--cost 3", "--order-value"),
        ("--budget 100", "--order-value"),
        ("--holdout 1", "holdout"),
        ("--t0 soon", "'auto'"),
        ("--learner magic", "Choose from"),
        ("--workers 0", "from 1 to"),
        ("--workers 2 --scheduler x", "not allowed with"),
        ("--score absent.csv", "cannot be opened"),
        ("--score truth.csv", "covariates of the experiment are missing"),
        ("--data-from work.zip", "Drop experiment"),
        ("--out truth.csv", "cannot be written"),
        ("--out truth.csv/below", "cannot be written"),
        ("--save .", "is a folder"),
        ("--save out/report.html", "written twice"),
        ("--save ./history.csv", "one of the input files"),
    ],
)
def test_bad_options_are_refused_before_any_work(surrogate, campaign, options, message):
    assert message in surrogate(f"analyze {campaign} --out out {options}", status=2)


@pytest.mark.usefixtures("nothing_is_fitted")
def test_an_input_is_never_overwritten_even_through_a_link(surrogate, campaign):
    shutil.copy("history.csv", "targets.csv")
    Path("link").symlink_to(".")
    assert "one of the input files" in surrogate(
        f"analyze {campaign} --score targets.csv --out link", status=2
    )
    assert Path("targets.csv").read_bytes() == Path("history.csv").read_bytes()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "COMMAND"),
        ("analyze --out out", "See --experiment"),
        ("simulate --out out --scenario moon", "Choose from"),
        ("simulate --out out --customers 5", "must lie between"),
        ("audit --targets absent.csv --experiment absent.csv", "cannot be opened"),
        ("app --port 99999", "65535"),
    ],
)
def test_other_commands_exit_2(surrogate, command, message):
    assert message in surrogate(command, status=2)
