"""Columns that follow the campaign, labels that are the real draw, and lists that hold several tests."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc

COUNT = 3000
ROW = np.arange(COUNT)


class Trial:
    """An even test in which keen customers buy more, and the offer adds `effect` purchases."""

    def __init__(self, effect=0.6, share=0.5, seed=0):
        self.rng = rng = np.random.default_rng(seed)
        self.drawn, self.keen = rng.random(COUNT) < share, rng.gamma(2, 1, COUNT)
        self.bought = rng.poisson(1 + self.keen + effect * self.drawn)
        columns = {"treatment": self.drawn * 1, "x": rng.poisson(self.keen), "outcome": self.bought}
        self.table = pd.DataFrame({"customer_id": ROW, **columns})
        self.reached = self.drawn & (self.keen > 2)


def answers(table, column, read=sc.read_campaign):
    """Return a function from each reply to the experiment that is then read."""
    with pytest.raises(sc.AmbiguityError) as asked:
        read(table, choices=sc.Choices())
    assert asked.value.column == column

    def after(reply):
        assert reply in asked.value.choices
        return read(table, choices=sc.Choices().answer(asked.value, reply)).experiment

    return after


LATER = {
    "reached": lambda test: test.reached * 1,
    "count to date": lambda test: test.table["x"] + test.bought,
    "days since an order": lambda test: np.where(test.bought > 0, 0, 30) + test.rng.integers(0, 30, COUNT),
    "early result": lambda test: 1 * (test.rng.random(COUNT) < 0.3 + 0.15 * test.drawn),
}


@pytest.mark.parametrize("name", ["k7", "prior_segment", "wave"])
@pytest.mark.parametrize("kind", LATER)
def test_a_later_column_is_left_out_and_costs_no_customer(kind, name):
    test = Trial()
    campaign = sc.read_campaign(test.table.assign(**{name: LATER[kind](test)}))
    assert len(campaign.experiment) == COUNT and campaign.experiment.design.stratum is None
    assert list(campaign.experiment.covariates) == ["x"] and repr(name) in " ".join(campaign.notes)


def test_an_experiment_that_was_never_read_is_warned_of_a_running_total():
    test = Trial()
    read = sc.read_experiment(test.table)
    built = replace(read, covariates=read.covariates.assign(age=1.0 * LATER["count to date"](test)))
    messages = [each.message for each in sc.analyze(built).findings if each.flagged]
    assert "age: it includes the outcome." in messages


@pytest.mark.parametrize("share", [0.5, 0.9])
@pytest.mark.parametrize("name", ["assigned_group", "k7"])
def test_a_label_that_looks_more_like_the_draw_is_asked_about(name, share):
    test = Trial(share=share)
    table = test.table.assign(treatment=test.reached * 1, **{name: np.where(test.drawn, "offer", "control")})
    read = answers(table, name)(f"treatment={name}")
    assert (read.treated == test.drawn).all() and list(read.covariates) == ["x"]


def test_a_rollout_without_controls_is_dropped_only_on_the_users_word():
    test, late = Trial(), ROW % 2 == 1
    table = test.table.assign(k7=1 + late, treatment=1 * (test.drawn | late))
    assert len(answers(table, "k7")("timing=k7=before")) == COUNT / 2


@pytest.mark.parametrize("name", ["experiment_id", "Flow Name"])
def test_a_label_that_names_separate_tests_is_asked_about(name):
    table = Trial(np.where(ROW % 2, 0.8, -0.8)).table.assign(**{name: np.where(ROW % 2, "gift", "fee")})
    after = answers(table, name)
    assert list(after(f"only-rows={name}=gift").ids) == list(map(str, ROW[1::2]))
    assert len(after(f"timing={name}=before")) == COUNT


def test_strong_segments_are_no_tests_unless_they_were_split_differently():
    effect, label = np.where(ROW % 2, 0.8, -0.8), np.where(ROW % 2, "a", "b")
    assert "k7" in sc.read_experiment(Trial(effect).table.assign(k7=label, utm_campaign=label)).covariates
    apart = Trial(effect, np.where(ROW % 2, 0.5, 0.8)).table.assign(k7=label)
    assert len(answers(apart, "k7")("only-rows=k7=a")) == COUNT / 2


def test_customers_who_are_listed_once_for_each_test_are_asked_about():
    first, second = Trial(), Trial(seed=1)
    table = pd.concat([first.table.assign(k7="a"), second.table.assign(k7="b")])
    assert (answers(table, "k7")("only-rows=k7=b").treated == second.drawn).all()


def test_a_group_list_with_only_the_openers_is_asked_about():
    test = Trial()
    buyer = np.repeat(ROW, test.rng.poisson(4 * test.keen))
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(test.rng.integers(0, 120, len(buyer)), "D")
    orders = pd.DataFrame({"customer_id": buyer, "order_id": range(len(buyer)), "order_date": days})
    groups = test.table[["customer_id", "treatment"]].assign(start_date="2025-03-20")
    openers = groups[~test.drawn | (test.keen > np.median(test.keen))]

    def read(listed, choices):
        return sc.read_order_campaign(orders, listed, choices)

    assert len(answers(openers, "treatment", read)("timing=treatment=before")) == len(openers)
    assert len(read(groups, sc.Choices()).experiment) == COUNT
