"""What a result takes for granted."""

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.policy.economics import Economics
from surrogate_core.report.formatting import counted, money, percent
from surrogate_core.report.names import outcome_unit


def assumptions(analysis: Analysis, economics: Economics) -> tuple[str, ...]:
    experiment, dr_scores = analysis.experiment, analysis.dr_scores
    unit, worth = outcome_unit(experiment), money(abs(economics.value(experiment)))
    if experiment.lower_is_better:
        earning = f"Less is better: each unit of {unit} that is avoided earns {worth}"
    elif experiment.in_money:
        earning = f"{percent(economics.margin)} of {unit} is profit"
    else:
        earning = f"Each further unit of {unit} earns {worth}"
    costs = f"treating a customer costs {money(economics.cost)}"
    if economics.discount:
        costs += f", plus {money(economics.coupon_cost)} for each coupon used"
    statements = [
        f"{'Customers' if experiment.design.cluster is None else 'Whole groups of customers'} were "
        "assigned at "
        "random, or by chance that depends only on the waves and traits in "
        "the data, and treating one customer does not affect another.",
        "Every trait was known before the campaign began.",
        "The customers you will treat, and the offer, resemble those in the test.",
        f"Only the first {counted(analysis.horizon, 'period')} count, with no discounting over time.",
        f"{earning}; {costs}. Money is in the data's own currency.",
        "Each customer is scored by models that never saw their outcomes. The 95% intervals cover the luck "
        "of which customers were in the test, not a mistake in these assumptions.",
    ]
    if analysis.evaluated_on == "projected":
        statements.append(
            f"After period {dr_scores.periods_used}, the effect lies between nothing and what past "
            "behaviour predicts. A later payback, or a treatment that keeps acting, would fall outside "
            "the intervals."
        )
    elif dr_scores.matured_share < 1:
        statements.append(
            f"The {percent(dr_scores.matured_share)} of customers observed for the whole horizon show how "
            "the others will go on."
        )
    if analysis.history is None and analysis.horizon > 1:
        statements.append(
            "With no separate history, the control group shows how early periods predict later ones."
        )
    return tuple(statements)
