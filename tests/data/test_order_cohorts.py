"""Order logs against plain pandas counts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from surrogate_core.domain.choices import Choices, OrderRules
from surrogate_core.readers.orders.reading import read_order_campaign
from surrogate_core.readers.orders.scoring import read_order_customers

BEGIN, LAUNCH, END = pd.to_datetime(["2025-01-01", "2025-05-01", "2025-06-12"])
DAY, WEEK = pd.Timedelta(days=1), pd.Timedelta(days=7)
FOUR_WEEKS = Choices(order_rules=OrderRules(horizon=4))


def random_orders(rng, count, customers, begin, end):
    return pd.DataFrame(
        {
            "customer_id": rng.choice(customers, count),
            "order_date": begin + pd.to_timedelta(rng.integers(0, (end - begin).total_seconds(), count), "s"),
            "amount": rng.lognormal(3, 1, count).round(2),
        }
    )


def existing_customers(seed):
    rng = np.random.default_rng(seed)
    ids = [f"{number:04d}" for number in range(120)]
    arms = pd.DataFrame({"customer_id": ids[:80], "treatment": np.arange(80) % 2})
    arms["start_date"] = LAUNCH + DAY * (np.arange(80) % 30)
    arms["region"] = rng.choice(["north", "south"], 80)
    return random_orders(rng, 2500, ids[5:], BEGIN, END), arms


def weekly(orders, starts, weeks, end):
    joined = orders.assign(start=orders["customer_id"].map(starts)).dropna(subset="start")
    week = (joined["order_date"] - joined["start"]) // WEEK
    counts = pd.crosstab(joined["customer_id"], week).reindex(starts.index, columns=range(weeks)).fillna(0)
    return np.where(np.arange(weeks) < ((end - starts) // WEEK).to_numpy()[:, None], counts, np.nan)


def described(orders, starts, lookback_days, span_days=9999):
    rows = []
    for customer, start in starts.items():
        mine = orders[(orders["customer_id"] == customer) & (orders["order_date"] < start)]
        age = start - mine["order_date"]
        recent = mine["amount"][age <= lookback_days * DAY]
        first = mine["amount"][age.idxmax()] if len(mine) else np.nan
        rows.append(
            [(age // DAY).min(), len(recent), recent.sum(), (age[age <= span_days * DAY] // DAY).max(), first]
        )
    return np.array(rows, dtype=float)


@pytest.mark.parametrize("seed", range(2))
def test_experiment_history_and_scoring_match_a_plain_count(seed):
    orders, arms = existing_customers(seed)
    campaign = read_order_campaign(orders, arms, FOUR_WEEKS)
    starts, cutoff = arms.set_index("customer_id")["start_date"], LAUNCH - 4 * WEEK
    lookback = (cutoff - BEGIN).days
    assert_array_equal(campaign.experiment.outcomes, weekly(orders, starts, 4, END))
    assert_allclose(campaign.experiment.covariates.iloc[:, :5], described(orders, starts, lookback))

    everyone = orders["customer_id"].unique()
    earlier = pd.Series(
        cutoff, everyone[np.isin(everyone, orders["customer_id"][orders["order_date"] < cutoff])]
    )
    assert_array_equal(campaign.history.outcomes, weekly(orders, earlier, 4, LAUNCH))
    assert_allclose(campaign.history.covariates.iloc[:, :5], described(orders, earlier, lookback))
    assert campaign.history.covariates.dtypes.equals(campaign.experiment.covariates.dtypes)

    scored = read_order_customers(orders, campaign)
    span = (starts.min() + (starts.max() - starts.min()) / 2 - BEGIN).days
    expected = described(orders, pd.Series(END, everyone), lookback, span)
    assert_allclose(scored.covariates.iloc[:, :5], expected)
    regions = arms.set_index("customer_id")["region"].reindex(scored.ids)
    assert scored.covariates["region"].fillna("").tolist() == regions.fillna("").tolist()
    listed = read_order_customers(
        orders, campaign, pd.DataFrame({"Customer ID": ["new"], "Region": ["NORTH"]})
    )
    assert listed.covariates[["prior_orders", "region"]].to_numpy().tolist() == [[0, "north"]]

    assert campaign.reconciliation.rows_used + campaign.reconciliation.rows_left_out == len(orders)
    assert campaign.reconciliation.table()["amount"].iloc[-1] == pytest.approx(orders["amount"].sum())


@pytest.mark.parametrize("seed", range(5))
def test_orders_after_the_start_never_change_a_covariate_or_the_history(seed):
    orders, arms = existing_customers(seed)
    rng = np.random.default_rng(seed + 100)
    starts = arms.set_index("customer_id")["start_date"]
    extra = random_orders(rng, 600, arms["customer_id"], LAUNCH, END + 3 * WEEK)
    extra["amount"] *= rng.choice([1, -1], 600)
    mixed = pd.concat([orders, extra], ignore_index=True)
    after = mixed["order_date"] >= mixed["customer_id"].map(starts)
    changed = mixed[np.where(after, rng.random(len(mixed)) < 0.7, mixed.index < len(orders))]
    first, second = (read_order_campaign(log, arms, FOUR_WEEKS) for log in (orders, changed))
    pd.testing.assert_frame_equal(first.experiment.covariates, second.experiment.covariates)
    assert_array_equal(*(np.sort(each.history.outcomes, axis=0) for each in (first, second)))
    assert np.nansum(first.experiment.outcomes) != np.nansum(second.experiment.outcomes)


def test_the_order_of_rows_does_not_change_the_experiment():
    orders, arms = existing_customers(0)
    first, second = (read_order_campaign(log, arms) for log in (orders, orders[::-1]))
    assert first.experiment.fingerprint == second.experiment.fingerprint


def new_customers():
    """Each orders at noon on joining, again an hour later, and on the eighth day."""
    joined = pd.Series(pd.date_range(BEGIN, END) + DAY / 2).rename(lambda number: f"n{number}")
    steps = [(0 * DAY, 50), (DAY / 24, 7), (8 * DAY, 9)]
    orders = pd.concat(pd.DataFrame({"order_date": joined + wait, "amount": paid}) for wait, paid in steps)
    return orders.rename_axis("customer_id").reset_index(), joined[joined >= LAUNCH][:10]


@pytest.mark.parametrize("start_of", [lambda joined: joined, lambda joined: joined.dt.normalize()])
def test_a_new_customers_first_order_is_a_covariate_and_no_outcome(start_of):
    orders, joined = new_customers()
    arms = pd.DataFrame({"treatment": np.arange(10) % 2, "start": start_of(joined)}).rename_axis(
        "customer_id"
    )
    campaign = read_order_campaign(orders, arms, FOUR_WEEKS)
    for cohort in (campaign.experiment, campaign.history):
        assert np.unique(cohort.outcomes, axis=0).tolist() == [[1, 1, 0, 0]]
    for cohort in (campaign.experiment, campaign.history, read_order_customers(orders, campaign)):
        assert np.unique(cohort.covariates, axis=0).tolist() == [[0, 1, 50, 0, 50]]
    every_start = start_of(orders.groupby("customer_id")["order_date"].min())
    assert len(campaign.history) == (every_start + 4 * WEEK <= LAUNCH).sum()
    counted = read_order_campaign(
        orders, arms, Choices(order_rules=OrderRules(horizon=4, trigger_order="count"))
    )
    assert counted.experiment.outcomes[0].tolist() == counted.history.outcomes[0].tolist() == [2, 1, 0, 0]


def test_the_history_waits_as_long_after_a_first_order_as_the_campaign_did():
    orders, joined = new_customers()
    starts = joined.dt.normalize() + 2 * DAY
    arms = pd.DataFrame({"treatment": np.arange(10) % 2, "start": starts}).rename_axis("customer_id")
    campaign = read_order_campaign(orders, arms, FOUR_WEEKS)
    for cohort in (campaign.experiment, campaign.history):
        assert np.unique(cohort.outcomes, axis=0).tolist() == [[1, 0, 0, 0]]
        assert np.unique(cohort.covariates, axis=0).tolist() == [[1, 2, 57, 1, 50]]


def test_a_young_campaign_gets_a_longer_horizon_from_its_history():
    orders, arms = existing_customers(0)
    campaign = read_order_campaign(orders, arms)
    assert (campaign.experiment.periods, campaign.history.periods) == (6, 12)
    assert read_order_campaign(orders[orders["order_date"] > LAUNCH - WEEK], arms).history is None


@pytest.mark.slow
def test_online_retail_reconciles_with_pandas(public_data):
    path, start = public_data / "online_retail.csv.gz", pd.Timestamp("2011-09-01")
    lines = pd.read_csv(path, dtype={"InvoiceNo": str, "CustomerID": str}, parse_dates=["InvoiceDate"])
    ids = lines["CustomerID"].dropna().unique()
    arms = pd.DataFrame({"customer_id": ids, "treatment": np.random.default_rng(0).integers(0, 2, len(ids))})
    campaign = read_order_campaign(path, arms, Choices(order_rules=OrderRules(start="2011-09-01")))

    sales = lines[~lines["InvoiceNo"].str.startswith("C")].dropna(subset="CustomerID")
    orders = sales.groupby("InvoiceNo").agg(
        customer_id=("CustomerID", "first"), order_date=("InvoiceDate", "min")
    )
    expected = weekly(orders, pd.Series(start, ids), 14, pd.Timestamp("2011-12-10"))
    assert_array_equal(campaign.experiment.outcomes, expected)
    tallies = {tally.reason: tally for tally in campaign.reconciliation.tallies}
    assert tallies["outcomes of the experiment"].orders == expected.sum()
    assert tallies["no customer"].rows == lines["CustomerID"].isna().sum()
    total = campaign.reconciliation.table().iloc[-1]
    assert sum(tally.rows for tally in tallies.values()) == total["rows"] == 541_909
    assert total["orders"] == 25_900
    assert total["amount"] == pytest.approx((lines["Quantity"] * lines["UnitPrice"]).sum(), abs=0.05)
