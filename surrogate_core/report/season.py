"""A peak or a dip that a test met, and the level that its money is for."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from surrogate_core.domain.money import MoneyBasis
from surrogate_core.policy.economics import Economics
from surrogate_core.report.formatting import joined


def season_note(basis: MoneyBasis, economics: Economics) -> str | None:
    """Return the periods that ran far from normal, and the level of the money; None if there are none."""
    levels, noun = basis.season, economics.period_noun(basis)
    if not levels:
        return None
    runs = groupby(enumerate(levels, 1), lambda each: (each[1] > 1) - (each[1] < 1))
    unusual = joined([_run(list(run), noun) for side, run in runs if side])
    totals = "The money is" if economics.is_entered(basis) else "The gains are"
    meant = (
        f"{totals} for normal {noun}s, while effects are shown as tested."
        if economics.level == "normal"
        else f"{totals} for {noun}s like those tested, not for normal ones."
    )
    # Only the user can tell a peak that has lasted all along from a test on better customers.
    if economics.level == "normal" and min(levels) > 1:
        meant += " If that was no peak, and these customers always buy more, choose the level as tested."
    return f"Compared with past customers, the control group ran at {unusual}. {meant}"


def season_summary(basis: MoneyBasis, economics: Economics) -> dict[str, Any] | None:
    return {"levels": basis.season, "money_for": economics.level} if basis.season else None


def _run(run: Sequence[tuple[int, float]], noun: str) -> str:
    periods, levels = zip(*run, strict=True)
    size = " to ".join(dict.fromkeys(f"{level:.2g}" for level in (min(levels), max(levels))))
    when = f"{noun} {periods[0]}" if len(run) == 1 else f"{noun}s {periods[0]} to {periods[-1]}"
    return f"{size} times the normal level in {when}"
