"""Designs and later columns that leave only an indirect trace in the data."""

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.checks.sample_ratio import sample_ratio
from surrogate_core.estimation.outliers import dominant_rows
from surrogate_core.readers.design.direction import is_lower_better


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def customers(rng, treated, level=1.0):
    taste = rng.gamma(1.5, 1, len(treated))
    columns = {"treatment": treated * 1, "x": rng.poisson(2 * taste), "outcome": rng.poisson(taste + level)}
    return pd.DataFrame({"customer_id": np.arange(len(treated)), **columns})


def read(table, **design):
    return sc.read_experiment(table, design=sc.DesignChoices(**design))


def asked_about(table):
    with pytest.raises(sc.AmbiguityError) as question:
        read(table)
    return question.value.column


@pytest.mark.parametrize("start", [{}, {"start_date": "2024-12-31"}])
def test_a_date_that_gives_the_outcome_is_no_wave_whatever_its_name(rng, start):
    treated = rng.random(3000) < 0.5
    stay = rng.exponential(np.where(treated, 150, 80)).astype(int)
    table = customers(rng, treated).assign(outcome=stay // 30, **start)
    table["version_start"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(stay, "D")
    try:
        assert read(table).design.stratum is None
    except sc.AmbiguityError as question:
        assert question.column == "version_start"


def test_a_total_in_other_units_is_left_out_and_its_earlier_part_is_not(rng):
    treated = rng.random(4000) < 0.5
    table = customers(rng, treated, 0.3 * treated).assign(z=rng.poisson(100, 4000))
    table["v"] = 40 * (table["z"] + table["outcome"]) + rng.normal(0, 20, 4000)
    assert list(read(table).covariates) == ["x", "z"]


def test_a_cap_on_the_outcome_stays_a_covariate(rng):
    table = customers(rng, rng.random(4000) < 0.5)
    table["seats"] = 1 + table["x"]
    table["outcome"] = rng.binomial(table["seats"], 0.7 + 0.1 * table["treatment"])
    assert "seats" in read(table).covariates


@pytest.mark.parametrize("spell", [int, "C{}".format])
def test_a_ramp_that_shows_only_in_the_ids_is_asked_about(rng, spell):
    late = np.arange(4000) >= 2000
    table = customers(rng, rng.random(4000) < np.where(late, 0.5, 0.1), 2.0 * late)
    table = table.assign(customer_id=table["customer_id"].map(spell)).sample(frac=1, random_state=0)
    assert asked_about(table) == "customer_id"
    stratum = read(table, timing=("customer_id=before",)).design.stratum
    assert np.mean((stratum > 0) == late[table.index]) > 0.98
    assert read(table, timing=("customer_id=after",)).design.stratum is None


def test_ids_given_arm_by_arm_raise_no_question(rng):
    treated = np.arange(3000) >= 1500
    assert read(customers(rng, treated, 1.0 * treated)).design.stratum is None


def test_stores_numbered_within_regions_are_found(rng):
    store = rng.integers(0, 60, 3000)
    table = customers(rng, rng.permutation(60)[store] < 30).assign(region=store // 10, no=store % 10)
    for design in (read(table).design, read(table, cluster="region + no").design):
        assert (design.cluster_column, len(np.unique(design.cluster))) == ("region + no", 60)


def test_groups_are_found_though_some_customers_stray_or_have_none(rng):
    store, stray = rng.integers(0, 40, 3000), rng.random(3000) < 0.05
    treated = rng.permutation(40)[store] < 20
    assert read(customers(rng, treated ^ stray).assign(g=store)).design.cluster_column == "g"
    online = rng.random(3000) < 0.4
    table = customers(rng, np.where(online, rng.random(3000) < 0.5, treated))
    design = read(table.assign(g=np.where(online, "online", [f"S{each}" for each in store]))).design
    assert len(np.unique(design.cluster)) == 40 + online.sum()


def test_a_score_that_nearly_decided_the_arm_is_no_group(rng):
    age = rng.integers(20, 80, 3000)
    table = customers(rng, (age < 50) ^ (rng.random(3000) < 0.05))
    assert read(table.assign(age=age), timing=("age=before",)).design.cluster is None


def test_rows_lost_from_some_date_on_are_no_ramp(rng):
    table = customers(rng, rng.random(20_000) < 0.5).assign(wave=np.arange(20_000) % 2)
    lost = (table["treatment"] == 1) & (table["wave"] == 1) & (table["outcome"] == 0)
    assert sample_ratio(read(table[~lost])).withholds


def test_lost_rows_are_not_blamed_on_an_earlier_column(rng):
    table = customers(rng, rng.random(10_000) < 0.5)
    assert sample_ratio(read(table[(table["treatment"] == 0) | (table["x"] > 0)])).withholds


def test_equal_offers_rescale_a_recorded_chance_exactly(rng):
    table, draw = customers(rng, np.ones(6000)), rng.random(6000)
    table = table.assign(treatment=np.select([draw < 0.4, draw < 0.8], ["a", "b"], "none"), propensity=0.4)
    assert sc.read_experiment(table, control="none", treated="a").propensity == pytest.approx(2 / 3)


def test_large_accounts_of_graded_sizes_dominate_together(rng):
    totals = rng.gamma(3, 15, 3000)
    totals[:6] = 60_000, 30_000, 14_000, 6000, 2500, 1000
    assert set(range(5)) <= set(dominant_rows(totals[:, None])) <= set(range(6))


@pytest.mark.parametrize("name", ["non_renewal", "abandoned_cart_recovered", "lapsed_reactivated", "quit"])
def test_a_name_that_points_both_ways_is_asked_about(name):
    with pytest.raises(sc.AmbiguityError):
        is_lower_better("test", name)


def test_a_trait_that_set_the_split_is_asked_about_whatever_its_name(rng):
    abroad = rng.random(3000) < 0.5
    table = customers(rng, rng.random(3000) < np.where(abroad, 0.8, 0.2), 2.0 * abroad)
    table["country"] = np.where(abroad, "FR", "DE")
    assert asked_about(table) == "country"
    assert read(table, timing=("country=before",)).design.stratum_columns == ("country",)
