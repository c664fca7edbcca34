"""Tables that stand without a chart, and any table made easy to read."""

from collections.abc import Sequence
from dataclasses import fields

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import Method
from surrogate_core.policy.economics import Economics
from surrogate_core.project.project import Pin, imputer_name
from surrogate_core.report.charts.drawing import band_columns, band_of
from surrogate_core.report.formatting import NOT_ESTIMABLE, THOUSAND, number, percent
from surrogate_core.report.names import IMPUTATION_NAMES, LEARNER_NAMES, TERMS, money_term
from surrogate_core.report.verdict import verdict_label

FRACTIONS = ("margin", "discount", "max_share")
AMOUNTS = ("amount",)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Plain text in every cell, with each interval beside its estimate. Downloads take the original."""
    shown = {}
    for name, column in table.items():
        name = str(name)
        if name.endswith((", low", ", high")) and name.rpartition(",")[0] in table:
            continue
        cells = _cells(name, column)
        if f"{name}, low" in table:
            ends = zip(cells, table[f"{name}, low"], table[f"{name}, high"], strict=True)
            cells = [
                f"{cell} ({number(low)} to {number(high)})" if high > low else cell or NOT_ESTIMABLE
                for cell, low, high in ends
            ]
            name = f"{name} (95% interval)"
        shown[name] = cells
    return pd.DataFrame(shown, dtype="str")


def pins_table(analysis: Analysis, pins: Sequence[Pin], method: Method | None = None) -> pd.DataFrame:
    """One row a scenario. Economics that every scenario leaves at their default are not shown."""
    decisions = [analysis.decide(pin.economics, method) for pin in pins]
    table = pd.DataFrame({"Scenario": [pin.name for pin in pins]})
    for field in fields(Economics):
        values = [getattr(decision.economics, field.name) for decision in decisions]
        if any(value != (1 if field.name == "order_value" else field.default) for value in values):
            table[TERMS[field.name].label] = values
    return table.assign(
        **{
            "Verdict": [verdict_label(decision.verdict) for decision in decisions],
            "Share treated": [decision.audience.mean() for decision in decisions],
        },
        **band_columns("Gain per 1,000", band_of((each.verdict.gain for each in decisions), THOUSAND)),
    )


def settings_table(analysis: Analysis, economics: Economics) -> pd.DataFrame:
    settings, imputer = analysis.settings, analysis.settings.imputer
    values = {
        "imputation": ", ".join(IMPUTATION_NAMES[name].label for name in settings.imputation),
        "learner": ", ".join(LEARNER_NAMES[name].label for name in settings.learner),
        "t0": f"{analysis.t0}{' (chosen from the data)' if settings.t0 == 'auto' else ''}",
        "horizon": str(analysis.horizon),
        "covariates": ", ".join(analysis.covariates_used) or "none",
        "imputer": imputer if isinstance(imputer, str) else imputer_name(imputer),
        "splits": str(settings.splits or "none: five folds"),
        "forests": settings.forests,
        "seed": str(settings.seed),
    }
    for field in fields(economics):
        value = getattr(economics, field.name)
        if isinstance(value, int | float):
            value = f"{100 * value:g}%" if field.name in FRACTIONS else f"{value:,.10g}"
        values[field.name] = value or "none"
    return pd.DataFrame(
        {
            "Setting": [money_term(name, analysis.experiment).label for name in values],
            "Value": list(values.values()),
        }
    )


def _cells(name: str, column: pd.Series) -> list[str]:
    def cell(value: object) -> str:
        if not isinstance(value, int | float) or isinstance(value, bool):
            return str(value)
        if name.startswith("Share") or name in (TERMS[fraction].label for fraction in FRACTIONS):
            return percent(value)
        if name in AMOUNTS:
            return f"{value:,.2f}"
        return f"{value:,.0f}" if whole else number(value)

    whole = pd.api.types.is_numeric_dtype(column) and not (column.dropna() % 1).any()
    return ["" if pd.isna(value) else cell(value) for value in column.tolist()]
