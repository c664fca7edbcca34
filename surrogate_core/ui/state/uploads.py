"""Uploaded files, and one attempt to read them into a campaign."""

from dataclasses import dataclass, replace

import pandas as pd

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED, Choices, OrderColumns, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.project.description import Description, Files
from surrogate_core.project.steps import read_data
from surrogate_core.readers.arms import MOST_ARMS, arm_labels
from surrogate_core.readers.files.source import NamedBytes, read_table
from surrogate_core.readers.orders.columns import suggest_order_columns
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.table import Table


@dataclass(frozen=True, eq=False)
class Upload:
    customers: NamedBytes
    """The experiment's table, or the assignment list that goes with `orders`."""
    history: NamedBytes | None = None
    orders: NamedBytes | None = None
    choices: Choices = UNDECIDED
    """Only what the user decided; the rest is suggested afresh at each reading."""
    described: Description | None = None
    """An uploaded campaign.toml, whose settings and money apply once the files have been read."""

    @property
    def files(self) -> Files:
        if self.orders is not None:
            return Files(orders=self.orders.name, assignments=self.customers.name)
        return Files(self.customers.name, self.history.name if self.history else None)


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

    choices = upload.choices
    attempt = Attempt(upload, roles=choices.roles, order_columns=choices.order_columns)
    try:
        progress(0.05, f"Opening {upload.customers.name}")
        table = read_table(upload.customers, choices.formats)
        attempt = replace(attempt, preview=table.preview())
        roles = suggest_roles(table, choices.roles, assignments=upload.orders is not None)
        attempt = replace(attempt, roles=roles, arms=_arms(table, roles))
        orders = None
        if upload.orders is not None:
            progress(0.2, f"Opening {upload.orders.name}")
            orders = read_table(upload.orders, choices.formats)
            attempt = replace(attempt, order_preview=orders.preview())
            attempt = replace(attempt, order_columns=suggest_order_columns(orders, choices.order_columns))
        progress(0.5, "Checking the columns" if orders is None else "Counting orders by period")
        campaign = read_data(table, upload.history, orders, choices)
        return replace(attempt, campaign=campaign, order_columns=campaign.choices.order_columns)
    except AmbiguityError as asked:
        # A copy, because the traceback would keep the whole table in memory.
        return replace(attempt, question=AmbiguityError(*asked.args))
    except InputError as error:
        return replace(attempt, problem=str(error))


def _arms(table: Table, roles: Roles) -> tuple[str, ...]:
    labels = () if roles.treatment is None else arm_labels(table, roles.treatment)
    return labels if len(labels) <= MOST_ARMS else ()
