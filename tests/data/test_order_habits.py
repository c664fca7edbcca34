"""Labels of earlier orders, such as a product category, as traits."""

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc

START, CUSTOMERS = pd.Timestamp("2025-06-02"), 3000
PETS = "share of orders with Category Pet food"
CHOICES = sc.Choices(order_rules=sc.OrderRules(horizon=8))


@pytest.fixture(scope="module")
def shop():
    """Only pet owners respond. Of the log's other labels, none may become a trait."""
    rng = np.random.default_rng(3)
    owner, treated = rng.random(CUSTOMERS) < 0.35, rng.random(CUSTOMERS) < 0.5
    weeks = np.arange(-20, 8)
    counts = rng.poisson(0.25 + 0.25 * np.outer(owner & treated, weeks >= 0))
    who, week = (np.repeat(each, counts[counts > 0]) for each in np.nonzero(counts))
    ids, days = np.char.mod("C%d", np.arange(CUSTOMERS)), 7 * weeks[week] + rng.integers(0, 7, len(who))
    pets = rng.random(len(who)) < np.where(owner[who], 0.8, 0.05)
    orders = pd.DataFrame(
        {
            "order_id": np.char.mod("N%d", np.arange(len(who))),
            "customer_id": ids[who],
            "order_date": START + pd.to_timedelta(days, "D"),
            "amount": rng.gamma(9, 4, len(who)).round(2),
            "Category": np.where(pets, "Pet food", rng.choice(["Home", "Garden"], len(who))),
            "Carrier": rng.choice(["Van", "Post"], len(who)),
            "Tier today": np.where(counts.sum(axis=1) > 8, "Gold", "Silver")[who],
            "Landing page": np.where(treated[who] & (days >= 0), "Offer", "Shop"),
        }
    )
    groups = pd.DataFrame({"customer_id": ids, "treatment": treated * 1, "start_date": START})
    return orders, groups, pd.Series(owner, ids)


def test_only_labels_that_customers_kept_to_before_the_test_are_traits(shop):
    orders, groups, _ = shop
    experiment = sc.read_order_campaign(orders, groups, CHOICES).experiment
    traits = experiment.covariates.set_axis(experiment.ids).filter(like="share of orders")
    assert {name.split()[4] for name in traits} == {"Category"}
    earlier = orders[orders["order_date"] < START]
    shares = (earlier["Category"] == "Pet food").groupby(earlier["customer_id"]).mean()
    np.testing.assert_allclose(traits[PETS], shares.reindex(traits.index), atol=1e-6)


def test_a_label_of_one_large_customer_is_no_trait(shop):
    orders, groups, _ = shop
    own = orders.sample(frac=0.05, random_state=0).assign(customer_id="C0", Carrier="Dock 4, Mill Lane")
    orders = pd.concat([orders.drop(own.index), own])
    assert "Mill Lane" not in " ".join(sc.read_order_campaign(orders, groups, CHOICES).experiment.covariates)


def test_a_saved_model_finds_the_responders_by_their_labels_and_needs_that_column(shop, tmp_path):
    orders, groups, owner = shop
    campaign = sc.read_order_campaign(orders, groups, CHOICES)
    analysis = sc.analyze(campaign.experiment, campaign.history, checks=False)
    economics = sc.Economics(36, 0.5, 15)
    sc.save_model(sc.Project(campaign, analysis.settings, economics, analysis), tmp_path / "model.zip")
    model = sc.open_model(tmp_path / "model.zip")
    shouted = orders.assign(Category=orders["Category"].str.upper())
    chosen = model.score(orders=shouted).audience.query("target == 1")["customer_id"]
    assert owner[chosen].mean() > 0.9 and len(chosen) > 0.8 * owner.sum()
    with pytest.raises(sc.InputError, match="has no column 'Category'"):
        model.score(orders=orders.drop(columns="Category"))
    with pytest.raises(sc.InputError, match="no order has 'Pet food'"):
        model.score(orders=orders.replace("Pet food", "Pets"))
