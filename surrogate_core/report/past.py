"""What the advice takes from past campaigns, and how it would have done on them, in words and as JSON."""

from typing import Any

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.track_record import track_record
from surrogate_core.inference.borrowing import Reliance
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.verdict import LIKELY
from surrogate_core.report.formatting import counted, joined, percent

# Below this chance that the test runs like one of them, past campaigns hardly move the advice.
SET_ASIDE = 0.1
MOST_NAMED = 3
# Campaigns are named once one weighs so many times as much as another.
UNEVEN = 1.5
IF_ALIKE = "That record applies to this test only if it runs like them."


def past_sentences(analysis: Analysis, economics: Economics) -> list[str]:
    """Return how much the advice rests on past campaigns, what it assumes, and their track record."""
    analysis = analysis.knowing(economics.offer)
    if analysis.withheld or (reliance := analysis.reliance()) is None:
        return []
    if not leans_on_past(analysis):
        return [f"This test does not run like {_named(reliance)}, so the advice sets the past aside."]
    sentences = [f"{percent(reliance.share).capitalize()} of the advice rests on {_named(reliance)}."]
    if reliance.agreement < LIKELY:
        sentences.append(
            f"The chance that this test runs like the past is only {percent(reliance.agreement)}."
        )
    noun, seen = economics.period_noun(analysis.basis), analysis.dr_scores.periods_used
    if seen == analysis.horizon:
        return sentences
    assumed = "It assumes" if reliance.agreement >= LIKELY else "To that extent, it assumes"
    assumed += f" that after {noun} {seen}, the effect goes on as it did in the past."
    if analysis.library and (longest := analysis.library.periods) < analysis.horizon:
        assumed += f" No past campaign ran beyond {noun} {longest}, so later {noun}s are a projection."
    if reliance.untested:
        assumed += (
            " This test cannot yet be told from an offer that does nothing, and the range allows for that."
        )
    sentences.append(assumed)
    if (record := track_record(analysis, economics)) is not None and (record["period"] == seen).any():
        doubt = reliance.untested or reliance.agreement < LIKELY
        sentences.append(record_sentence(record, seen, noun) + f" {IF_ALIKE}" * doubt)
    return sentences


def leans_on_past(analysis: Analysis) -> bool:
    return (reliance := analysis.reliance()) is not None and reliance.agreement >= SET_ASIDE


def by_period(record: pd.DataFrame) -> pd.DataFrame:
    """Return for each period the `campaigns` replayed, those `right`, and the share of the stake `earned`."""
    periods = record.groupby("period")
    stake = periods["stake"].sum()
    earned = periods["earned"].sum() / stake.where(stake > 0)
    return pd.DataFrame({"campaigns": periods.size(), "right": periods["right"].sum(), "earned": earned})


def record_sentence(record: pd.DataFrame, period: int, noun: str) -> str:
    campaigns, right, earned = by_period(record).loc[period].to_numpy(float)
    money = "" if pd.isna(earned) else f", and earned {percent(earned)} of what was at stake, as estimated"
    return (
        f"Deciding at {noun} {period} would have been right in {right:.0f} of "
        f"{counted(int(campaigns), 'past campaign')}{money}."
    )


def past_summary(analysis: Analysis, economics: Economics) -> dict[str, Any] | None:
    if analysis.withheld or (reliance := analysis.reliance()) is None:
        return None
    record = track_record(analysis, economics)
    return {
        "share": reliance.share,
        "agreement": reliance.agreement,
        "weights": dict(reliance.weights),
        "untested": reliance.untested,
        "sentences": past_sentences(analysis, economics),
        "track_record": None if record is None else record.to_dict("records"),
    }


def _named(reliance: Reliance) -> str:
    """Return the campaigns, or of many their count and those that weigh most."""
    names = [repr(name) for name in sorted(reliance.weights, key=lambda name: -reliance.weights[name])]
    if len(names) <= MOST_NAMED:
        return f"the past campaign{'s' * (len(names) > 1)} {joined(names)}"
    uneven = max(reliance.weights.values()) > UNEVEN * min(reliance.weights.values())
    closest = f", most heavily on {joined(names[:MOST_NAMED])}" if uneven else ", about equally"
    return f"the {len(names)} past campaigns" + closest * (reliance.agreement >= SET_ASIDE)
