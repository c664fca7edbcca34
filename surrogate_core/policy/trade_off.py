"""The trade between profit and a guardrail's extra events, and whom the guardrails spare."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.errors import InputError
from surrogate_core.policy.advice import Advice
from surrogate_core.policy.economics import Economics, Guardrail

# The limits that are tried, as shares of what the list without one uses. Profit bends most near 0.
SHARES = np.array([0.03, 0.08, 0.15, 0.25, 0.4, 0.55, 0.75])
Advise: TypeAlias = Callable[[Economics], Advice]
"""Gives the advice under other money. Without one, no one outside the list is explored."""


def with_guardrail(economics: Economics, guardrail: Guardrail) -> Economics:
    """Return these economics with one guardrail's cost and limit changed."""
    if guardrail == economics.guardrail(guardrail.name):
        return economics
    by_name = {each.name: each for each in (*economics.guardrails, guardrail)}
    return replace(economics, guardrails=tuple(by_name.values()))


def trade_off(advice: Advice, name: str, advise: Advise | None = None) -> pd.DataFrame:
    """Return today's best audience under several limits on one guardrail, and last under none.

    The columns are `limit`, `recipients`, and the totals `events` and `profit` with their intervals. The
    profit is before this guardrail's cost.

    Parameters
    ----------
    advice : Plan or Decision
        From `Analysis.plan` or `Analysis.decide`.
    name : str
        The guardrail.
    advise : callable, optional
        Gives the advice under other economics, such as `Project.plan_for`.

    Returns
    -------
    DataFrame
    """
    if name not in advice.basis.guardrails:
        raise InputError(f"The test has no guardrail {name!r}.", "guardrail")
    place = advice.basis.guardrails.index(name)

    def row(limit: float | None) -> dict[str, float]:
        there = _under(advice, with_guardrail(advice.economics, Guardrail(name, limit=limit)), advise)
        events = there.guardrails[place].extra
        return (
            {"limit": np.inf if limit is None else limit, "recipients": int(there.recipients.sum())}
            | events.columns("events")
            | there.profit.columns("profit")
        )

    if not advice.guardrails:
        raise InputError(f"There is no trade to show. {advice.evidence.withheld}")
    free = row(None)
    limits = np.unique([float(f"{each:.2g}") for each in (SHARES * free["events"]).round() if each > 0])
    return pd.DataFrame([*map(row, limits), free])


def unguarded(advice: Advice, advise: Advise | None = None) -> Advice:
    """Return today's advice with no cost or limit on any guardrail."""
    return _under(advice, replace(advice.economics, guardrails=()), advise)


def spared(advice: Advice, advise: Advise | None = None) -> Flags:
    """Return those who would be sent the offer but for the guardrails."""
    return unguarded(advice, advise).recipients & ~advice.today.recipients


def _under(advice: Advice, economics: Economics, advise: Advise | None) -> Advice:
    economics = replace(economics, decide_now=True)
    if advise is not None:
        return advise(economics)
    return Advice(advice.evidence, advice.candidates, economics, advice.sent, allowed=advice.allowed)
