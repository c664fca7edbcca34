"""Find out whom to treat so that long-term profit rises, from a campaign's first weeks.

Names load on first use, so that importing the package does not wait for scikit-learn or plotly.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "analysis": ["Analysis"],
    "audience": ["audience_table", "read_audience"],
    "auditing": ["audit"],
    "data.campaign": ["Campaign"],
    "data.cohorts": ["Customers", "Experiment", "History"],
    "data.choices": ["AmbiguityError", "Arms", "Choices", "Formats", "OrderColumns", "OrderRules", "Roles"],
    "data.orders.reading": ["read_order_campaign", "read_order_customers"],
    "data.reading": ["read_campaign", "read_customers", "read_experiment", "read_history"],
    "data.simulation": ["simulate", "simulate_customers"],
    "errors": ["InputError", "MethodError", "SurrogateError", "WorkerError"],
    "evaluation.economics": ["Economics"],
    "evaluation.intervals": ["Interval"],
    "pipeline.cache": ["Cache"],
    "pipeline.execution": ["WorkerPool"],
    "pipeline.run": ["analyze", "score_customers"],
    "presentation.report": ["render_report"],
    "presentation.spreadsheet": ["csv_bytes"],
    "presentation.verdict": ["describe_verdict"],
    "saving": ["Project", "open_project", "save_project"],
    "settings": ["Method", "Settings"],
    "sweep": ["sweep_t0", "sweep_table"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
