"""Tables that stand without a chart, and any table made easy to read."""

from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import name_of
from surrogate_core.policy.economics import Economics
from surrogate_core.project import keys
from surrogate_core.project.description import Description
from surrogate_core.project.project import Project
from surrogate_core.report.charts.drawing import band_columns, band_of
from surrogate_core.report.formatting import (
    NOT_ESTIMABLE,
    by_offer,
    entered_percent,
    in_currency,
    number,
    percent,
)
from surrogate_core.report.guardrails import guardrail_settings
from surrogate_core.report.names import IMPUTATION_NAMES, TERMS, TODAYS_LIST, learner_term, money_term
from surrogate_core.report.verdict import plan_label

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

FRACTIONS = ("margin", "discount", "max_share", "yearly_rate")
AMOUNTS, TOTALS = ("amount",), ("Cost", "Profit")
WITH_INTERVAL = " (95% range)"


def readable(table: pd.DataFrame, currency: str | None = None) -> pd.DataFrame:
    """Plain text in every cell, with each interval beside its estimate. Downloads take the original."""
    shown = {}
    for name, column in table.items():
        name = str(name)
        if name.endswith((", low", ", high")) and name.rpartition(",")[0] in table:
            continue
        cells, style = _cells(name, column), percent if name.startswith("Share") else number
        if currency and name in TOTALS:
            style = partial(in_currency, currency=currency)
            cells = [cell and style(value) for cell, value in zip(cells, column, strict=True)]
        if f"{name}, low" in table:
            ends = zip(cells, table[f"{name}, low"], table[f"{name}, high"], strict=True)
            cells = [
                f"{cell} ({style(low)} to {style(high)})" if high > low else cell or NOT_ESTIMABLE
                for cell, low, high in ends
            ]
            name += WITH_INTERVAL
        shown[name] = cells
    return pd.DataFrame(shown, dtype="str")


def sortable(table: pd.DataFrame) -> "Styler":
    """Reads as `readable`, but keeps each number beneath its text, so that a column sorts by value."""
    shown, values = readable(table), table.rename(columns=str).reset_index(drop=True)
    sources = [name if name in values else name.removesuffix(WITH_INTERVAL) for name in shown.columns]
    styler = values[sources].set_axis(shown.columns, axis=1).style
    for name, source in zip(shown.columns, sources, strict=True):
        # Equal estimates may have different intervals, so those are set row by row.
        blocks = [shown.index] if name == source else [[row] for row in shown.index]
        for rows in blocks:
            texts: dict[object, str] = dict(zip(values[source][rows], shown[name][rows], strict=True))
            styler.format(texts.__getitem__, subset=(rows, [name]), na_rep="")
    return styler


def pins_table(project: Project) -> pd.DataFrame:
    """One row a scenario, for the customers scored. Of the inputs, those that any scenario sets are shown."""
    now = project.economics.decide_now
    advised = [project.plan_for(replace(pin.economics, decide_now=now)) for pin in project.pins]
    plans, held = [plan.today for plan in advised], any(plan.on_hold for plan in advised)
    table = pd.DataFrame(
        {
            "Scenario": [pin.name for pin in project.pins],
            "Advice": [plan_label(plan) for plan in advised],
            TODAYS_LIST if held else "Recipients": [int(plan.recipients.sum()) for plan in plans],
            "Cost": [plan.cost for plan in plans],
            **band_columns(
                "Profit", band_of(plan.profit if plan.in_money else plan.profit * np.nan for plan in plans)
            ),
        }
    )
    for field in (field for field in fields(Economics) if field.name not in ("decide_now", "guardrails")):
        if any(getattr(pin.economics, field.name) != field.default for pin in project.pins):
            values = [getattr(plan.economics, field.name) for plan in plans]
            by_offer = any(isinstance(value, tuple) for value in values)
            table[TERMS[field.name].label] = (
                [_setting(field.name, each) for each in values] if by_offer else values
            )
    return table.join(pd.DataFrame([guardrail_settings(plan.economics) for plan in plans]))


def settings_table(analysis: Analysis, economics: Economics) -> pd.DataFrame:
    settings = analysis.settings
    values = {
        "imputation": ", ".join(IMPUTATION_NAMES[name].label for name in settings.imputation),
        "learner": ", ".join(learner_term(name).label for name in settings.learner_names),
        "t0": f"{analysis.t0}{' (chosen from the data)' if settings.t0 == 'auto' else ''}",
        "horizon": str(analysis.horizon),
        "covariates": ", ".join(analysis.covariates_used) or "none",
        "imputer": name_of(settings.imputer),
        "splits": str(settings.splits or "none: five folds"),
        "forests": settings.forests,
        "seed": str(settings.seed),
    }
    for field in fields(economics) if economics.is_entered(analysis.experiment.basis) else ():
        value = getattr(economics, field.name)
        if value is None or value is False or field.name == "guardrails":
            continue
        if field.name == "level" and not analysis.basis.season:
            continue
        if value is True:
            value = "yes"
        elif isinstance(value, int | float | tuple):
            value = _setting(field.name, value)
        values[field.name] = value or "none"
    rows = [(money_term(name, analysis.experiment.basis).glossed, value) for name, value in values.items()]
    rows += [(label, _setting(label, value)) for label, value in guardrail_settings(economics).items()]
    return pd.DataFrame(rows, columns=["Setting", "Value"])


def money_words(economics: Economics, offers: tuple[str, ...]) -> str:
    """What was entered, such as: margin 40%; cost per recipient 3."""
    parts, plain = [], Description(economics=replace(economics, guardrails=()))
    for key, value in keys.entries_of(plain, keys.MONEY).items():
        name = key.replace("-", "_")
        term = TERMS[name].per(economics.period_unit or "period") if name == "offer_periods" else TERMS[name]
        if name == "level":
            value = f"the {value} level"
        elif isinstance(value, tuple):
            value = by_offer(tuple(_setting(name, each) for each in value), offers)
        parts.append(f"{term.label.lower()} {value if isinstance(value, str) else _setting(name, value)}")
    for label, value in guardrail_settings(economics).items():
        parts.append(f"{label[0].lower()}{label[1:]} {_setting(label, value)}")
    return "; ".join(parts)


def _setting(name: str, value: float | tuple[float, ...]) -> str:
    if isinstance(value, tuple):
        return " / ".join(_setting(name, each) for each in value)
    return entered_percent(value) if name in FRACTIONS else f"{value:,.10g}"


def _cells(name: str, column: pd.Series) -> list[str]:
    def cell(value: object) -> str:
        if not isinstance(value, int | float) or isinstance(value, bool):
            return str(value)
        if name in (TERMS[fraction].label for fraction in FRACTIONS):
            return entered_percent(value)
        if name.startswith("Share"):
            return percent(value)
        if name in AMOUNTS:
            return f"{value:,.2f}"
        return f"{value:,.0f}" if whole else number(value)

    whole = pd.api.types.is_numeric_dtype(column) and not (column.dropna() % 1).any()
    return ["" if pd.isna(value) else cell(value) for value in column.tolist()]
