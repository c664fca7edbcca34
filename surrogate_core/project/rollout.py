"""An audience that was sent, as an experiment: its recipients against its holdout, in newer orders."""

from dataclasses import replace

import pandas as pd

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import NONE, UNDECIDED, Arms, Choices, DesignChoices, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.project.audience import refuse_on_hold
from surrogate_core.project.auditing import Audit, audit, has_holdout
from surrogate_core.project.formats.origin import origin_of
from surrogate_core.readers.cells.dates import date_text
from surrogate_core.readers.files.source import Source, read_table
from surrogate_core.readers.orders.log import read_date, read_order_log
from surrogate_core.readers.orders.reading import read_order_campaign


def audit_rollout(
    audience: pd.DataFrame, orders: Source, sent: str | None = None, economics: Economics | None = None
) -> Audit:
    """`audience` is from `read_audience` or `Project.audience`, and brings its horizon, rules and money."""
    origin = origin_of(audience)
    choices = newer_choices(origin.choices if origin else UNDECIDED)
    campaign = read_rollout(audience, orders, sent, choices, None)
    money = economics or (origin.economics if origin else NO_COSTS)
    return audit(campaign.experiment, audience, money, seed=origin.seed if origin else 0)


def newer_choices(choices: Choices) -> Choices:
    """How a later export of the same log is read: as before, but for what held only of the test."""
    rules = replace(choices.order_rules, log_end=None, history_cutoff=None, horizon=None)
    return replace(choices, order_rules=rules)


def read_rollout(
    audience: pd.DataFrame,
    orders: Source,
    sent: str | None,
    choices: Choices,
    horizon: int | None,
    payments: Source | None = None,
) -> Campaign:
    refuse_on_hold(audience)
    if not has_holdout(audience):
        raise InputError(
            "This audience kept no holdout, so there is no one to compare its recipients with. Keep one next "
            "time. A list of the test's own customers can be graded on that test, with its group list.",
            "assignments",
        )
    origin = origin_of(audience)
    horizon = horizon or (origin.horizon if origin else None)
    made = origin.made if origin else None
    if not horizon or not (sent or made):
        raise InputError(
            "The audience does not say when it was made or for how many periods. Give the day on which it "
            "was sent and the horizon, or keep audience.json beside targets.csv.",
            *["sent"] * (not (sent or made)),
            *["horizon"] * (not horizon),
        )
    start = date_text(int(read_date(sent or made or "", "sent", choices.formats).local[0]))
    # An export late in the day, or of a small shop, looks like one of the next morning.
    if made and pd.Timestamp(start) < pd.Timestamp(made) - pd.Timedelta(days=1):
        raise InputError(
            f"The audience was made from orders exported on {made}, so it cannot have been sent on "
            f"{start}. Give that day or a later one, or the audience that was sent.",
            "sent",
        )
    drawn = audience[audience["propensity"].between(0, 1, inclusive="neither")]
    groups = replace(
        read_table(drawn[["customer_id", "treatment"]].reset_index(drop=True)), name="the rollout"
    )
    rules = replace(
        choices.order_rules,
        start=start,
        start_from="given",
        horizon=horizon,
        audience="existing",
        trigger_order="count",
        history_cutoff=None,
        lookback_days=None,
    )
    design = DesignChoices(NONE, NONE, float(drawn["propensity"].mean()), choices.design.lower_is_better)
    own = replace(
        choices, roles=Roles("customer_id", "treatment"), arms=Arms(), design=design, order_rules=rules
    )
    if origin is not None and origin.of_subscribers:
        own = replace(own, order_rules=replace(rules, trigger_order=None))
        return replace(read_order_campaign(orders, groups, own, payments=payments), history=None)
    log, length = (
        read_order_log(orders, own, groups.text("customer_id").combine_chunks()),
        rules.period_length,
    )
    ready = pd.Timestamp(start) + pd.DateOffset(**{f"{length}s": horizon})  # type: ignore[arg-type]
    if log.end < ready.timestamp():
        raise InputError(
            f"{log.name} ends on {date_text(log.end - 1)}, but the audience is for {horizon} {length}s "
            f"from {start}. Export the orders again on or after {ready.date()}."
        )
    return replace(read_order_campaign(log, groups, own), history=None)
