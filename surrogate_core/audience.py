"""The audience file: written for a CRM, and read back for an audit."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pandas as pd

from surrogate_core.analysis import NO_COSTS, Analysis
from surrogate_core.arrays import Floats
from surrogate_core.data.cells.ids import read_unique_ids
from surrogate_core.data.cells.numbers import read_flags, read_numbers
from surrogate_core.data.choices import UNDECIDED, Formats
from surrogate_core.data.files.source import Source, read_table
from surrogate_core.errors import InputError
from surrogate_core.evaluation.economics import Economics
from surrogate_core.presentation.spreadsheet import unescaped
from surrogate_core.results import Scored
from surrogate_core.settings import Method


@dataclass(frozen=True)
class AudienceSize:
    customers: int
    targeted: int
    held_out: int


def audience_table(
    analysis: Analysis,
    economics: Economics = NO_COSTS,
    method: Method | None = None,
    scored: Scored | None = None,
    *,
    holdout: float = 0.0,
    seed: int | None = None,
) -> pd.DataFrame:
    """`Analysis.targets`; with a holdout, also `treatment` (whom to treat) and `propensity` (its chance).

    The seed is the analysis's unless one is given.
    """
    check_holdout(holdout)
    table = analysis.targets(economics, method, scored)
    if not holdout:
        return table
    kept = _draws(table, analysis.settings.seed if seed is None else seed) >= holdout
    return table.assign(treatment=table["target"] * kept, propensity=table["target"] * round(1 - holdout, 12))


def audience_size(table: pd.DataFrame) -> AudienceSize:
    targeted = int(table["target"].sum())
    return AudienceSize(
        len(table), targeted, targeted - int(table["treatment"].sum()) if "treatment" in table else 0
    )


def check_holdout(share: float) -> None:
    if not 0 <= share < 1:
        raise InputError(f"The holdout is {share:g}; it must be a fraction from 0 to below 1 (10% is 0.1).")


def read_audience(source: Source, formats: Formats = UNDECIDED.formats) -> pd.DataFrame:
    """An audience file as `audit` takes it. Only `customer_id` and `target` are required."""
    table = read_table(source, formats)
    ids = pd.Series(read_unique_ids(table, table.require("customer_id")), dtype="str")
    audience = pd.DataFrame({"customer_id": ids if isinstance(source, pd.DataFrame) else unescaped(ids)})
    for name, column in [("target", table.require("target")), ("treatment", table.find("treatment"))]:
        if column is not None:
            audience[name] = read_flags(table, column, formats).astype(int)
    for name in ("effect", "propensity"):
        if (column := table.find(name)) is not None:
            audience[name] = values = read_numbers(table, column, formats)
            table.refuse(column, np.isnan(values), "blank. Use the audience file as it was exported.")
            if name == "propensity":
                table.refuse(column, (values < 0) | (values > 1), "a chance must lie between 0 and 1.")
    if ("treatment" in audience) != ("propensity" in audience):
        raise InputError(
            f"{table.name}: a holdout is graded from both 'treatment' and 'propensity', and one is missing. "
            "Use the audience file as it was exported."
        )
    return audience


def _draws(table: pd.DataFrame, seed: int) -> Floats:
    """One uniform number a customer, whatever the row order and the economics.

    The effect enters the hash so that the next campaign does not hold out the same people under the same
    seed, which would credit it with this campaign's lasting effect.
    """
    secret = sha256(f"holdout {seed}".encode()).hexdigest()[:16]
    ids = table["customer_id"].astype("str").to_numpy(dtype=object)
    # Rounded, so that the last digits of another machine's arithmetic do not redraw the holdout.
    fraction, exponent = np.frexp(table["effect"].to_numpy(dtype=float))
    effects = np.ldexp(fraction.round(3), exponent) + 0.0
    keys = pd.util.hash_array(ids, hash_key=secret, categorize=False) ^ pd.util.hash_array(effects)
    return pd.util.hash_array(keys) / 2.0**64
