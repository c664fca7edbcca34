import argparse
import html
import io
import json
import re
import shlex
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

from surrogate_core.analysis.run import analyze
from surrogate_core.cli import COMMANDS, _parser, terminal
from surrogate_core.policy.economics import Economics
from surrogate_core.project.formats.archive import open_project
from surrogate_core.readers.reading import read_campaign
from surrogate_core.report.answer import answer
from surrogate_core.simulation.campaigns import simulate
from tests.presentation.cases import FORMULA, HTML, IMAGE


def printed_command(folder):
    page = Path(folder, "report.html").read_text(encoding="utf-8")
    return html.unescape(re.search(r'<pre id="command">surrogate (.*?)</pre>', page)[1])


@pytest.mark.parametrize("command", COMMANDS)
def test_help_is_short_with_an_example_and_help_all_is_whole(surrogate, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    short, whole = surrogate(f"{command} --help"), surrogate(f"{command} --help-all")
    assert len(short.splitlines()) <= 80 and max(map(len, short.splitlines())) <= 80
    module = import_module(f"surrogate_core.cli.{command}")
    for example in module.EXAMPLE.replace("\\\n", "").splitlines():
        options = vars(_parser([command]).parse_args(shlex.split(example)[1:]))
        assert options["run"] is module.run and example[:30] in short
    module.add_options(parser := argparse.ArgumentParser(add_help=False))
    listed = partial(re.findall, r"^  --([\w-]+)", flags=re.M)
    assert set(listed(whole)) == {"help-all", *listed(parser.format_help())}
    assert set(getattr(module, "COMMON", "").split()) < set(listed(short))


def test_simulate_writes_default_columns_and_keeps_the_truth_apart(surrogate):
    surrogate(
        "simulate --out a --customers 200 --history-customers 150 --observed-periods 2 "
        "--treated-share 0.8 --strength 2 --seed 7"
    )
    drawn = simulate(
        customers=200, history_customers=150, observed_periods=2, treated_share=0.8, strength=2, seed=7
    )
    experiment = pd.read_csv("a/experiment.csv")
    assert list(experiment) == ["customer_id", "treatment", "x1", "x2", "period_1", "period_2"]
    assert (experiment[["period_1", "period_2"]] == drawn.experiment.outcomes).all(axis=None)
    assert experiment["treatment"].sum() == 160
    assert read_campaign("a/experiment.csv", "a/history.csv").history.fingerprint == drawn.history.fingerprint
    assert pd.read_csv("a/truth.csv")["true_effect"].tolist() == pytest.approx(drawn.experiment.true_effect)


def test_simulate_replaces_its_own_files_but_never_real_ones(surrogate, campaign):
    surrogate("simulate --out . --customers 100")
    Path("history.csv").write_text("real")
    assert "not an earlier simulation" in surrogate("simulate --out .", status=2)
    assert (Path("history.csv").read_text(), len(pd.read_csv("experiment.csv"))) == ("real", 100)


def test_analyze_gives_what_the_api_gives(surrogate, campaign):
    printed = surrogate(
        f"analyze {campaign} --order-value 40 --margin 0.3 --cost 12 --out new/out --save work.zip --details"
    )
    read, economics = read_campaign("experiment.csv", "history.csv"), Economics(40, 0.3, 12)
    analysis, summary = (
        analyze(read.experiment, read.history),
        json.loads(Path("new/out/summary.json").read_text()),
    )
    pd.testing.assert_frame_equal(pd.read_csv("new/out/targets.csv"), analysis.targets(economics))
    assert [summary[key] for key in ("t0", "horizon", "n_treated", "n_control")] == [analysis.t0, 4, 300, 300]
    assert (summary["evaluated_on"], summary["ate"]) == ("observed", vars(analysis.ate()))
    assert summary["verdict"] == analysis.verdict(economics).verdict
    [result] = summary["results"]
    assert (result["imputation"], result["learner"]) == ("recommended", "recommended")
    assert result["autoc"] == vars(analysis.autoc())
    assert [gate["estimate"] for gate in result["gates"]] == analysis.gates()["actual"].tolist()
    assert {"balance", "comparability", "surrogacy"} <= {finding["code"] for finding in summary["findings"]}
    assert printed.startswith(answer(analysis, analysis.plan(economics)).sentence)
    assert (
        printed.index("Wrote") < printed.index("How the files were read") and summary["sentence"] in printed
    )
    assert open_project("work.zip").analysis.verdict(economics) == analysis.verdict(economics)


def test_the_reports_command_reproduces_it_whatever_the_names(surrogate, campaign):
    names = {"x3": HTML, "x4": IMAGE, "x1": FORMULA, "x6": "-x 'y'", "treatment": "$(arm)"}
    for file in ("experiment", "history"):
        pd.read_csv(f"{file}.csv").rename(columns=names).to_csv(f"my {file}'s.csv", index=False)
    pd.read_csv("my history's.csv").iloc[:50, :7].assign(customer_id=[f"={n}+1" for n in range(50)]).to_csv(
        "new.csv", index=False
    )
    surrogate(
        """analyze --experiment "my experiment's.csv" --history "my history's.csv" --score new.csv """
        """--treatment '$(arm)' --ignore="-x 'y'" --out first """
        "--imputation single myopic --learner r-lasso --imputer trees "
        "--t0 2 --horizon 3 --splits 4 --seed 5 --order-value 19.99 --margin 0.5 --cost 1e-1 --discount 0.1 "
        "--coupons-per-customer 2 --budget 1000 --max-share 0.5 --rule positive-effect --holdout 0.25"
    )
    surrogate(printed_command("first"))
    for file in ("summary.json", "targets.csv", "report.html"):
        assert Path("reproduced", file).read_bytes() == Path("first", file).read_bytes()
    targets, summary = pd.read_csv("first/targets.csv"), json.loads(Path("first/summary.json").read_text())
    assert targets["customer_id"].tolist() == [f"'={n}+1" for n in range(50)]
    assert 0 < targets["target"].sum() <= 25
    assert set(targets["propensity"]) == {0, 0.75}
    assert set(summary["covariates"]) == {HTML, IMAGE, FORMULA, "x2", "x5"}
    economics = Economics(19.99, 0.5, 0.1, 0.1, 2, 1000, 0.5, "positive-effect")
    assert summary["economics"] == vars(economics) | {"guardrails": []}


def test_a_saved_project_supplies_the_data(summarize, campaign):
    first = summarize(f"{campaign} --save project.zip")
    again = summarize("--data-from project.zip")
    assert "--data-from" in again.pop("command")
    assert again == {key: value for key, value in first.items() if key != "command"}


def test_a_projection_is_scored_by_the_method_that_stood_in_and_audited_later(surrogate, campaign):
    experiment = pd.read_csv("experiment.csv")
    experiment.drop(columns=["period_3", "period_4"]).to_csv("early.csv", index=False)
    experiment.filter(regex="id|x").to_csv("all.csv", index=False)
    early = "--experiment early.csv --history history.csv"
    others = "--score all.csv --include running-test"
    printed = surrogate(f"analyze {early} --imputation long-term recommended {others} --out out")
    cautions = printed[: printed.index("\n\n")]
    assert re.search(r'failed, so "[^"]+" gives this advice', cautions) and "is a forecast" in cautions
    assert "How the files were read" not in printed and "--details" in printed
    assert "whole horizon" in surrogate(f"audit {early} --targets out/targets.csv", status=2)
    printed = surrogate(f"audit {campaign} --targets out/targets.csv --out out")
    graded = json.loads(Path("out/audit.json").read_text())
    assert graded["sentence"] in printed
    assert (graded["customers"], graded["rollout"]) == (600, False)
    assert graded["share"] == pd.read_csv("out/targets.csv")["target"].mean()


def test_the_dashboard_is_started_on_loopback_without_statistics(surrogate, monkeypatch):
    calls = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda words, **_: calls.append(words))
    surrogate("app --port 8600")
    [(_, script, *options)] = calls
    assert Path(script).with_name(".streamlit").joinpath("config.toml").is_file()
    assert options == ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--server.port=8600"]


def test_the_dashboards_store_and_hosts_are_checked_before_it_starts(surrogate, monkeypatch):
    monkeypatch.setattr("streamlit.web.cli.main", lambda words, **_: None)
    monkeypatch.setenv("SURROGATE_STORE", ".")
    assert "a name alone" in surrogate("app --allow-host https://dashboard.localhost", status=2)
    monkeypatch.setenv("SURROGATE_STORE_DAYS", "0")
    assert "above zero" in surrogate("app", status=2)
    assert "not kept" in surrogate("app --store off")


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(monkeypatch, on_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: on_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    with terminal.progress_bar() as progress:
        progress(0.5, "Fitting")
    assert bool(re.search("50%.*Fitting", screen.getvalue())) == on_terminal


def test_users_text_cannot_steer_the_terminal(capsys):
    terminal.say("a\x1b[2Jb")
    assert capsys.readouterr().out == "a [2Jb\n"
