import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from sample_data import make_new_customers
from sample_data.make_sample import sample_frames
from surrogate_core.domain.cohorts import Experiment, History
from surrogate_core.domain.locations import app_folder
from surrogate_core.inference.curves import arm_curves
from surrogate_core.readers.reading import read_campaign
from surrogate_core.simulation.campaigns import simulate
from surrogate_core.simulation.frames import experiment_frame, history_frame
from surrogate_core.simulation.samples import SAMPLES, cdnow_orders


def test_the_sample_of_offers_has_a_cost_for_each():
    sample = SAMPLES["offers"]
    campaign = sample.load()
    assert len(campaign.experiment.offers) == len(sample.cost) == 2
    assert "simulated" in sample.title and "simulated" in campaign.notes[0]


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "offers"])
def test_a_sample_is_labelled_and_about_a_third_are_worth_treating(name):
    sample = SAMPLES[name]
    campaign = sample.load()
    worth_it = campaign.experiment.true_effect * sample.order_value * sample.margin > sample.cost
    assert 0.28 < worth_it.mean() < 0.38
    assert "simulated" in sample.title
    assert "simulated" in campaign.notes[0]
    assert campaign.history.covariates.dtypes.equals(campaign.experiment.covariates.dtypes)


def test_cdnow_controls_have_exactly_their_real_orders():
    experiment, real = SAMPLES["cdnow"].load().experiment, cdnow_orders()
    in_1998 = real[real["order_date"].dt.year == 1998].groupby("customer_id").size()
    added = experiment.outcomes.sum(axis=1) - in_1998.reindex(experiment.ids, fill_value=0).to_numpy()
    assert (len(real), len(experiment)) == (69_659, 23_570)
    assert not added[~experiment.treated].any()
    assert added.sum() == pytest.approx(experiment.true_effect[experiment.treated].sum(), rel=0.1)


def test_the_sample_files_are_what_their_script_writes():
    for name, frame in (sample_frames() | make_new_customers.sample_frames()).items():
        pd.testing.assert_frame_equal(
            pd.read_csv(app_folder() / "sample_data" / name), frame, check_dtype=False
        )


@pytest.mark.parametrize("scenario", ["category", "revenue"])
def test_a_simulation_reads_back_from_its_frames(file, scenario):
    drawn = simulate(scenario, customers=200, history_customers=100, observed_periods=3)
    frames = experiment_frame(drawn.experiment), history_frame(drawn.history, drawn.experiment.in_money)
    campaign = read_campaign(*(file(frame.to_csv(index=False)) for frame in frames))
    assert campaign.experiment.fingerprint == drawn.experiment.fingerprint
    assert campaign.history.fingerprint == drawn.history.fingerprint


def test_curves_use_only_observed_periods():
    outcomes = np.array([[2, 0, 1], [0, 0, np.nan], [1, 3, 0], [3, np.nan, np.nan]])
    nothing = pd.DataFrame(index=range(4))
    experiment = Experiment(np.array(list("abcd"), dtype=object), nothing, np.arange(4) > 1, outcomes)
    curves = arm_curves(experiment, History(nothing, np.ones((4, 5)))).set_index("group")
    columns = ["customers", "purchase_rate", "active", "retention"]
    assert curves.loc["control", columns].to_numpy().tolist() == [
        [2, 1, 0.5, 0.5],
        [2, 0, 0, 0.5],
        [1, 1, 1, 1],
    ]
    assert curves.loc["treated", "purchase_rate"].tolist() == [2, 3, 0]
    assert curves.loc["history", "period"].tolist() == [1, 2, 3]


def test_importing_the_readers_loads_no_heavy_library():
    code = "import sys, surrogate_core.simulation.samples; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=app_folder(), capture_output=True, text=True, check=True
    )
    assert not {"duckdb", "openpyxl", "lifetimes", "scipy.stats"} & set(done.stdout.split())
