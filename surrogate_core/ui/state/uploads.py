"""Uploaded files, and one attempt to read them into a campaign."""

from dataclasses import dataclass, replace

import pandas as pd

from surrogate_core.data.arms import MOST_ARMS, arm_labels
from surrogate_core.data.campaign import Campaign
from surrogate_core.data.choices import UNDECIDED, AmbiguityError, Choices, OrderColumns, Roles
from surrogate_core.data.files.source import NamedBytes, read_table
from surrogate_core.data.reading import read_campaign
from surrogate_core.data.roles import suggest_roles
from surrogate_core.data.table import Table
from surrogate_core.errors import InputError
from surrogate_core.pipeline.execution import Progress


@dataclass(frozen=True, eq=False)
class Upload:
    customers: NamedBytes
    """The experiment's table, or the assignment list that goes with `orders`."""
    history: NamedBytes | None = None
    orders: NamedBytes | None = None
    choices: Choices = UNDECIDED
    """Only what the user decided; the rest is suggested afresh at each reading."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """As much as could be read, so that the user can put right what could not."""

    upload: Upload
    preview: pd.DataFrame | None = None
    roles: Roles = UNDECIDED.roles
    arms: tuple[str, ...] = ()
    order_preview: pd.DataFrame | None = None
    order_columns: OrderColumns = UNDECIDED.order_columns
    campaign: Campaign | None = None
    problem: str | None = None
    question: AmbiguityError | None = None


def attempt_reading(upload: Upload, progress: Progress) -> Attempt:
    from surrogate_core.data.orders.columns import suggest_order_columns
    from surrogate_core.data.orders.reading import read_order_campaign

    choices = upload.choices
    attempt = Attempt(upload, roles=choices.roles, order_columns=choices.order_columns)
    try:
        progress(0.05, f"Opening {upload.customers.name}")
        table = read_table(upload.customers, choices.formats)
        attempt = replace(attempt, preview=table.preview())
        roles = suggest_roles(table, choices.roles, assignments=upload.orders is not None)
        attempt = replace(attempt, roles=roles, arms=_arms(table, roles))
        if upload.orders is None:
            progress(0.5, "Checking the columns")
            return replace(attempt, campaign=read_campaign(table, upload.history, choices))
        progress(0.2, f"Opening {upload.orders.name}")
        orders = read_table(upload.orders, choices.formats)
        attempt = replace(attempt, order_preview=orders.preview())
        attempt = replace(attempt, order_columns=suggest_order_columns(orders, choices.order_columns))
        progress(0.5, "Counting orders by period")
        campaign = read_order_campaign(orders, table, choices)
        return replace(attempt, campaign=campaign, order_columns=campaign.choices.order_columns)
    except AmbiguityError as asked:
        # A copy, because the traceback would keep the whole table in memory.
        return replace(attempt, question=AmbiguityError(*asked.args))
    except InputError as error:
        return replace(attempt, problem=str(error))


def _arms(table: Table, roles: Roles) -> tuple[str, ...]:
    labels = () if roles.treatment is None else arm_labels(table, roles.treatment)
    return labels if len(labels) <= MOST_ARMS else ()
