"""The package as an analyst meets it: tables in, short answers and figures out."""

import html
import inspect
import json
import pickle
import re
import shutil
from dataclasses import replace
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from nbclient import NotebookClient
from sklearn.linear_model import Ridge

import surrogate_core as sc
from surrogate_core.analysis.execution import Runner
from surrogate_core.cli import main
from surrogate_core.policy.advice import Advice
from surrogate_core.report.answer import answer
from surrogate_core.simulation.offers import simulate_offers

ROOT = Path(__file__).parents[1]
MONEY = sc.Economics(40, 0.3, 7, currency="$")
QUICK = sc.Settings("separate", Ridge(), t0=3)


def sample(name, rows=slice(1500)):
    return pd.read_csv(ROOT / "sample_data" / f"{name}.csv").iloc[rows]


@pytest.fixture(scope="module")
def tables():
    """The test has a column of free text, which the reader leaves out with a note."""
    remarks = [f"remark {row}" for row in range(1500)]
    return sample("experiment").assign(**{"<img src=x>": remarks}), sample("history")


@pytest.fixture(scope="module")
def analysis(tables):
    return sc.analyze(*tables)


@pytest.fixture(scope="module")
def scored(tables):
    with pytest.warns(UserWarning, match="<img src=x>"):
        return sc.fit(*tables).predict(sample("customers"))


def test_frames_give_what_the_command_line_gives(tables, analysis, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, table in zip(["experiment", "history"], tables, strict=True):
        table.to_csv(name, index=False)
    assert main(["analyze", "--experiment", "experiment", "--history", "history", "--out", "out"]) == 0
    assert analysis.targets()["effect"].to_numpy() == pytest.approx(
        pd.read_csv("out/targets.csv")["effect"].to_numpy(), abs=1e-4
    )
    printed = capsys.readouterr().out
    assert analysis.notes and all(note in printed for note in analysis.notes)


def test_tables_and_what_the_readers_return_can_be_mixed(tables):
    read = sc.read_campaign(*tables)
    expected = sc.analyze(read.experiment, read.history, QUICK).effects()
    for test, history in [(read.experiment, tables[1]), (tables[0], read.history), (read, None)]:
        np.testing.assert_array_equal(sc.analyze(test, history, QUICK).effects(), expected)
    with pytest.raises(sc.InputError, match="read already"):
        sc.analyze(read.experiment, choices=sc.Choices(sc.Roles(ignore=("region",))))


def test_the_readers_question_is_asked_and_can_be_answered(tables):
    test = tables[0].assign(treatment=np.where(tables[0]["treatment"], "blue", "green"))
    with pytest.raises(sc.AmbiguityError) as asked:
        sc.analyze(test, settings=QUICK)
    answered = sc.analyze(test, settings=QUICK, choices=sc.Choices().answer(asked.value, "green"))
    np.testing.assert_array_equal(answered.experiment.treated, tables[0]["treatment"] == 1)


def test_every_entry_point_takes_tables(analysis):
    test, history, earlier = sample("experiment"), sample("history"), sample("experiment", slice(3000, 4500))
    for given in (test, sc.read_experiment(test)):
        library = sc.analyze(given, history, QUICK, past=earlier).library
        assert repr(library) == "Library(names=('past campaign 1',), horizon=10)"
    [others] = sc.score_customers(test, history, ROOT / "sample_data" / "customers.csv", QUICK).values()
    assert list(others.ids) == list(sample("customers")["customer_id"])
    assert [each.t0 for each in sc.sweep_t0(test, [2], history=history)] == [2]
    assert sc.audit(test, analysis.targets(MONEY), MONEY, history).customers == len(test)


def test_an_econml_estimator_is_a_learner(tables):
    from econml.metalearners import TLearner

    theirs = sc.analyze(*tables, sc.Settings("separate", TLearner(models=Ridge()), t0=3))
    assert theirs.methods == (sc.Method("separate", "TLearner"),)
    assert np.corrcoef(theirs.result().scores, theirs.experiment.true_effect)[0, 1] > 0.3


def test_scored_customers_may_follow_the_economics(analysis, scored):
    named = analysis.targets(MONEY, scored=scored)
    pd.testing.assert_frame_equal(analysis.targets(MONEY, scored), named)
    np.testing.assert_array_equal(analysis.plan(MONEY, scored).recipients, named["target"] == 1)


def test_predictions_become_a_table(scored):
    expected = pd.DataFrame({"customer_id": scored.ids, "score": scored.score, "effect": scored.effect})
    pd.testing.assert_frame_equal(scored.to_frame(), expected)
    drawn, _ = simulate_offers({"mail": ("additive", 2), "call": ("two-channels", 2)}, customers=600)
    several = sc.fit(drawn.experiment, drawn.history, QUICK).predict(drawn.experiment.covariates)
    np.testing.assert_array_equal(several.to_frame()[["effect_mail", "effect_call"]], several.effects)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: sc.analyze(np.ones((3, 3))), "`experiment` of analyze.* DataFrame.*, not ndarray"),
        (lambda a: sc.analyze(a.experiment, QUICK), "`history` of analyze.*, not Settings"),
        (lambda a: sc.analyze(a.experiment, settings={}), "`settings` .* Settings, not dict"),
        (lambda a: sc.analyze(a.experiment, past=[3]), "Each past campaign .*, not int"),
        (lambda a: sc.render_report(a), "Project, not Analysis"),
        (lambda a: a.verdict(40), "Economics, not int"),
        (lambda a: a.gates("separate"), "Method or None, not str"),
        (lambda a: sc.charts.toc(a.experiment), "`result` of toc.*, not Experiment"),
    ],
)
def test_a_wrong_type_is_named(analysis, call, message):
    with pytest.raises(TypeError, match=message) as raised:
        call(analysis)
    assert isinstance(raised.value, sc.InputError)


def test_public_functions_can_be_sent_to_other_processes():
    assert pickle.loads(pickle.dumps(sc.analyze)) is sc.analyze


def test_a_repr_is_short_and_computes_nothing(analysis, scored, tmp_path, monkeypatch):
    project = sc.Project(analysis.campaign, analysis.settings, MONEY, analysis)
    sc.save_model(project, tmp_path / "model.zip")
    model = sc.open_model(tmp_path / "model.zip")
    week = model.score(sample("customers"), holdout=0.2)
    base = sc.read_customer_base(history=sample("history"))
    planned = sc.plan_experiment(base, 0.1, MONEY, rehearse=False)
    results = [project, analysis, analysis.campaign, analysis.experiment, analysis.history, scored, base]
    results += [model, model.predictor, week, sc.Send.of(week.audience, "2025-03-31"), planned]
    results += [analysis.decide(MONEY), analysis.plan(MONEY, scored)]
    assert re.search(f"To find the lift.*?{planned.customers:,}", planned._repr_html_(), re.S)
    assert f"{len(week.recipients):,}" in week._repr_html_()
    for name in ("choice", "timing", "effects"):
        monkeypatch.setattr(Advice, name, property(lambda self: pytest.fail("the advice was worked out")))
    for each in results:
        assert repr(each).startswith(f"{type(each).__name__}(") and len(repr(each)) < 600
    assert repr(MONEY) == "Economics(order_value=40, margin=0.3, cost=7, currency='$')"


def test_html_leads_with_the_answer_and_keeps_text_as_text(analysis, monkeypatch):
    monkeypatch.setattr(Runner, "run", lambda *_: pytest.fail("a model was fitted"))
    money = replace(MONEY, offer_name="<script>", decide_now=True)
    project = sc.Project(analysis.campaign, analysis.settings, money, analysis)
    for each in (analysis, analysis.decide(money), analysis.plan(money), project):
        page = each._repr_html_()
        assert "&lt;img src=x&gt;" in page and "<img" not in page and "<script" not in page
        first = "On average" if each is analysis else answer(analysis, analysis.plan(money)).sentence
        assert html.unescape(re.sub("<.*?>", "", page)).strip().startswith(first)
    assert sc.Project(analysis.campaign)._repr_html_() is None
    unpriced = replace(project, economics=sc.Economics(40, 0.3, (1, 2)))
    with pytest.raises(sc.InputError) as refused:
        unpriced.recipients()
    assert str(refused.value) in html.unescape(unpriced._repr_html_())


def test_a_withheld_verdict_shows_no_figures(analysis):
    finding = replace(analysis.findings[0], withholds=True, message="The arms differ.")
    withheld = replace(analysis, findings=(finding,))
    for each in (withheld, withheld.plan(MONEY)):
        page = each._repr_html_()
        assert "The arms differ." in page and "95%" not in page
    with pytest.raises(sc.InputError, match="The arms differ"):
        sc.charts.gates(withheld)


@pytest.mark.parametrize("name", [name for name in sc.charts.__all__ if name != "sweep"])
def test_a_chart_takes_an_analysis_or_a_decision(analysis, name):
    draw = getattr(sc.charts, name)
    figure = draw(analysis, MONEY)
    assert isinstance(figure, go.Figure) and figure.data and figure.layout.title.subtitle.text
    assert draw(analysis.decide(MONEY)).to_json() == figure.to_json()


def test_a_chart_shows_the_numbers_of_its_method(tables):
    both = sc.analyze(*tables, replace(QUICK, imputation=["separate", "myopic"]))
    second = both.methods[1]
    drawn = [trace.y for trace in sc.charts.gates(both.plan(MONEY, second)).data]
    assert any(np.allclose(each, both.gates(second)["actual"]) for each in drawn if len(each) == 5)


def test_public_functions_document_their_parameters():
    for name in sc.__all__:
        if inspect.isfunction(function := getattr(sc, name)):
            doc = inspect.getdoc(function) or ""
            heads = " ".join(re.findall(r"(?m)^[\w*, ]+(?= :|$)", doc.partition("Parameters\n---")[2]))
            assert {*inspect.signature(function).parameters} <= {*re.findall(r"\w+", heads)}, name
            assert "Returns\n---" in doc or inspect.signature(function).return_annotation is None, name


@pytest.mark.slow
def test_the_example_notebook_runs(monkeypatch, tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": ROOT / "docs"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.output_type == "stream"]
    assert sum("application/vnd.plotly.v1+json" in output.data for output in outputs) == 5
    assert "Target the model" in json.dumps(outputs)


@pytest.mark.slow
def test_the_programs_of_release_0_2_run(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    exec((ROOT / "tests" / "saving" / "api_0_2.txt").read_text("utf-8"), names := {})
    assert names["reopened"].ate() == names["analysis"].ate()
    assert 0 < names["rollout"]["treatment"].sum() < names["rollout"]["target"].sum()
    # These are the names that its text shows and its programs do not use.
    analysis, economics = names["analysis"], names["economics"]
    for owner, attributes in [
        (sc, "AmbiguityError Arms Choices DesignChoices InputError MethodError Query SurrogateError"),
        (sc, "WorkerError audit_rollout read_audience read_campaign score_customers simulate xlsx_bytes"),
        (analysis, "t0 horizon evaluated_on failures findings difference_in_means autoc qini toc profit"),
        (analysis, "drivers profile rule compare profit_difference leading_group clear_winner"),
        (analysis.verdict(economics), "verdict best_guess gain list_gain chance_to_win expected_loss"),
        (analysis.verdict(economics), "customers_needed projection offer"),
        (analysis.plan(economics, names["scored"]), "recipients cost extra_revenue profit return_on_spend"),
        (analysis.decide(economics), "rival curve break_even_cost action_map best_single"),
        (names["scored"], "ids score effect scores effects"),
        (names["planned"], "needed power"),
        (names["project"], "audience description"),
        (names["saved"], "predict"),
        (names["model"], "offers"),
    ]:
        assert {*attributes.split()} <= {*dir(owner)}
