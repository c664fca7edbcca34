"""The team's current rule or score, as a priority: the highest is treated first."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import Formats
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.numbers import GAPS, NO, YES, is_one_of
from surrogate_core.readers.covariates import FEW_VALUES, read_covariates
from surrogate_core.readers.design.direction import BAD, DOUBTFUL
from surrogate_core.readers.design.later_columns import require_earlier, sign_of_lateness
from surrogate_core.readers.design.names import says
from surrogate_core.readers.table import Table, listed, name_key

OPTION = "current-rule-order"
HIGHEST, LOWEST, THEN = "highest-first", "lowest-first", " > "
_MORE_IS_BETTER = r"score|prob|propensity|likel|uplift|lift|cate\b|clv|ltv|value|spend|revenue|current rule"
_EITHER_WAY = (
    rf"{BAD}|{DOUBTFUL}|risk|credit|rank|\w+ile\b|tier|grade|band|priorit|rfm|recen|days|neg|inver|"
    r"exclu|suppress|block|skip|not?\b|dnc"
)
_TURNED = (
    r"exclu|suppress|block|black ?list|deny|skip|dont|no[tn]?\b|never|dnc|opt(ed)? ?out|h[oe]ld|withh|"
    r"(un|in|non)(target|treat|elig|select|sub|mail|contact)"
)
_LADDER = (
    *("verylow", "low", "med", "mid", "medium", "high", "veryhigh"),
    *("cold", "warm", "hot", "bronze", "silver", "gold", "platinum", "diamond"),
)


def with_rival(
    experiment: Experiment,
    table: Table,
    column: str,
    order: str | None,
    before: bool | None,
    formats: Formats,
) -> tuple[Experiment, list[str]]:
    """`table` has the experiment's rows. `before` is what the user said of the column's timing."""
    where, values = f"{table.name}, column {column!r}", _values(table, column, order, formats)
    if values.isna().all():
        raise InputError(f"{where}: it is empty. Fill it in, or leave the column out.", "ignore")
    require_earlier(table.name, column, before, sign_of_lateness(experiment, values))
    priority: Flags | Floats
    if not pd.api.types.is_numeric_dtype(values):
        ranked = _ranked_labels(where, column, [*values.dropna().unique()], order)
        priority = np.asarray(values.map({label: -at for at, label in enumerate(ranked, 1)}), dtype=float)
        reading, rest = f"a ranking: {THEN.join(map(repr, ranked))}", "come last"
        if len(ranked) == 1 or values.nunique() == 2:
            priority = (values == ranked[0]).to_numpy(dtype=bool)
            reading, rest = f"whom you treat today: those marked {ranked[0]!r}", "count as no"
    elif order not in (None, HIGHEST, LOWEST):
        raise InputError(f"{where} holds numbers, so its order is {HIGHEST} or {LOWEST}.", OPTION)
    elif values.dropna().isin((0, 1)).all():
        if order is None and says(column, _TURNED):
            raise _question(f"{where}: are those marked yes (the highest) treated, or the others?", column)
        priority = (values == 1).to_numpy() != (order == LOWEST)
        reading, rest = f"whom you treat today: those {'not ' * (order == LOWEST)}marked yes", "count as no"
    else:
        if order is None and not _highest_is_plain(column, values, experiment):
            question = f"{where} is a score. Would you treat its highest values first, or its lowest?"
            raise _question(question, column)
        # Places from 2 up, so that no score of two values passes for yes and no.
        priority = values.rank(method="dense", ascending=order != LOWEST).to_numpy() + 1
        reading, rest = f"a score, the {(order or HIGHEST).replace('-', ' ')}", "come last"
    notes = [f"{column!r} is read as {reading}."]
    if blank := int((values.isna() | np.isnan(priority)).sum()):
        notes.append(f"{blank:,} customers have no place in {column!r}, and {rest}.")
    if column not in experiment.covariates:
        notes.append(f"the model does not see {column!r}, unless it is also named as a covariate.")
    return replace(experiment, current_rule=priority), notes


def _values(table: Table, column: str, order: str | None, formats: Formats) -> pd.Series:
    text = table.text(column)
    yes, no, gap = (is_one_of(text, words) for words in ((*YES, "x"), NO, GAPS))
    if (yes | no | gap).all():
        return pd.Series(np.where(gap, np.nan, yes))
    # A tier called None has a place if it is given one.
    gap &= ~is_one_of(text, tuple(filter(None, (order or "").lower().split(THEN))))
    values = read_covariates(table, [column], (), formats)[column]
    # Deciles may be written 01 to 10, which a covariate keeps as codes.
    if values.dtype == "str" and values[~gap].str.fullmatch(r"\d+").all():
        return values.mask(gap).astype(float)
    return values.mask(gap)


def _highest_is_plain(column: str, values: pd.Series, experiment: Experiment) -> bool:
    """Ranks and deciles count either way, and so does a predicted change in churn."""
    whole = bool((values.dropna() % 1 == 0).all())
    places = whole and values.nunique() > len(values) / 2 and values.min() in (0, 1)
    named = says(column, _MORE_IS_BETTER) and not says(column, _EITHER_WAY)
    return named and values.nunique() > FEW_VALUES and not places and not experiment.lower_is_better


def _question(text: str, column: str, choices: tuple[str, ...] = (HIGHEST, LOWEST)) -> AmbiguityError:
    return AmbiguityError(text, OPTION, column, choices)


def _ranked_labels(where: str, column: str, labels: list[str], order: str | None) -> list[str]:
    if order is None or order in (HIGHEST, LOWEST):
        if len(labels) <= FEW_VALUES and (ladder := _ladder(labels)):
            choices = THEN.join(ladder), THEN.join(reversed(ladder))
            raise _question(f"{where} holds grades. In which order would you treat them?", column, choices)
        raise InputError(
            f"{where} holds labels: {listed(labels)}. Give them in the order in which you would treat them, "
            f"as in {THEN.join(labels[:2])!r}. Those left out come last.",
            OPTION,
        )
    known = {label.casefold(): label for label in labels}
    named = [name.strip() for name in order.split(THEN)]
    if unknown := [name for name in named if name.casefold() not in known]:
        raise InputError(
            f"{where} has no {listed(unknown)}. Its labels are {listed(labels, 30)}; "
            f"put {THEN!r} between them.",
            OPTION,
        )
    return list(dict.fromkeys(known[name.casefold()] for name in named))


def _ladder(labels: list[str]) -> list[str] | None:
    """The labels from one end to the other, if they have an order."""
    if all(name_key(label) in _LADDER for label in labels):
        return sorted(labels, key=lambda label: -_LADDER.index(name_key(label)))
    if len(labels) == 2 or all(re.fullmatch(r"[A-Za-z][+-]?", label) for label in labels):
        # In ASCII the comma lies between plus and minus.
        return sorted(labels, key=lambda label: f"{label.upper()},")
    found = {label: re.search(r"(\d+\.?\d*)(k\b)?", label.lower().replace(",", "")) for label in labels}
    numbers = {label: float(match[1]) * (1000 if match[2] else 1) for label, match in found.items() if match}
    return sorted(labels, key=numbers.__getitem__) if len({*numbers.values()}) == len(labels) else None
