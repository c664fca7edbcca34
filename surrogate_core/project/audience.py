"""The audience file: written for a CRM, and read back for an audit."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats, Ints, Texts
from surrogate_core.domain.choices import UNDECIDED, Formats
from surrogate_core.domain.delivery import BY_ID, Delivery
from surrogate_core.domain.errors import InputError
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.advice import Advice
from surrogate_core.policy.economics import Economics
from surrogate_core.project.crm import COLUMNS, for_crm
from surrogate_core.project.formats.origin import adopt_neighbour, origin_of
from surrogate_core.project.origin import sent_rows
from surrogate_core.project.spreadsheet import unescaped
from surrogate_core.readers.cells.ids import read_unique_ids
from surrogate_core.readers.cells.numbers import read_flags, read_numbers
from surrogate_core.readers.files.source import Source, read_table

# Cancelling is an outcome of the test, so these columns keep the list that did not look at it.
IN_TEST = {"target": "target_in_test", "offer": "offer_in_test"}
# Only an audience that is on hold has this column. It tells its zeros from the advice to treat no one.
WAIT_UNTIL = "wait_until"


@dataclass(frozen=True)
class AudienceSize:
    customers: int
    targeted: int
    held_out: int
    cost: float
    explored: int = 0
    """Recipients from outside the list. They count in the cost."""


@dataclass(frozen=True)
class HeldList:
    """Today's best list, while the audience is on hold. Money is the total over those it would be sent to."""

    recipients: int
    cost: float
    profit: Interval | None


@dataclass(frozen=True, eq=False)
class Draws:
    """A target is held out if its draw lies below the holdout's share."""

    ids: Texts
    values: Floats


@dataclass(frozen=True, eq=False)
class ExportedAudience:
    """An audience as it was saved. It stands while results and money do, whatever a later release advises."""

    predictions: Floats
    """Those of the first offer, which tell whether the results are still the same."""
    economics: Economics
    holdout: float
    target: Flags | None = None
    """None while the advice is to wait, and in an upgraded file that did not store it."""
    inherited: Draws | None = None
    """Draws of release 0.1.0, which no key repeats. These customers keep them until a key is given."""
    holdout_key: str | None = None
    offer: Ints | None = None
    """Each customer's, if there are several."""
    effects: Floats | None = None
    """By customer and offer, the effects that an earlier release listed."""
    reasons: Ints | None = None
    """Why each customer was left out. Earlier releases left out no one."""
    delivery: Delivery = BY_ID
    explore: float = 0.0


def with_hold(audience: pd.DataFrame, advice: Advice) -> pd.DataFrame:
    if advice.on_hold:
        audience[WAIT_UNTIL] = advice.timing.until
    return audience


def is_on_hold(audience: pd.DataFrame) -> bool:
    return WAIT_UNTIL in audience and not audience["target"].any()


def refuse_on_hold(audience: pd.DataFrame) -> None:
    if is_on_hold(audience):
        raise InputError(
            "This audience was on hold, since the advice was to wait, so it has no recipients to grade. "
            "Audit the audience that was sent: a later one, or one that was drawn up by deciding now."
        )


def held_list(advice: Advice, with_profit: bool) -> HeldList | None:
    """Return today's best list; None unless the audience is on hold."""
    if not advice.on_hold:
        return None
    today = advice.today
    return HeldList(int(today.recipients.sum()), today.cost, today.profit if with_profit else None)


def risk_total(advice: Advice) -> float:
    """Return what deciding today is expected to give up, over all customers who are not held out."""
    return advice.timing.risk * advice.sendable


def recipients(audience: pd.DataFrame) -> pd.DataFrame:
    """Only those to be treated, and only what reaches them: a CRM adds every row and column of an upload.

    Parameters
    ----------
    audience : DataFrame
        From `audience_table` or `Project.audience`.

    Returns
    -------
    DataFrame
    """
    origin = origin_of(audience)
    return for_crm(
        audience, sent_rows(audience), origin.crm if origin else None, bool(origin and origin.numbered)
    )


def audience_size(plan: Advice, unlisted: int = 0) -> AudienceSize:
    """`unlisted` is how many more rows the audience's table has than the plan, or how many fewer."""
    targeted, held_out = int(plan.target.sum()), int((plan.target & ~plan.recipients).sum())
    return AudienceSize(len(plan.target) + unlisted, targeted, held_out, plan.cost, int(plan.explored.sum()))


def as_tested(audience: pd.DataFrame) -> pd.DataFrame:
    """Return the audience before those who cancelled were left out, as a grade on its own test needs it."""
    return audience.assign(**{name: audience[own] for name, own in IN_TEST.items() if own in audience})


def read_audience(source: Source, formats: Formats = UNDECIDED.formats) -> pd.DataFrame:
    """An audience file as `audit` takes it. Only `customer_id` and `target` are required.

    Parameters
    ----------
    source : DataFrame, path or Query
        Such as `targets.csv`. The `audience.json` beside a file is read too.
    formats : Formats, optional
        How numbers and dates are written, where that is in doubt.

    Returns
    -------
    DataFrame
    """
    table = read_table(source, formats)
    if len({*table.columns} - {"offer", "Email", "Phone", "email", "phone", "contact"}) <= 1:
        raise InputError(
            f"{table.name} lists only the recipients. Give targets.csv, which has the others too."
        )
    ids = pd.Series(read_unique_ids(table, table.require("customer_id")), dtype="str")
    audience = pd.DataFrame({"customer_id": ids if isinstance(source, pd.DataFrame) else unescaped(ids)})
    flagged = "treatment", IN_TEST["target"]
    for name, column in [
        ("target", table.require("target")),
        *((each, table.find(each)) for each in flagged),
    ]:
        if column is not None:
            audience[name] = read_flags(table, column, formats).astype(int)
    if table.find(WAIT_UNTIL) is not None:
        refuse_on_hold(audience.assign(**{WAIT_UNTIL: 0}))
    for name in ("effect", "propensity"):
        if (column := table.find(name)) is not None:
            audience[name] = values = read_numbers(table, column, formats)
            table.refuse(column, np.isnan(values), "blank. Use the audience file as it was exported.")
            if name == "propensity":
                table.refuse(column, (values < 0) | (values > 1), "a chance must lie between 0 and 1.")
    if (column := table.find("offer")) is not None:
        labels = pd.Series(table.text(column).to_pandas(), dtype="str")
        audience["offer"] = labels if isinstance(source, pd.DataFrame) else unescaped(labels)
        blank = (audience["target"] == 1) & (labels == "")
        table.refuse(
            column, blank.to_numpy(), "blank for a target. Use the audience file as it was exported."
        )
    for name in (*COLUMNS.values(), IN_TEST["offer"]):
        if name in table.columns:
            audience[name] = unescaped(pd.Series(table.text(name), dtype="str"))
    if ("treatment" in audience) != ("propensity" in audience):
        raise InputError(
            f"{table.name}: a holdout is graded from both 'treatment' and 'propensity', and one is missing. "
            "Use the audience file as it was exported."
        )
    audience.attrs["notes"] = table.notes
    if isinstance(source, pd.DataFrame) and "origin" in source.attrs:
        audience.attrs["origin"] = source.attrs["origin"]
    elif isinstance(source, str | os.PathLike):
        adopt_neighbour(audience, Path(source))
    return audience
