"""What things are called: methods by the field's names with a gloss, all else in a marketer's words."""

import re
from dataclasses import astuple, dataclass

import numpy as np

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.domain.settings import RECOMMENDED, Method


@dataclass(frozen=True)
class Term:
    label: str
    help: str
    gloss: str = ""
    """Plain words for a label that is the field's own term."""

    @property
    def glossed(self) -> str:
        return f"{self.label} ({self.gloss})" if self.gloss else self.label

    def per(self, noun: str) -> "Term":
        """With the data's own unit of time, such as weeks, for periods."""
        return Term(*(text.replace("period", noun) for text in astuple(self)))


IMPUTATION_NAMES = {
    RECOMMENDED: Term(
        "Automatic imputation",
        "Blends early results and forecasts from them, favouring those that show an effect clearly.",
    ),
    "separate": Term(
        "Separate imputation",
        "Predicts from a customer's early purchases how long they stay and how fast they buy, and "
        "multiplies the two. The paper's proposal.",
        "stay times pace",
    ),
    "single": Term(
        "Single imputation",
        "One model predicts the long-term total from a customer's early purchases.",
        "direct forecast",
    ),
    "bgnbd": Term(
        "BG/NBD imputation",
        "Purchases so far plus those expected before the customer leaves, given their traits. It needs "
        "counts, not revenue.",
        "repeat-buying model",
    ),
    "myopic": Term("Myopic outcome", "The total up to T0, with no forecast.", "early results only"),
    "long-term": Term(
        "Long-term outcome",
        "The observed long-term total, the paper's default. It assumes nothing, but is noisy and needs the "
        "whole horizon.",
        "wait and see",
    ),
}

LEARNER_NAMES = {
    RECOMMENDED: Term(
        "Automatic learner",
        "Mixes several models of who responds, in absolute and in relative terms.",
    ),
    "s": Term("S-learner", "One forest for both groups, with the treatment as an input.", "one model"),
    "t": Term("T-learner", "One forest for each group; the effect is their difference.", "two models"),
    "x": Term(
        "X-learner",
        "Each group's forest fills in the other group's missing outcome. Suits unequal groups.",
        "crossed models",
    ),
    "causal-forest": Term(
        "Causal forest",
        "A forest whose trees split where the treatment effect differs.",
        "splits on response",
    ),
    "r-lasso": Term(
        "R-lasso", "An R-learner with a lasso: a linear effect in a few traits.", "simple linear"
    ),
    "dr-policy": Term(
        "DR policy learning",
        "Doubly robust policy learning: learns whom to treat, not the size of each effect.",
        "direct rule",
    ),
}

TERMS = {
    "imputation": Term(
        "Imputation",
        "How each customer's first periods become a proxy (a surrogate index) for their long-term total.",
        "long-term estimate",
    ),
    "learner": Term(
        "CATE learner",
        "Predicts what the offer does for each customer (their CATE) from what was known beforehand.",
        "targeting model",
    ),
    "t0": Term("T0", "How many periods after the start feed the long-term estimate.", "early periods used"),
    "horizon": Term(
        "Horizon", "T: how many periods count towards the long-term total, and so towards profit."
    ),
    "covariates": Term("Customer traits", "Covariates: what was known of a customer before the campaign."),
    "history": Term(
        "Past customers", "The historical cohort: earlier, untreated customers, followed longer."
    ),
    "ate": Term(
        "Average effect",
        "ATE: what treatment is expected to add to the average customer's long-term total. All money "
        "rests on it.",
    ),
    "gates": Term(
        "GATE",
        "A GATE (group average treatment effect) is what the offer did for one fifth, or quintile, of the "
        "customers. In a good ranking it falls from Q1, the top, to Q5.",
        "effect by fifth",
    ),
    "toc": Term(
        "TOC",
        "The TOC (targeting operator characteristic) shows how much more the top of the ranking responds "
        "than the average customer.",
        "lead of the top of the ranking",
    ),
    "autoc": Term(
        "AUTOC",
        "AUTOC, the area under the TOC curve, rates the ranking: a random order gets 0; higher is better.",
        "ranking quality",
    ),
    "qini": Term("Qini", "Like AUTOC, with more weight on large audiences."),
    "profit_gain": Term(
        "Lead over having no list",
        "What the list earns beyond the better of sending to everyone and to no one.",
    ),
    "interval": Term(
        "95% range",
        "The range that holds the true figure 19 times in 20, given which customers were drawn.",
    ),
    "held_out": Term(
        "Held-out customers",
        "Cross-fitting: each customer is scored by models that never saw their outcomes.",
    ),
    "oracle": Term("Best possible", "The oracle: a ranking by the true effect, known only in a simulation."),
    "projected": Term(
        "Projected",
        "The horizon is not observed yet. Estimates weigh the courses that the effect may take. Ranges allow "
        "for a payback, an effect that builds and one that has not begun, unless the data or the kind of "
        "offer rules them out. Past campaigns, if used, say which course to expect.",
    ),
    "past": Term(
        "Past campaigns",
        "Finished, randomized tests of a similar offer. They show how an effect goes on, and who responds, "
        "so that you can decide sooner. Those that this test does not run like are set aside.",
    ),
    "confidence": Term(
        "Confidence",
        "The chance that no other choice earns noticeably more than the advice. From 97.5% the advice is "
        "clear, from 80% it is likely, and below that it is a close call.",
    ),
    "measured": Term(
        "Measured",
        "Taken from the outcomes of held-out customers alone. It is noisier than an expected figure, which "
        "also draws on the model and on the quiet early periods.",
    ),
    "holdout": Term(
        "Holdout",
        "A random share of the audience left untreated, so that the rollout is the next experiment.",
    ),
    "explore": Term(
        "Also send to others at random",
        "This share of the customers outside the list gets the offer too. It costs a little now, and lets "
        "later campaigns find responders whom the list misses. It comes out of any budget.",
    ),
    "break_even": Term("Break-even cost", "The flat cost per recipient at which the gain is zero."),
    "imputer": Term("Imputer", "The regression that forecasts later periods.", "forecast model"),
    "splits": Term("Repeated splits", "The paper's repeated 70/30 splits, in place of five folds."),
    "forests": Term(
        "Forests",
        "What the S-, T- and X-learner, the causal forest and DR policy learning are built from: "
        "faster forests sized to the data, or EconML's own, as in the paper.",
        "what learners are built from",
    ),
    "outliers": Term("Dominant accounts", "The few accounts, such as resellers, that dwarf all others."),
    "seed": Term("Seed", "Fixes every random draw, so that a run can be repeated."),
    "order_value": Term("Order value", "Money per purchase. Revenue outcomes are not multiplied by it."),
    "margin": Term("Margin", "The share of revenue that is profit, before the campaign's costs."),
    "cost": Term("Cost per recipient", "A flat cost, whether or not the customer buys."),
    "discount": Term(
        "Discount", "The share that is taken off. Only those who buy redeem it, at their own size."
    ),
    "coupon_amount": Term(
        "Amount off", "The money that is taken off one order. Only those who buy redeem it."
    ),
    "offer_periods": Term("Offer periods", "The offer runs for so many periods."),
    "offer_kind": Term(
        "Kind of offer",
        "An answer rules out courses that the projection must otherwise allow for, such as customers who "
        "buy ahead and then buy less. If in doubt, leave it open: a wrong answer makes the range too narrow.",
    ),
    "level": Term(
        "Money is for",
        "The test ran in a peak or a dip. Choose the periods in which you will send the offer.",
    ),
    "decide_now": Term(
        "Decide now", "Draws up the list although the advice is to wait. Switch it off to wait again."
    ),
    "coupons_per_customer": Term(
        "Coupons per recipient", "The mean over all treated. Left at 0, each one who buys uses one."
    ),
    "amounts": Term("Revenue in the data is", "So that a discount is counted exactly once."),
    "yearly_rate": Term("Yearly discount rate", "Later money is discounted to the start at this rate."),
    "period_unit": Term("One period is a", "If the columns do not show it."),
    "currency": Term("Currency", "A sign or a code, such as $ or EUR. Nothing is converted."),
    "offer_name": Term("Name of the offer", "Shown in the advice and the report."),
    "budget": Term("Budget", "The most to spend on the customers who are sent the offer."),
    "guardrails": Term("Guardrails", "Events that the offer should not raise, such as unsubscribes."),
    "max_share": Term("Largest share to send to", "A cap on the list, as a share of the customers scored."),
    "rule": Term(
        "Who makes the list",
        "profit: those whose extra margin exceeds their cost. positive-effect: the paper's rule, anyone "
        "whose effect is above zero.",
    ),
}

TODAYS_LIST = "Today's best list"
VERDICT_NAMES = {
    "target": "Send to the list",
    "treat_all": "Send to everyone",
    "treat_none": "Send to no one",
    "inconclusive": "Not yet clear",
}
POLICY_NAMES = {
    "list": "The list",
    "all": "Everyone",
    "none": "No one",
    "random": "Random group, same size",
    "current": "Current rule",
}
LEVEL_NAMES = {"ok": "Passed", "skipped": "Not applied", "warning": "Warning", "problem": "Problem"}
_NOUNS = {
    name: noun
    for noun, names in {
        "churn": ("churn", "churned"),
        "cancellations": ("cancel", "cancelled", "canceled", "cancellation"),
        "conversions": ("conversion", "converted"),
        "orders": ("order", "ordered"),
        "renewals": ("renewal", "renewed"),
        "responses": ("response", "responded"),
        "unsubscribes": ("unsubscribe", "unsubscribed"),
        "visits": ("visit", "visited"),
    }.items()
    for name in names
}


def learner_term(name: str) -> Term:
    """Return the term for a built-in learner, or for one that Python code passed under this name."""
    return LEARNER_NAMES.get(name) or Term(re.sub(r"[\W_]+", " ", name), "A learner passed from Python.")


def method_name(method: Method) -> str:
    if method == Method():
        return "Automatic method"
    return f"{IMPUTATION_NAMES[method.imputation].label} + {learner_term(method.learner).label}"


def paper_view(where: str) -> str:
    return f"The view of Huang and Ascarza's {where}, for this campaign."


def outcome_unit(experiment: Experiment) -> str:
    """Plain words only, also from a saved file, since it goes into labels and axes."""
    own = " ".join(re.findall(r"[^\W_]+", experiment.outcome_name or ""))
    return own or ("revenue" if experiment.in_money else "purchases")


def outcome_noun(experiment: Experiment) -> str:
    """The outcome's name as a plural or a mass noun, which fits "more ..." and "... per customer"."""
    name = outcome_unit(experiment)
    if name in _NOUNS:
        return _NOUNS[name]
    if experiment.in_money or re.search(r"[^su]s\b", name):
        return name
    yes_or_no = experiment.periods == 1 and np.isin(experiment.outcomes, (0, 1)).all()
    return f"{'cases' if yes_or_no else 'units'} of '{name}'"


def benefit_unit(experiment: Experiment) -> str:
    return outcome_noun(experiment) + " avoided" * experiment.lower_is_better


def aim(experiment: Experiment) -> str:
    return f"to {'reduce' if experiment.lower_is_better else 'increase'} {outcome_noun(experiment)}"


def guardrail_term(field: str, name: str) -> Term:
    """Return the term for a guardrail's `cost` or `limit`."""
    if field == "cost":
        return Term(
            f"Cost per event of {name!r}", "Each extra event lowers the profit by this. 0 ignores them."
        )
    return Term(f"Limit on extra {name!r}", "The most extra events among all recipients.")


def money_term(name: str, basis: MoneyBasis) -> Term:
    """Return a term in the data's unit of time; the order value, under the name of what it prices."""
    if name == "period_unit":
        return TERMS[name]
    if name != "order_value" or basis.in_money or basis.outcome_name in (None, "orders"):
        return TERMS[name].per(basis.period_length or "period")
    return Term(
        f"Value of one {'avoided' if basis.lower_is_better else 'more'}", "It turns the outcome into money."
    )
