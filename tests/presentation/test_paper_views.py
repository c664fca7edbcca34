"""The paper's views, against plain computations and the simulated truth."""

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.inference.explanation import drivers
from surrogate_core.report import charts
from surrogate_core.report.tables import readable, sortable
from surrogate_core.simulation.samples import SAMPLES
from tests.presentation.cases import MONEY, clear_case, projected_case


def test_on_the_opening_sample_a_proxy_ranks_far_better_than_waiting():
    sample = next(iter(SAMPLES.values()))
    campaign = sample.load()
    analysis = sc.analyze(campaign.experiment, campaign.history, sample.settings, checks=False)
    methods = [method for method in analysis.methods if method.learner == "recommended"]
    *proxies, waiting = map(analysis.share_of_oracle, methods)
    assert min(proxies) > waiting + 0.15

    ranking = charts.comparison_charts(analysis, MONEY)[0]
    assert len(ranking.figure.layout.yaxis.ticktext) == 2

    overlay = charts.gates_comparison_chart(analysis)
    assert f"with an early proxy and {waiting:.0%} after waiting" in overlay.sentence
    for trace, method in zip(overlay.figure.data, methods, strict=True):
        assert trace.y == pytest.approx(analysis.gates(method)["actual"].tolist())

    short, long = charts.short_and_long_charts(analysis)
    assert short.title == f"Short-term GATEs: the first {analysis.t0} weeks"
    assert "Myopic outcome" in short.sentence and "Long-term outcome" in long.sentence
    early, treated = campaign.experiment.outcomes[:, : analysis.t0].sum(axis=1), campaign.experiment.treated
    plain = [
        np.average(early, weights=part * treated) - np.average(early, weights=part * ~treated)
        for part in analysis.result(sc.Method("myopic")).ranking.quintiles()
    ]
    assert short.table["Measured"].tolist() == pytest.approx(plain, abs=0.08)
    assert short.table["The model's raw score"].mean() == pytest.approx(np.mean(plain), abs=0.05)


def test_gates_over_all_periods_are_the_usual_ones_and_later_periods_are_refused():
    analysis = clear_case().analysis
    assert analysis.gates(periods=5)["actual"].tolist() == pytest.approx(analysis.gates()["actual"].tolist())
    with pytest.raises(sc.InputError, match="from 1 to 2"):
        projected_case().analysis.gates(periods=3)


def test_the_grid_holds_each_methods_improvement_and_its_table_the_measured_one():
    analysis = clear_case().analysis
    chart = charts.improvement_chart(analysis, MONEY)
    cells = np.ravel(chart.figure.data[0].z)
    assert cells.tolist() == pytest.approx(analysis.compare(MONEY)["improvement"].tolist())

    value = MONEY.order_value * MONEY.margin
    net = value * analysis.dr_scores.effect.values - MONEY.cost
    blanket = value * analysis.dr_scores.untreated.mean() + max(net.mean(), 0)
    lists = [analysis.decide(MONEY, method).listed.treated for method in analysis.methods]
    plain = [100 * ((net * listed).mean() - max(net.mean(), 0)) / blanket for listed in lists]
    assert chart.table["As measured, %"].tolist() == pytest.approx(plain, rel=0.02)


def test_each_method_has_its_dot_on_a_labelled_row():
    analysis = clear_case().analysis
    figure = charts.comparison_charts(analysis, MONEY)[0].figure
    shown = {figure.layout.yaxis.ticktext[round(each.y[0])]: each.x[0] for each in figure.data}
    autocs = [analysis.autoc(method).estimate for method in analysis.methods]
    assert shown == dict(zip(["Automatic imputation", "Long-term outcome"], autocs, strict=True))


@pytest.mark.parametrize(("case", "judged_on"), [(clear_case, "experiment"), (projected_case, "history")])
def test_proxies_follow_the_total_more_closely_as_t0_grows(case, judged_on):
    analysis = case().analysis
    accuracy = sc.proxy_accuracy(analysis, [1, 3, 5])
    by_t0 = accuracy.pivot(index="imputation", columns="t0", values="correlation")
    assert (by_t0[1] < by_t0[3]).all() and by_t0[5].tolist() == pytest.approx([1] * 4)
    outcomes = getattr(analysis, judged_on).outcomes
    plain = np.corrcoef(outcomes[:, :3].sum(axis=1), outcomes.sum(axis=1))[0, 1]
    assert by_t0.loc["myopic", 3] == pytest.approx(plain, abs=1e-9 if judged_on == "experiment" else 0.05)
    assert ("past customers" in charts.accuracy_chart(accuracy, analysis).sentence) == (
        judged_on == "history"
    )


def test_active_customers_are_those_who_buy_then_or_later():
    outcomes = np.array([[2, 0, 1], [4, 0, 0], [0, 3, 0], [0, 0, 0]] * 2, dtype=float)
    experiment = sc.Experiment(
        np.arange(8).astype(object), pd.DataFrame(index=range(8)), np.arange(8) > 3, outcomes
    )
    control = sc.arm_curves(experiment).query("group == 'control'")
    assert control["per_active"].tolist() == [2, 1.5, 1]
    assert control["per_active_high"].iloc[0] == pytest.approx(2 + 1.96 * 2 / np.sqrt(3), abs=1e-3)
    assert control["retention_low"].iloc[1] == pytest.approx(0, abs=1e-9)


def test_covariates_that_say_the_same_split_their_share():
    one, other, idle = np.random.default_rng(0).integers(0, 4, (3, 20_000)).astype(float)
    covariates = pd.DataFrame({"one": one, "copy": 2 * one, "other": other, "idle": idle})
    shares = drivers(covariates, 2 * one + other, (), 1).set_index("covariate")["share"]
    assert shares.to_dict() == pytest.approx({"one": 0.4, "copy": 0.4, "other": 0.2, "idle": 0}, abs=0.01)
    assert shares.sum() <= 1


def test_a_table_reads_as_text_and_sorts_as_numbers():
    gain = np.array([820, 8.73, 6743, 820, np.nan])
    table = pd.DataFrame({"Cost": gain, "Gain": gain, "Gain, low": gain - range(5), "Gain, high": gain + 1})
    styler = sortable(table)
    assert styler.data.sort_values("Gain (95% range)").index.tolist() == [1, 0, 3, 2, 4]
    lines = styler.hide().to_string(delimiter="|").splitlines()
    assert lines[1:5] == ["|".join(row) for row in readable(table).to_numpy()[:4]]
