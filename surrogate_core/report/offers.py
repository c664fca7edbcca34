"""What `summary.json` says of several offers."""

from typing import Any

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.project.project import Project
from surrogate_core.report.charts.drawing import band_in


def offer_summaries(project: Project) -> dict[str, Any]:
    """Nothing for a two-arm test."""
    analysis, plan = project.finished_analysis(), project.plan
    if not analysis.offers:
        return {}
    mix = plan.decision
    policies, offers = mix.policies(), []
    for place, label in enumerate(analysis.experiment.offers):
        sent, gains = (
            plan.recipients & (plan.policy.offer == place),
            band_in(policies[policies["offer"] == label], "gain"),
        )
        offers.append(
            {"offer": label, "recipients": sent.sum(), "cost": plan.costs[sent, place].sum()}
            | {"average_effect": analysis.average_effect(offer=label)}
            | {"for_all": gains[0], "own_list": gains[1]}
            | _effects(analysis.offer(label))
        )
    single = dict(zip(("offer", "lead"), mix.best_single, strict=True))
    return {
        "offers": offers,
        "best_blanket_offer": plan.verdict.offer,
        "best_single_list": single,
    }


def _effects(own: Analysis) -> dict[str, Any]:
    gates = own.gates()
    return {
        "n_treated": own.experiment.n_treated,
        "ate": own.ate(),
        "autoc": own.autoc(),
        "qini": own.qini(),
        "gates": [band_in(gates, "actual")[place] for place in range(len(gates))],
        "predicted_gates": gates["predicted"].tolist(),
    }
