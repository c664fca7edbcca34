from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surrogate_core.analysis.run import analyze
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import Economics
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.reading import opening_sentence, statements
from surrogate_core.simulation.campaigns import simulate
from surrogate_core.ui.state.loading import apply_changes, start_reading
from surrogate_core.ui.state.uploads import Upload
from surrogate_core.ui.state.workspace import Workspace

IDS, ARMS = [f"c{number}" for number in range(80)], np.arange(80) % 2


def csv(name, **columns):
    return NamedBytes(name, pd.DataFrame({"customer_id": IDS} | columns).to_csv(index=False).encode())


def customers(weeks=4, **columns):
    counts = {f"week_{week + 1}": (np.arange(80) + week) % 3 for week in range(weeks)}
    return Upload(csv("test.csv", treatment=ARMS, age=np.arange(80) % 7, **columns, **counts))


def orders(amount=20, **listed):
    days = pd.Timestamp("2025-02-01") + pd.to_timedelta(np.arange(80), "D")
    return Upload(
        csv("groups.csv", treatment=ARMS, **listed), None, csv("orders.csv", order_date=days, amount=amount)
    )


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture
def do(workspace, finish):
    def act(action, argument):
        action(workspace, argument)
        finish(workspace.jobs)
        assert workspace.stalled is None, workspace.stalled.problem or workspace.stalled.question
        assert workspace.jobs.endings == {}
        return workspace.dataset.campaign

    return act


def test_a_control_label_is_not_carried_to_a_flag_of_another_name(do):
    do(start_reading, customers())
    do(apply_changes, {"control": "0"})
    renamed = csv("test.csv", Holdout=1 - ARMS, age=np.arange(80) % 7, week_1=np.arange(80) % 3, week_2=1)
    assert do(start_reading, Upload(renamed)).experiment.treated.tolist() == (ARMS == 1).tolist()


def said(workspace):
    return {
        each.topic: each.sentence for each in statements(workspace.dataset.campaign, workspace.description)
    }


def test_what_was_set_survives_a_corrected_upload(workspace, do):
    do(start_reading, customers(town=np.arange(80) % 5))
    workspace.edit(economics=Economics(50, 0.2, 3), settings=Settings(t0=2))
    do(apply_changes, {"control": "1", "ignore": ("town",), "horizon": 3})
    before = workspace.description
    campaign = do(start_reading, customers(town=np.arange(80) % 3))
    assert (workspace.description, workspace.notices) == (before, ())
    assert (campaign.experiment.treated[0], list(campaign.experiment.covariates)) == (True, ["age"])
    assert said(workspace)["Control"].startswith("The 40 customers with '1' in column 'treatment' were left")
    assert said(workspace)["Horizon"] == "Results are totals over 3 weeks. The last 1 observed are left out."

    do(start_reading, customers(2))
    assert [("'town'" in notice, "horizon of 3" in notice) for notice in workspace.notices] == [
        (True, False),
        (False, True),
    ]
    assert (workspace.settings, workspace.economics) == (Settings(t0=2), Economics(50, 0.2, 3))


def test_chosen_periods_follow_a_later_export(workspace, do):
    do(start_reading, customers())
    do(apply_changes, {"outcome": ("week_2", "week_3", "week_4")})
    assert do(start_reading, customers(6)).choices.roles.outcomes == tuple(f"week_{n}" for n in range(2, 7))


def test_the_start_field_gives_way_to_the_lists_dates(workspace, do):
    do(start_reading, replace(orders(), undated_start="2025-03-10"))
    assert "2025-03-10" in said(workspace)["Start"]
    do(start_reading, replace(orders(start_date="2025-03-03"), undated_start="2025-03-10"))
    assert workspace.description.choices.order_rules.start is None
    assert (
        said(workspace)["Start"]
        == "Everyone starts on 2025-03-03, as column 'start_date' of the group list says."
    )
    do(apply_changes, {"start": "2025-03-05"})
    assert said(workspace)["Start"] == "Everyone starts on 2025-03-05, as entered."


def test_a_dated_test_is_named_by_its_month_and_only_what_matters_is_put_forward(workspace, do):
    campaign = do(start_reading, orders(start_date="2025-03-03"))
    assert workspace.title == "March 2025 test"

    def forward():
        return {
            each.topic
            for each in statements(workspace.dataset.campaign, workspace.description)
            if each.matters
        }

    assert {"Control", "Start", "Outcome"} <= forward() and not {"Split", "Zone", "Customer"} & forward()
    assert len(opening_sentence(campaign).split()) <= 30
    do(apply_changes, {"planned-share": 0.7})
    assert "Split" in forward()


def test_a_column_called_date_beside_a_typed_start_is_asked_about(workspace, finish):
    start_reading(workspace, replace(orders(Date="2025-03-03"), undated_start="2025-03-10"))
    finish(workspace.jobs)
    assert workspace.stalled.question.option == "start-from"


def test_a_new_export_brings_its_own_order_value_and_keeps_the_rules(workspace, do):
    do(start_reading, orders(20, start_date="2025-03-03"))
    workspace.edit_economics(replace(workspace.economics, margin=0.3))
    do(apply_changes, {"period-length": "day"})
    do(apply_changes, {"horizon": 10})
    campaign = do(start_reading, orders(35, start_date="2025-03-03"))
    assert (workspace.economics, campaign.experiment.periods) == (Economics(35, 0.3), 10)
    assert campaign.choices.order_rules.period_length == "day"


@pytest.mark.parametrize(("past", "periods"), [(25, 6), (300, 3)])
def test_a_small_or_short_history_costs_no_observed_period(past, periods):
    drawn = simulate(customers=300, history_customers=300, horizon=6)
    history = replace(
        drawn.history,
        covariates=drawn.history.covariates[:past],
        outcomes=drawn.history.outcomes[:past, :periods],
    )
    analysis = analyze(drawn.experiment, history)
    assert (analysis.horizon, analysis.history) == (6, None)
    assert analysis.ate() == analyze(drawn.experiment).ate()
