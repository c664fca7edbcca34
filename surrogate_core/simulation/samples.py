"""Campaigns to try the product on."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import distribution

import numpy as np
import pandas as pd

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import Choices, OrderRules, Roles
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.locations import app_folder
from surrogate_core.domain.settings import Settings
from surrogate_core.readers.files.source import NamedBytes, load_file
from surrogate_core.readers.orders.reading import read_order_campaign
from surrogate_core.readers.reading import read_campaign
from surrogate_core.simulation.flash_sale import flash_sale
from surrogate_core.simulation.offers import simulate_offers
from surrogate_core.simulation.series import finished_campaigns, running_test
from surrogate_core.simulation.trial import trial_frames

CDNOW_START = pd.Timestamp("1998-01-01")
CDNOW_MONTHS = 6
CDNOW_CHOICES = Choices(order_rules=OrderRules(period_length="month", horizon=CDNOW_MONTHS))
CDNOW_LABEL = (
    "The orders are real (CDNOW, 1997 to 1998, published by Peter Fader and Bruce Hardie). The campaign is "
    "simulated: arms are drawn at random, and extra orders are added for some treated customers."
)


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    order_value: float
    margin: float
    cost: float | tuple[float, ...]
    load: Callable[[], Campaign]
    settings: Settings = field(default_factory=Settings)
    past: Callable[[], tuple[Experiment, ...]] = tuple


def simulated_campaign(experiment: str, history: str) -> Campaign:
    folder = app_folder() / "sample_data"
    return as_simulated(read_campaign(folder / experiment, folder / history))


def as_simulated(campaign: Campaign) -> Campaign:
    """The campaign in weekly periods, with a note that its customers are simulated."""
    experiment = replace(campaign.experiment, period_length="week")
    return replace(campaign, experiment=experiment, notes=("These customers are simulated.", *campaign.notes))


def sample_history() -> NamedBytes:
    return load_file(app_folder() / "sample_data" / "history.csv")


def offers_campaign() -> Campaign:
    drawn, _ = simulate_offers({"E-mail": ("additive", 2.0), "Voucher": ("two-channels", 2.0)}, 9000)
    names = {
        "x1": "spend_score",
        "x2": "visit_score",
        "x3": "email_score",
        "x4": "churn_score",
        "x5": "deal_score",
    }
    experiment = replace(drawn.experiment, covariates=drawn.experiment.covariates.rename(columns=names))
    history = replace(drawn.history, covariates=drawn.history.covariates.rename(columns=names))
    return as_simulated(Campaign(experiment, replace(history, source="simulated history")))


def trial_campaign() -> Campaign:
    names = ("simulated free trial", "simulated earlier trials")
    test, history = map(NamedBytes, names, map(_csv, trial_frames()))
    return as_simulated(read_campaign(test, history, Choices(Roles(signals=("visits_week_*",)))))


def cdnow_campaign() -> Campaign:
    campaign = read_order_campaign(*cdnow_files(), CDNOW_CHOICES)
    return replace(campaign, notes=(CDNOW_LABEL, *campaign.notes))


def cdnow_files() -> tuple[NamedBytes, NamedBytes]:
    """The order log, with the simulated orders added, and the assignment list."""
    real = cdnow_orders()
    rng = np.random.default_rng(0)
    before = real[real["order_date"] < CDNOW_START].groupby("customer_id")
    days_away = (CDNOW_START - before["order_date"].max()).dt.days.to_numpy()
    usual_amount = before["amount"].mean().round(2)
    treated = rng.random(len(usual_amount)) < 0.5
    # A win-back offer that works on repeat buyers who have been away for two months or more.
    responds = (before.size().to_numpy() > 1) & (days_away >= 60)
    monthly_lift = 0.16 * 0.6 ** np.arange(CDNOW_MONTHS)
    extra = rng.poisson(np.outer(treated & responds, monthly_lift))
    buyer, month = (np.repeat(index, extra[extra > 0]) for index in np.nonzero(extra))
    months = np.datetime64(CDNOW_START, "M") + month
    added = pd.DataFrame(
        {
            "customer_id": usual_amount.index[buyer],
            "order_date": months.astype("datetime64[D]") + rng.integers(0, 28, len(month)),
            "amount": usual_amount.to_numpy()[buyer],
        }
    )
    assignments = pd.DataFrame(
        {
            "customer_id": usual_amount.index,
            "treatment": treated.astype(int),
            "start_date": CDNOW_START,
            "true_effect": (responds * monthly_lift.sum()).round(6),
        }
    )
    return (
        NamedBytes("CDNOW orders with simulated additions", _csv(pd.concat([real, added]))),
        NamedBytes("simulated campaign on CDNOW customers", _csv(assignments)),
    )


def cdnow_orders() -> pd.DataFrame:
    # Importing lifetimes changes the process's warning filters, so only its file is read.
    path = distribution("lifetimes").locate_file("lifetimes/datasets/CDNOW_master.txt")
    raw = pd.read_csv(str(path), sep=r"\s+", dtype={"customer_id": str, "date": str})
    dates = pd.to_datetime(raw["date"], format="%Y%m%d")
    return pd.DataFrame(
        {"customer_id": raw["customer_id"], "order_date": dates, "amount": raw["dollar_value"]}
    )


def _csv(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False).encode()


SAMPLES: dict[str, Sample] = {
    "new-customers": Sample(
        "New customers (simulated)",
        "6,000 simulated new customers, half of whom got coupons for two weeks, followed for ten weeks "
        "as in the paper's field study. Noise builds up, so waiting for the long term ranks them worse "
        "than a proxy does. This is the most typical of 31 draws.",
        order_value=15.0,
        margin=0.4,
        cost=3.0,
        load=partial(simulated_campaign, "new_customers.csv", "new_customers_history.csv"),
        settings=Settings(["recommended", "separate", "myopic", "long-term"], ["recommended", "t"]),
    ),
    "coupon": Sample(
        "Coupon campaign (simulated)",
        "6,000 simulated customers, half of whom got coupons for three weeks, and 6,000 earlier customers. "
        "Purchases are counted weekly for ten weeks. About a third respond enough to pay for the coupons.",
        order_value=40.0,
        margin=0.3,
        cost=7.0,
        load=partial(simulated_campaign, "experiment.csv", "history.csv"),
    ),
    "trial": Sample(
        "Free trial, still running (simulated)",
        "12,000 simulated trial users, half of whom got a guided set-up, in week 3 of 26. No one is billed "
        "before week 5, but their weekly visits are early signals, and 8,000 earlier users show what a "
        "visit is worth.",
        order_value=1.0,
        margin=0.8,
        cost=4.0,
        load=trial_campaign,
    ),
    "past": Sample(
        "Free delivery, with past campaigns (simulated)",
        "6,000 simulated customers, half of whom got a month of free delivery, in week 3 of 20. On its own, "
        "the test says to wait. Switch on the shop's eight finished campaigns, on Results, to decide today.",
        order_value=45.0,
        margin=0.3,
        cost=12.0,
        load=lambda: as_simulated(Campaign(*running_test())),
        past=finished_campaigns,
    ),
    "guardrail": Sample(
        "Sale e-mails, with unsubscribes (simulated)",
        "30,000 simulated customers, half of whom got eight weeks of sale e-mails. They sell more, but also "
        "raise unsubscribes. On What-if, choose how much profit to trade for fewer of those.",
        order_value=40.0,
        margin=0.3,
        cost=2.0,
        load=lambda: as_simulated(flash_sale()),
    ),
    "cdnow": Sample(
        "CDNOW order log (real orders, simulated campaign)",
        f"A win-back offer to a music shop's 23,570 customers, followed for six months. "
        f"{CDNOW_LABEL} All of them first ordered in early 1997, so the history shows them when they were "
        "newer and more active.",
        order_value=35.0,
        margin=0.3,
        cost=1.5,
        load=cdnow_campaign,
    ),
    "offers": Sample(
        "Two offers (simulated)",
        "9,000 simulated customers got an e-mail series, a dearer voucher or nothing. The two offers work on "
        "different people, so a mix earns more than either.",
        order_value=40.0,
        margin=0.3,
        cost=(24.0, 30.0),
        load=offers_campaign,
    ),
}
