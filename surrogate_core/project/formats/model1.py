"""The upgrade from model format 1, of release 0.2.0. Such a model keeps the list and effects that it gave.

It holds no regressions, but a posterior mean and a discount for each length of the offer that it can price.
"""

from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, get_args

import numpy as np

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.money import MoneyBasis
from surrogate_core.inference.intervals import Z95
from surrogate_core.inference.posterior import DRAWS, EffectCurve
from surrogate_core.inference.prior import DEFAULT_PRIOR
from surrogate_core.policy.advice import Advice, Saved
from surrogate_core.policy.costs import Candidates, CostModel, Discount
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.evidence import EffectEvidence, Evidence
from surrogate_core.policy.verdict import Action
from surrogate_core.project.formats.description import ECONOMICS
from surrogate_core.project.formats.schema import (
    ARRAY,
    FLAG,
    NAME,
    NAMES,
    NUMBER,
    WHOLE,
    checked,
    optional,
    record,
    several,
)
from surrogate_core.project.model import SavedModel

_OUTLOOK = record(
    SimpleNamespace,
    periods=optional(WHOLE),
    timing=NUMBER,
    stretch=NUMBER,
    curve=ARRAY,
    average=record(SimpleNamespace, low=NUMBER, high=NUMBER, estimate=NUMBER),
    amounts=record(SimpleNamespace, largest_share=NUMBER, usual_order=NUMBER, recorded=optional(NUMBER)),
    usages=several(
        record(
            SimpleNamespace,
            coefficients=ARRAY,
            least=NUMBER,
            **dict.fromkeys(
                ["share_off", "counted", "own_size", "by_count", "by_size", "sizes_as_paid"], FLAG
            ),
        )
    ),
)
_OUTLOOK_KEYS = ("periods", "timing", "stretch", "curve", "average", "amounts", "usages")


@dataclass(frozen=True, eq=False)
class _Offer:
    """One offer's outlooks, by the number of periods for which it acts."""

    outlooks: dict[int | None, Any]

    def outlook(self, economics: Economics) -> Any:
        if (periods := economics.offer_periods) not in self.outlooks:
            raise InputError(
                f"The model cannot price an offer of {periods} periods. Save it again.", "offer-periods"
            )
        return self.outlooks[periods]

    def curve(self, economics: Economics) -> EffectCurve:
        """Only the average effect's uncertainty was kept."""
        outlook = self.outlook(economics)
        knots, effects = outlook.curve
        normal = np.random.default_rng(0).standard_normal(DRAWS // 2)
        errors = np.r_[normal, -normal] * (outlook.average.high - outlook.average.low) / 2 / Z95
        return EffectCurve(knots, np.array([np.ones(len(knots)), effects]), np.c_[errors, np.ones(DRAWS)])

    def discount(self, economics: Economics, basis: MoneyBasis) -> Discount:
        outlook, count, share = self.outlook(economics), economics.coupons_per_customer, economics.discount
        count = count or None if basis.lower_is_better else count
        kind = bool(share), count is not None, economics.order_value in (None, basis.order_value)
        [usage] = (each for each in outlook.usages if (each.share_off, each.counted, each.own_size) == kind)
        seen = outlook.amounts
        off = economics.coupon_amount if seen.recorded is None else seen.recorded
        net = min(share or off / seen.usual_order, 0.9) < seen.largest_share
        net = net if economics.amounts is None else economics.amounts == "after-discount"
        rate = share / max(1 - share, 0.01) if net and usage.sizes_as_paid else share
        rate = 1.0 if basis.records_discounts else rate or economics.coupon_amount
        scale = rate * (count or 0.0) ** usage.by_count * economics.per_order**usage.by_size
        return Discount(scale * usage.coefficients, scale * usage.least, net)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Evidence(Evidence):
    """The outlooks of format 1, in place of regressions."""

    offers: tuple[_Offer, ...]

    def curves(self, economics: Economics) -> list[EffectCurve]:
        return [offer.curve(economics) for offer in self.offers]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Model(SavedModel):
    """A model of format 1, with the advice that it stored for its own money."""

    evidence: _Evidence
    action: Action
    blanket_offer: int

    def advice(
        self, economics: Economics, candidates: Candidates, sent: Flags | None, allowed: Flags | None = None
    ) -> Advice:
        basis, own = self.evidence.costs.basis, self.economics
        if economics.yearly_rate != own.yearly_rate or (
            own.yearly_rate and economics.unit(basis) != own.unit(basis)
        ):
            raise InputError(
                "Another yearly rate needs the test's own periods. Save the model again.", "yearly-rate"
            )
        outlooks = [offer.outlook(economics) for offer in self.evidence.offers]
        stretch, timing = np.array([(each.stretch, each.timing) for each in outlooks]).T
        saved = Saved(candidates.predictions * stretch, timing=timing)
        if economics.with_order_value(basis) == own.with_order_value(basis) and economics.budget is None:
            saved = replace(saved, action=(self.action, self.blanket_offer))
        return Advice(self.evidence, candidates, economics, sent, saved, allowed)


def upgrade(old: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """Return the keys that format 2 shares with this model, and what builds the model from their values."""
    evidence, predictor = old["evidence"], old["predictor"]
    parts = evidence.get("offers", [evidence])
    offers = tuple(
        _Offer(
            {
                each["periods"]: _OUTLOOK.read({key: each[key] for key in _OUTLOOK_KEYS})
                for each in part["outlooks"]
            }
        )
        for part in parts
    )
    first, money = parts[0], parts[0]["groups"]["money"]
    basis = MoneyBasis(
        FLAG.read(first["in_money"]),
        FLAG.read(first["lower_is_better"]),
        optional(NUMBER).read(first["order_value"]),
        NAME.read(first["period_length"]),
        currency=NAME.read(money.get("currency")),
        offers=NAMES.read(evidence.get("labels", [])),
        own_margins=money.get("margin") is not None,
        own_costs=money.get("cost") is not None,
        records_discounts=FLAG.read(first["has_discounts"]),
    )
    sizes = tuple(optional(NUMBER).read(part.get("usual_order_size")) for part in parts)
    economics = ECONOMICS.read(evidence["economics"])
    if economics.lacks_order_value(basis):
        # That release took an order to be worth 1.
        economics = replace(economics, order_value=1.0)
    own: dict[str, Any] = {
        "evidence": _Evidence(
            EffectEvidence((), None, DEFAULT_PRIOR),
            CostModel(basis, sizes, offers),
            int(np.sum(first["sizes"])),
            NAME.read(first["withheld"]),
            offers=offers,
        ),
        "economics": economics,
        "action": checked(get_args(Action).__contains__).read(evidence["best_guess"]),
        "blanket_offer": WHOLE.read(evidence.get("blanket", 0)),
    }
    # Its program gave the effects themselves.
    unchanged = {"slope": 1.0, "intercept": 0.0, "knots": None, "effects": None}
    shared = {key: part for key, part in old.items() if key != "evidence"}
    shared["predictor"] = predictor | {"calibrations": [unchanged] * len(parts)}
    return shared, lambda **values: _Model(**values, **own)
