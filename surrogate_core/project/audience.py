"""The audience file: written for a CRM, and read back for an audit."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.arrays import Flags, Floats, Texts
from surrogate_core.domain.choices import UNDECIDED, Formats
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.results import Scored
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.policy.plan import Plan
from surrogate_core.project.description import check_holdout
from surrogate_core.project.spreadsheet import unescaped
from surrogate_core.readers.cells.ids import read_unique_ids
from surrogate_core.readers.cells.numbers import read_flags, read_numbers
from surrogate_core.readers.files.source import Source, read_table


@dataclass(frozen=True)
class AudienceSize:
    customers: int
    targeted: int
    held_out: int
    cost: float


@dataclass(frozen=True, eq=False)
class ExportedAudience:
    """An audience as it was saved. It stands while effects and money do, whatever a later release advises."""

    effect: Floats
    draws: Floats
    """A target is held out if its draw lies below the holdout's share. Draws outlast a change of money."""
    economics: Economics
    holdout: float
    target: Flags | None = None
    """None in an upgraded file that did not store it."""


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
    seed = analysis.settings.seed if seed is None else seed
    draws = draws_for(analysis, method, scored, seed) if holdout else None
    return planned_table(
        analysis, method, scored, analysis.plan(economics, method, scored, holdout, draws), holdout
    )


def draws_for(analysis: Analysis, method: Method | None, scored: Scored | None, seed: int) -> Floats:
    ids = analysis.experiment.ids if scored is None else scored.ids
    return holdout_draws(ids, (scored or analysis.result(method)).effect, seed)


def planned_table(
    analysis: Analysis, method: Method | None, scored: Scored | None, plan: Plan, holdout: float
) -> pd.DataFrame:
    target = plan.target.astype(int)
    drawn = {"treatment": plan.recipients.astype(int), "propensity": target * round(1 - holdout, 12)}
    return analysis.table(method, scored, target=target, **(drawn if holdout else {}))


def audience_size(plan: Plan, unlisted: int = 0) -> AudienceSize:
    targeted = int(plan.target.sum())
    return AudienceSize(
        len(plan.target) + unlisted, targeted, targeted - int(plan.recipients.sum()), plan.cost
    )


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
    audience.attrs["notes"] = table.notes
    return audience


def holdout_draws(ids: Texts | pd.Series, effect: Floats | pd.Series, seed: int) -> Floats:
    """One uniform number a customer, whatever the row order and the economics.

    The effect enters the hash so that the next campaign does not hold out the same people under the same
    seed, which would credit it with this campaign's lasting effect. Format 1 did not store its draws and
    is upgraded with this function, so another way of drawing must not replace it there.
    """
    secret = sha256(f"holdout {seed}".encode()).hexdigest()[:16]
    text = pd.Series(ids).astype("str").to_numpy(dtype=object)
    # Rounded, so that the last digits of another machine's arithmetic do not redraw the holdout.
    fraction, exponent = np.frexp(np.asarray(effect, dtype=float))
    effects = np.ldexp(fraction.round(3), exponent) + 0.0
    keys = pd.util.hash_array(text, hash_key=secret, categorize=False) ^ pd.util.hash_array(effects)
    return pd.util.hash_array(keys) / 2.0**64
