"""A column of the experiment's file that the model does not use, read to split the results by."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.ids import matching_keys, read_ids
from surrogate_core.readers.covariates import column_kind, read_covariates
from surrogate_core.readers.design.later_columns import require_earlier, sign_of_lateness
from surrogate_core.readers.design.names import named_as_later
from surrogate_core.readers.design.settling import timings
from surrogate_core.readers.roles import holds_codes
from surrogate_core.readers.subscriptions.screening import named_as_today
from surrogate_core.readers.table import Table
from surrogate_core.readers.unsuited import ID_LIKE, left_out


def unfit_to_split_by(roles: Roles) -> set[str | None]:
    """The id, the arm, and what the campaign brought about."""
    return {
        *(roles.customer, roles.treatment, roles.period, *roles.outcomes, *roles.signal_columns),
        *(roles.coupons_used, roles.discount, roles.lifetime, *roles.guardrail_columns),
    }


def read_segment_column(table: Table, name: str, campaign: Campaign, said: Choices) -> tuple[pd.Series, bool]:
    """Its values for the experiment's customers, and whether they are dates."""
    column, roles, experiment = table.require(name), campaign.choices.roles, campaign.experiment
    if column in unfit_to_split_by(roles):
        raise InputError(
            f"{table.name}: {column!r} is the id, the arm or a result. Split by an earlier column.",
            "segment-by",
        )
    codes = [column] * (column in roles.categorical or holds_codes(table, column))
    values = read_covariates(table, [column], codes, said.formats)[column]
    keys = range(1, len(table) + 1)
    if roles.customer is not None:
        keys = matching_keys(read_ids(table, roles.customer)).to_pylist()
    by_customer = values.groupby(pd.Index(keys, dtype="str"))
    if roles.period is not None and (by_customer.nunique() > 1).any():
        raise InputError(f"{table.name}: {column!r} changes from period to period.", "segment-by")
    own = by_customer.first().reindex(
        matching_keys(pa.chunked_array([experiment.ids], pa.string())).to_pylist()
    )
    own = own.reset_index(drop=True)

    # What the reader would have held against it as a covariate.
    reasons = {entry.column: entry.reason for entry in left_out(table, replace(roles, ignore=()))}
    sign = sign_of_lateness(experiment, own)
    if reasons.get(column, ID_LIKE) != ID_LIKE:
        sign = sign or reasons[column]
    if named_as_later(column) and column != roles.current_rule:
        sign = sign or "its name suggests a later figure"
    if experiment.subscribers is not None and named_as_today(column):
        sign = sign or "it is named as a state on the day of the export"
    require_earlier(table.name, column, timings(table, said).get(column), sign)
    return own, not codes and column_kind(table, column) == "date"
