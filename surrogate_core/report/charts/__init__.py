"""Charts made from summaries, never from customer rows. Each comes with its table and one sentence."""

from surrogate_core.report.charts.arms import arm_charts
from surrogate_core.report.charts.audit import audit_chart
from surrogate_core.report.charts.choices import choices_chart
from surrogate_core.report.charts.comparison import comparison_charts, toc_comparison_chart
from surrogate_core.report.charts.course import course_chart
from surrogate_core.report.charts.drawing import PLOTLY_CONFIG, Chart
from surrogate_core.report.charts.evidence import evidence_chart
from surrogate_core.report.charts.explanation import (
    blend_chart,
    drivers_chart,
    profile_chart,
    rule_chart,
)
from surrogate_core.report.charts.gates import gates_comparison_chart, short_and_long_charts
from surrogate_core.report.charts.grids import accuracy_chart, improvement_chart
from surrogate_core.report.charts.profit import policy_chart, profit_curve_chart, projection_chart
from surrogate_core.report.charts.ranking import gates_chart, toc_chart
from surrogate_core.report.charts.sweep import sweep_charts
from surrogate_core.report.charts.what_if import action_map_chart, break_even_chart

__all__ = [
    "PLOTLY_CONFIG",
    "Chart",
    "accuracy_chart",
    "action_map_chart",
    "arm_charts",
    "audit_chart",
    "blend_chart",
    "break_even_chart",
    "choices_chart",
    "comparison_charts",
    "course_chart",
    "drivers_chart",
    "evidence_chart",
    "gates_chart",
    "gates_comparison_chart",
    "improvement_chart",
    "policy_chart",
    "profile_chart",
    "profit_curve_chart",
    "projection_chart",
    "rule_chart",
    "short_and_long_charts",
    "sweep_charts",
    "toc_chart",
    "toc_comparison_chart",
]
